"""Writes a script's modules out as one, in the order in which Python would run them.

    # cup.py                 # main.py
    SIDES = 6                import cup               SIDES@1 = 6
    def shake(): ...         SIDES = 8          →     def shake(): ...
                             x = cup.shake()          SIDES = 8
                                                      x = shake()

A name is changed only where two things share it. `from cup import SIDES` is another name for the
same variable if nothing assigns either again, and otherwise a copy, as it is in Python.
"""

import ast
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import Any, Literal, NamedTuple

from sweep.rules import library
from sweep.rules.core import template
from sweep.rules.script.modules import Module, Modules
from sweep.rules.script.names import Scopes, alias_name, bound_name, owner, scoped


class Thing(NamedTuple):
    """What a global name stands for. `of` is its module, or the path that was imported."""

    kind: Literal["own", "module", "imported", "input", "free"]
    name: str
    of: Module | str = ""


class _Import(NamedTuple):
    """One name that an import statement binds."""

    name: str
    target: Thing
    written: ast.Import | ast.ImportFrom | None = None  # unless the module is the script's own


class Linker:
    """`body` is the result. Each of its statements runs only if the module in `homes` is loaded,
    and `loads` gives the modules that each `pass` left in place of an import would load.
    """

    def __init__(self, modules: Modules, inputs: Collection[str]) -> None:
        self.modules, self.main, self.inputs = modules, modules.main, inputs
        self.imports: dict[ast.stmt, tuple[list[Module], list[_Import]]] = {}
        self.targets: dict[Thing, set[Thing]] = defaultdict(set)
        self.stores = Counter[Thing]()
        self.definitions: set[Thing] = set()
        self.around: dict[Module, dict[ast.AST, Scopes]] = {}
        self.body: list[ast.stmt] = []
        self.homes: dict[ast.stmt, Module] = {}
        self.loads: dict[ast.AST, list[Module]] = {}
        self.faults: dict[ast.AST, str] = {}  # what is refused, if a trial can reach it
        self.aliases: dict[str, str] = {}  # the new name of each that the main file can spell
        if not modules.any_imported():
            self.body = self.main.tree.body
            return
        self._read(self.main)
        self._count_dotted_stores()
        self.uses: dict[Thing, list[tuple[Any, str]]] = defaultdict(list)  # nodes, and their field
        self.captured: set[Thing] = set()  # a local would hide its name
        self.written: set[Module] = set()
        self._write(self.main, [])
        self._name_all()

    # What each name stands for

    def _read(self, module: Module) -> None:
        if module in self.around:
            return
        self.around[module] = around = dict(scoped(module.tree))
        for node, scopes in around.items():
            if (name := bound_name(node)) and not owner(name, scopes):
                self.stores[thing := Thing("own", name, module)] += 2 if scopes else 1
                self.definitions.update([thing] * isinstance(node, (ast.FunctionDef, ast.ClassDef)))
        for node in around:
            if isinstance(node, (ast.Import, ast.ImportFrom)):
                self.imports[node] = loaded, bound = list[Module](), list[_Import]()
                for alias in node.names:
                    bound += self._bound_by(node, alias, module, loaded)
                for name, target, _ in bound:
                    self.targets[Thing("own", name, module)].add(target)

    def _bound_by(
        self, node: ast.Import | ast.ImportFrom, alias: ast.alias, at: Module, loaded: list[Module]
    ) -> Iterator[_Import]:
        def load(name: str) -> list[Module]:
            loaded.extend(chain := self.modules.named(name, getattr(node, "level", 0), at))
            for module in chain:
                self._read(module)
            return chain

        name = alias_name(alias)
        if isinstance(node, ast.Import):
            if chain := load(alias.name):
                yield _Import(name, Thing("module", "", chain[-1 if alias.asname else 0]))
            else:
                path = alias.name if alias.asname else name
                yield _Import(name, Thing("imported", name, path), ast.Import([alias]))
            return
        base = node.module or ""
        chain = load(base)
        if chain and name == "*":
            yield from (_Import(x, Thing("own", x, chain[-1])) for x in self._public(chain[-1]))
        elif name != "*" and (inner := load(f"{base}.{alias.name}".lstrip("."))):
            own = Thing("own", alias.name, inner[-2]) if chain and chain[-1] is not at else None
            hides = own in self.stores or own in self.targets
            yield _Import(name, own if own and hides else Thing("module", "", inner[-1]))
        elif chain:
            yield _Import(name, Thing("own", alias.name, chain[-1]))
        else:
            for one in self._expanded(base, alias, at):
                written = ast.ImportFrom(node.module, [one], node.level)
                thing = Thing("imported", alias_name(one), f"{base}.{one.name}")
                yield _Import(thing.name, thing, written)

    def _expanded(self, base: str, alias: ast.alias, at: Module) -> list[ast.alias]:
        """Of a `*` from the library, the names that the module doesn't set itself."""
        if alias.name != "*" or base not in library.MODULES:
            return [alias]
        names = library.exports(base) - {*self.inputs}
        free = (name for name in sorted(names) if Thing("own", name, at) not in self.stores)
        return [ast.copy_location(ast.alias(name), alias) for name in free]

    def _public(self, module: Module) -> list[str]:
        for node in module.tree.body:
            match node:
                case ast.Assign([ast.Name("__all__")], ast.List(items) | ast.Tuple(items)):
                    return [str(item.value) for item in items if isinstance(item, ast.Constant)]
        names = (thing.name for thing in (*self.stores, *self.targets) if thing.of is module)
        return [name for name in dict.fromkeys(names) if name[0] not in "_*"]

    def _count_dotted_stores(self) -> None:
        for module, around in self.around.items():
            for node in around:
                match node:
                    case ast.Attribute(holder, name, ast.Store() | ast.Del()):
                        if home := self._module_of(holder, module):
                            self.stores[Thing("own", name, home)] += 2

    def _module_of(self, node: ast.expr, at: Module) -> Module | None:
        thing = self.spelt(node, at)
        return (
            thing.of if thing and thing.kind == "module" and isinstance(thing.of, Module) else None
        )

    def spelt(self, node: ast.expr, at: Module) -> Thing | None:
        """The thing that a global name, or a module's attribute, stands for."""
        if isinstance(node, ast.Name) and not owner(node.id, self.around[at][node]):
            found = self.resolve(Thing("own", node.id, at))
            return Thing("free", node.id) if found.kind == "free" else found
        if isinstance(node, ast.Attribute) and (home := self._module_of(node.value, at)):
            return self.resolve(Thing("own", node.attr, home))
        return None

    def resolve(self, thing: Thing, seen: frozenset[Thing] = frozenset()) -> Thing:
        """What a module's name is only another name for, or else itself."""
        if not isinstance(home := thing.of, Module) or thing.kind != "own" or thing in self.stores:
            return thing
        targets = self.targets.get(thing, set()) - seen - {thing}
        found = {self.resolve(target, seen | {thing}) for target in targets}
        found |= {Thing("input", thing.name)} if thing.name in self.inputs else set()
        if not found:
            inner = self.modules.known.get(f"{home.path}/{thing.name}")
            missing = Thing("free", f"{home.path.replace('/', '.')}.{thing.name}")
            return Thing("module", "", inner) if inner else missing
        one = found.pop()
        return thing if found or self.stores[one] > 1 else one

    # Writing it out

    def _write(self, module: Module, later: list[Module]) -> None:
        """A module that only a function imports comes `later`, as it may import this one."""
        if module in self.written:
            return
        self.written.add(module)
        for node in module.tree.body:
            for part in ast.walk(node):
                for other in self.imports[part][0] if part in self.imports else ():
                    if self.around[module][part]:
                        later.append(other)
                    else:
                        self._write(other, later)
            while module is self.main and later:
                self._write(later.pop(0), later)
            written = _Renamer(self, module).visit(ast.Module([node], [])).body
            self.body += written
            self.homes |= dict.fromkeys(written if module is not self.main else (), module)

    def use(self, thing: Thing, node: Any, field: str, around: Scopes = ()) -> Any:
        """Note that this field of the node is to hold the thing's name."""
        self.uses[thing].append((node, field))
        if owner(thing.name, around):
            self.captured.add(thing)
        if thing.kind == "module":
            self.faults[node] = "a module of your own as a value"
        return node

    def _name_all(self) -> None:
        things = [*self.uses, *(Thing("input", name) for name in self.inputs)]
        rivals = Counter(thing.name for thing in dict.fromkeys(things))
        names, starts = {}, []
        for number, (thing, uses) in enumerate(self.uses.items()):
            name = thing.name
            first = rivals[name] == 1 or self.resolve(Thing("own", name, self.main)) == thing
            hides = Thing("free", name) in self.uses or thing in self.captured
            if thing.kind != "free" and name != "*" and (hides or not first):
                name = f"{name}@{number}"
                is_variable = thing.kind in ("own", "input") and thing not in self.definitions
                if thing.name in self.inputs and is_variable:
                    starts += template("A = B", self.main.tree.body[0], A=name, B=thing.name)
            names[thing] = name
            for node, field in uses:
                if field == "names":
                    node.names = [name]
                elif field != "asname" or name != thing.name:
                    setattr(node, field, name)
                elif node.name != name and "." not in node.name:
                    node.asname = name
        self.body[:0] = starts
        self._note_aliases("", self.main, names)

    def _note_aliases(self, prefix: str, module: Module, names: dict[Thing, str]) -> None:
        spelt = {thing.name for thing in (*self.stores, *self.targets) if thing.of is module}
        for name in sorted(spelt | {*self.inputs}):
            thing = self.resolve(Thing("own", name, module))
            if thing.kind == "module" and isinstance(thing.of, Module) and prefix.count(".") < 2:
                self._note_aliases(f"{prefix}{name}.", thing.of, names)
            elif (new := names.get(thing, thing.name)) != prefix + name:
                self.aliases[prefix + name] = new


class _Renamer(ast.NodeTransformer):
    def __init__(self, linker: Linker, module: Module) -> None:
        self.linker, self.module, self.around = linker, module, linker.around[module]

    def own(self, name: str) -> Thing:
        return self.linker.resolve(Thing("own", name, self.module))

    def visit(self, node: ast.AST) -> Any:
        linker = self.linker
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            return [
                ast.fix_missing_locations(ast.copy_location(x, node)) for x in self.imported(node)
            ]
        if isinstance(node, (ast.Name, ast.Attribute)):
            if thing := linker.spelt(node, self.module):
                name = ast.copy_location(ast.Name("", node.ctx), node)
                return linker.use(thing, name, "id", self.around[node])
        elif isinstance(node, ast.Global):
            each = [(name, ast.copy_location(ast.Global([name]), node)) for name in node.names]
            return [linker.use(self.own(name), one, "names") for name, one in each]
        elif (bound := bound_name(node)) and not owner(bound, self.around[node]):
            linker.use(self.own(bound), node, "name")
        return self.generic_visit(node)

    def imported(self, node: ast.stmt) -> Iterator[ast.stmt]:
        linker = self.linker
        loaded, bound = linker.imports[node]
        if loaded or not bound:
            linker.loads[mark := ast.Pass()] = loaded
            yield mark
        for name, target, written in bound:
            thing, source = self.own(name), linker.resolve(target)
            if written:
                linker.use(thing, written.names[0], "asname")
                yield written
            elif thing != source:
                left = linker.use(thing, ast.Name("", ast.Store()), "id")
                yield ast.Assign([left], linker.use(source, ast.Name("", ast.Load()), "id"))


class Respelt(ast.NodeTransformer):
    """Gives an expression of the config's the names in `Linker.aliases`."""

    def __init__(self, aliases: Mapping[str, str]) -> None:
        self.aliases = aliases

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, (ast.Name, ast.Attribute)) and ast.unparse(node) in self.aliases:
            return ast.copy_location(ast.Name(self.aliases[ast.unparse(node)], node.ctx), node)
        return self.generic_visit(node)
