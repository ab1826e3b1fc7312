"""Gathers the problems of one piece of code."""

import ast
import re
from dataclasses import replace

from sweep.errors import Problem
from sweep.rules.syntax.snippet import Snippet

TO_PYTHON = "do without it, or write the game as a Python model (`model.python`)"
MOST_LINES = 8


class Findings:
    def __init__(self, snippet: Snippet, expression: bool, way_out: str = TO_PYTHON) -> None:
        self.snippet, self.expression = snippet, expression
        self.way_out = way_out
        self._found: list[Problem] = []
        self._kinds: dict[str, list[Problem]] = {}
        self._doubted: dict[str, list[Problem]] = {}

    def refuse(self, node: ast.AST, message: str, fix: str = "") -> None:
        self._found.append(self._problem(node, message, fix))

    def add(self, problem: Problem) -> None:
        self._found.append(problem)

    def outside(self, node: ast.AST, what: str, instead: str = "", doubted: bool = False) -> None:
        """Something that the language lacks. However often it is used, it is told of once.

        One that is `doubted` may only follow from another, as a method of a refused module's does.
        """
        message = f"{what} is not part of the rules language"
        kinds = self._doubted if doubted else self._kinds
        kinds.setdefault(what, []).append(self._problem(node, message, self.otherwise(instead)))

    def otherwise(self, fix: str) -> str:
        """A likely fix, and the way out if that isn't it."""
        if self.expression:
            return fix or "do without it"
        if not fix:
            return self.way_out
        return f"{fix}{' If not,' if fix.endswith('?') else '; else'} {self.way_out}"

    @property
    def problems(self) -> list[Problem]:
        found = [*self._found, *map(_as_one, (self._kinds or self._doubted).values())]
        return sorted(dict.fromkeys(found), key=lambda problem: problem.position)

    def plain_line(self, line: int) -> str:
        return Snippet(self.snippet.code_at(line)).plain()

    def _problem(self, node: ast.AST, message: str, fix: str) -> Problem:
        line, offset = getattr(node, "lineno", self.snippet.line), getattr(node, "col_offset", 0)
        text = self.plain_line(line)
        offset = len(text.encode()[:offset].decode(errors="ignore"))  # the parser counts bytes
        message, fix = (re.sub(r"(?<=\w)@\d+", "", words) for words in (message, fix))
        return Problem(message, self.snippet.place(line, offset), fix)


def _as_one(problems: list[Problem]) -> Problem:
    first = min(problems, key=lambda problem: problem.position)
    file, line, _ = first.position
    others = sorted({x.position[1] for x in problems if x.position[0] == file} - {line})
    if not others:
        return first
    listed = ", ".join([*map(str, others[:MOST_LINES]), *["..."] * (len(others) > MOST_LINES)])
    return replace(
        first, message=f"{first.message} (also on line{'s' * (len(others) > 1)} {listed})"
    )
