"""The rules' set: Python's, but in token order, which is the same in every process."""

from collections.abc import Iterable, Iterator
from typing import Any

from sweep.chance.caps import check_size
from sweep.chance.tokens import show, token_order
from sweep.errors import RuleError


class Set:
    """Distinct tokens. Of two equal ones (2 and 2.0), the first added, or the left, stays."""

    __slots__ = ("members",)

    def __init__(self, tokens: Iterable[Any] = ()) -> None:
        self.members: dict[Any, tuple[Any, ...]] = {}  # token → its place in the order
        for token in tokens:
            self.add(token)

    def add(self, token: Any) -> None:
        order = token_order(token)
        self.members.setdefault(token, order)
        check_size(len(self.members))

    def discard(self, token: Any) -> None:
        self.members.pop(token, None)

    def remove(self, token: Any) -> None:
        if token not in self.members:
            raise RuleError(f"the set holds no {show(token)} to remove").like(
                "KeyError"
            ) from KeyError(token)
        del self.members[token]

    def pop(self) -> Any:
        """Remove and give the first token."""
        if not self.members:
            raise RuleError("can't pop from an empty set").like("KeyError")
        token = min(self.members, key=self.members.__getitem__)
        del self.members[token]
        return token

    def clear(self) -> None:
        self.members.clear()

    def copy(self) -> "Set":
        twin = Set()
        twin.members = self.members.copy()
        return twin

    def __len__(self) -> int:
        return len(self.members)

    def __contains__(self, token: Any) -> bool:
        return token in self.members

    def __iter__(self) -> Iterator[Any]:
        # Over a snapshot, so that a loop may change the set.
        return iter(sorted(self.members, key=self.members.__getitem__))

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Set):
            other = other.members.keys()
        return self.members.keys() == other

    def __le__(self, other: object) -> bool:
        return self.members.keys() <= _members(other).keys()

    def __lt__(self, other: object) -> bool:
        return self.members.keys() < _members(other).keys()

    def __ge__(self, other: object) -> bool:
        return self.members.keys() >= _members(other).keys()

    def __gt__(self, other: object) -> bool:
        return self.members.keys() > _members(other).keys()

    def __or__(self, other: object) -> "Set":
        return Set((*self.members, *_members(other)))

    def __and__(self, other: object) -> "Set":
        others = _members(other)
        return Set(token for token in self.members if token in others)

    def __sub__(self, other: object) -> "Set":
        others = _members(other)
        return Set(token for token in self.members if token not in others)

    def __xor__(self, other: object) -> "Set":
        return (self - other) | (Set(_members(other)) - self)

    def __repr__(self) -> str:
        return "{" + ", ".join(map(repr, self)) + "}" if self else "set()"


def _members(other: object) -> dict[Any, Any]:
    if not isinstance(other, Set):
        raise RuleError(f"a set can't be combined with {show(other)}; make both sets with set()")
    return other.members
