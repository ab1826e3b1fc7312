"""Finds which of a script's top-level statements can be run once, ahead of all its trials."""

import dis
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from types import CodeType

from sweep.graphs import reachable
from sweep.model.imports import codes_in, words_in

# With these, code can reach a variable that it doesn't name.
_BLIND = {"globals", "locals", "vars", "eval", "exec", "__dict__", "modules", "import_module"}
_ENDINGS = {"exit", "quit", "SystemExit", "*"}


def module_variable(module: str) -> str:
    """Stands for all that a module or a package holds."""
    return "#" + module.partition(".")[0]


def _variables(codes: Iterable[CodeType], *operations: str) -> list[str]:
    return [
        module_variable(step.argval) if step.opname == "IMPORT_NAME" else step.argval
        for code in codes
        for step in dis.get_instructions(code)
        if step.opname.endswith(operations or ("_NAME", "_GLOBAL"))
    ]


class Statement:
    """`names` are what it uses as it runs, and `deferred` what the function that it makes will."""

    def __init__(self, code: CodeType, settings: set[str]) -> None:
        _, *inner = codes_in([code])
        makes_only = not any("CALL" in step.opname for step in dis.get_instructions(code))
        self.deferred = {*_variables(inner)} | (words_in(inner) & settings)
        self.names = {*_variables([code])} | ({*code.co_names} & settings)
        if not (inner and makes_only):
            self.names |= self.deferred | (words_in([code]) & settings)
        self.sets = _variables([code], "STORE_NAME", "DELETE_NAME", "STORE_GLOBAL", "DELETE_GLOBAL")
        self.sets_later = _variables(inner, "STORE_GLOBAL", "DELETE_GLOBAL")


class Ordering:
    """A statement is *late* if it uses chance, or if it may share anything with a late one before.

    Two statements may share whatever their variables lead to, by any statement that joined them.
    """

    def __init__(
        self, main: list[CodeType], modules: Mapping[str, list[CodeType]], settings: set[str]
    ) -> None:
        self._main, self.statements = main, [Statement(code, settings) for code in main]
        tops = [*main, *(code for codes in modules.values() for code in codes)]
        self.words = words_in(tops)
        self._in_functions = words_in(code for top in tops for code in [*codes_in([top])][1:])
        self.blind = bool(self.words & _BLIND)
        self.needs: defaultdict[str, set[str]] = defaultdict(set)  # by each own module's variable
        for name, own in modules.items():
            needs = {*_variables(codes_in(own), "IMPORT_NAME")} | (words_in(own) & settings)
            self.needs[module_variable(name)] |= needs
        self._sets = Counter(x for one in self.statements for x in one.sets + 2 * one.sets_later)

    def split(
        self,
        drawing: set[int],
        seeding: set[int],
        unkept: set[str],
        is_constant: Callable[[str], bool],
        in_order: bool,
    ) -> tuple[list[int], set[str]]:
        """The late statements, and the names that the others use.

        Those that use the `unkept` variables are late too. If `in_order`, all are after the first.
        """
        in_order = in_order or self.blind or bool(self.words & _ENDINGS)
        links: defaultdict[str, set[str]] = defaultdict(set)
        links |= {name: {*needs} for name, needs in self.needs.items()}
        late: list[int] = []
        spoilt, used, unset = {*unkept}, set[str](), {*self._sets}

        def variables(names: set[str]) -> set[str]:
            return {x for x in names if x in unset or self._sets[x] > 1 or not is_constant(x)}

        for n, statement in enumerate(self.statements):
            uses = {*reachable(statement.names, links.__getitem__)}
            shared = variables(uses)
            if n in drawing or shared & spoilt or (late and (in_order or n in seeding)):
                late.append(n)
                spoilt |= shared
            else:
                used |= uses
                unset -= {*statement.sets}
            for name in statement.sets:
                links[name] |= statement.deferred
            joined = variables(shared)
            links[f"#{n}"] = joined
            for name in joined:
                links[name].add(f"#{n}")
        return late, used

    def named_later(self, late: list[int]) -> set[str]:
        """The words that a trial's code holds."""
        return self._in_functions | words_in(self._main[n] for n in late)
