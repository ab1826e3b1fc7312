"""Takes the rules, and each part of the library that they use, through the first two stages."""

import ast
from collections.abc import Collection

from sweep.rules import library
from sweep.rules.core import cloned
from sweep.rules.lower import named_tuples
from sweep.rules.lower.classes import ClassReader
from sweep.rules.lower.closures import resolve
from sweep.rules.lower.definitions import Def, Program, UserClass
from sweep.rules.lower.sugar import exceptions, seeding
from sweep.rules.lower.sugar.desugar import Desugar
from sweep.rules.syntax.namespace import Namespace, members


class Sources:
    def __init__(self, program: Program) -> None:
        self.program = program

    def read_rules(self, tree: ast.Module, inputs: Collection[str]) -> list[ast.stmt]:
        """The top level's statements. Its functions and classes go into the program."""
        program, names = self.program, Namespace(tree, inputs)
        program.members, program.keys = members(tree)
        program.reflects, program.catches = names.reflects, names.catches
        program.tries_attributes = names.catches and names.tries_attributes
        body = named_tuples.as_classes(seeding.lowered(tree, names, program), names, program)
        if names.catches:
            body[:0] = exceptions.classes(tree, names)
        if body != tree.body:
            names = Namespace(ast.Module(body, []), inputs)
        return self._read(body, names, "")

    def static(self, name: str) -> Def | UserClass | str | None:
        """What a resolved name always stands for, or None if it is a variable."""
        program = self.program
        if name.startswith("_"):
            return name if name != "_" else None
        if name.startswith("$") and "/" in name:
            module, _, own = name[1:].partition("/")
            known = name in program.defs or name in program.user_classes
            if not known and (node := library.definitions(module).get(own)):
                assert not isinstance(node, ast.Assign)
                self._read([cloned(node)], Namespace(ast.Module([], []), ()), module)
        return program.defs.get(name) or program.user_classes.get(name)

    def _read(self, body: list[ast.stmt], names: Namespace, module: str) -> list[ast.stmt]:
        body = Desugar(self.program, names, self.program.numbers).block(body)
        for node in body:
            if isinstance(node, ast.ClassDef):
                ClassReader(node, names, self.program, module).read()
        return resolve(body, names, self.program, module)
