"""What a class's instances are equal to, where that rests on the rest of the program.

Shield()      ->  _new(SHIELD, kind=Shield:kind)      if `__eq__` reads that variable of its class
Rank.ACE + 1  ->  Rank:ACE["_value_"] + 1             for an `IntEnum`
"""

import ast

from sweep.chance.objects import Class
from sweep.rules.core import call, expression
from sweep.rules.lower.definitions import UserClass, fail
from sweep.rules.lower.dispatch.class_flow import PLAIN, UNCOMPARED, ClassFlow
from sweep.rules.lower.dispatch.members import ITEM, member_of

MEMBERS = ("int", "str")


def refined(flow: ClassFlow, owner: UserClass, at: ast.AST) -> Class:
    """Its class, with all that is known by now."""
    cls = owner.cls
    if owner.hashed and not cls.frozen:
        cls = cls._replace(whole=not flow.fact((cls.number, UNCOMPARED)))
    if not owner.takes_any:
        return cls
    peers = [
        other.cls
        for number, other in flow.program.owners.items()
        if other is not owner and not other.module
        if all(
            flow.attribute(number, name) or member_of(flow, number, name) != ITEM
            for name in cls.compared or ()
        )
    ]
    for peer in peers if cls.hashable else ():
        if peer.hashable and not peer.enum and (peer.compared or peer.base == "tuple"):
            message = f"{cls.one} may equal {peer.one}, and both can be keys"
            flow.refuse(at, message, f"begin `__eq__` with `isinstance(other, {cls.name}) and`")
    return cls._replace(peers=tuple(peer.number for peer in peers))


def class_values(flow: ClassFlow, owner: UserClass) -> dict[str, str]:
    """The variables of its class that `==` reads, of which each instance gets its own."""
    names = owner.cls.compared or () if owner.cls.peers is not None else ()
    members = {name: member_of(flow, owner.cls.number, name) for name in names}
    return {name: how.variables[-1] for name, how in members.items() if how.variables}


def bare(flow: ClassFlow, value: ast.expr, kinds: tuple[str, ...] = (*MEMBERS, "set")) -> ast.expr:
    """The plain value that a written one stands for, if that is of one of these kinds."""

    def key(number: int) -> str:
        kind = flow.program.classes[number].stands_for if number != PLAIN else ""
        return "" if kind not in kinds else "members" if kind == "set" else "_value_"

    def write(name: str, x: ast.expr) -> ast.expr:
        held = flow.item(flow.visit(x), name) if name else flow.visit(x)
        return call("_set", x, held) if name == "members" else held

    needed = flow.once(kinds, value, lambda: any(map(key, flow.of(value))))
    return flow.switch(value, key, write) if needed else value


def unshared(flow: ClassFlow, use: ast.Call) -> ast.expr:
    """A dataclass's default. Python refuses one that can't be hashed, taking it to be mutable."""
    message = f"every instance would share the default of `{ast.literal_eval(use.args[1])}`"
    fix = "write `field(default_factory=lambda: ...)`"

    def key(number: int) -> bool:
        owner = flow.program.owners.get(number)
        return bool(owner and not (owner.cls.hashable and owner.cls.base in ("object", "tuple")))

    def write(mutable: bool, x: ast.expr) -> ast.expr:
        text = "FAIL" if mutable else "FAIL if _isa(X, KINDS) else X"
        kinds = ast.Constant(("list", "dict", "set", "Bag"))  # type: ignore[arg-type]
        return flow.visit(
            expression(text, use, X=x, KINDS=kinds, FAIL=fail(f"{message}; {fix}", use))
        )

    return flow.switch(flow.visit(use.args[0]), key, write)
