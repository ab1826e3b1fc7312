"""Every generator is the trial's stream, which is right only where a seed fixes no more than luck.

    random.Random(seed)  ->  (lambda _: random.Random())(_seeded(SEEN, seed, GENERATOR))

A fixed seed beside other chance may be meant to fix the board, and one that is used twice to deal
the same cards twice. Both are refused: here if it is plain to see, and else when it happens.
"""

import ast
from collections.abc import Iterator

from sweep.graphs import reachable
from sweep.rules import library
from sweep.rules.builtins import FUNCTIONS
from sweep.rules.core import arguments, call, callee, function, load, template
from sweep.rules.lower.definitions import Program
from sweep.rules.syntax import scopes
from sweep.rules.syntax.namespace import Namespace, is_seeding, plain_seed

_SEEN = "$seeds"
_FRESH, _MODULE, _CROWDED = 0, 1, -1  # in place of a generator's number, as `_seeded` reads them
_DICE = {name for name, entry in FUNCTIONS.items() if entry.chance} | {"Bag"}
_DRAWS = library.exports("random") - {"seed", "Random"}
_CLOCKS = {"time", "time_ns", "perf_counter", "now", "urandom", "getpid", "uuid4"}
_CAUSE = "a fixed seed beside other chance may be meant to fix the board"
_FIX = "drop the seed, or write the board out"


def lowered(tree: ast.Module, names: Namespace, program: Program) -> ast.Module:
    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call))
    sites = [node for node in calls if is_seeding(node, names, program.members)]
    if not sites:
        return tree
    seeds = _Seeds(tree, sites, names, program)
    seeds.visit(tree)
    if seeds.checks:
        tree.body[:0] = template("SEEN = {}", tree.body[0], SEEN=_SEEN)
    return tree


class _Seeds(ast.NodeTransformer):
    def __init__(
        self, tree: ast.Module, sites: list[ast.Call], names: Namespace, program: Program
    ) -> None:
        self.names, self.refuse, self.sites = names, program.refuse, sites
        self.made = [site for site in sites if names.path(site.func) == "random.Random"]
        self.reseeds = any(not names.path(site.func) for site in sites)
        self.lucky = _lucky(tree)
        seeding = {part for site in sites for part in ast.walk(site)}
        nodes = [node for node in ast.walk(tree) if node not in seeding]
        dotted = {node.value for node in nodes if isinstance(node, ast.Attribute)}
        paths = {names.path(node) for node in nodes if node not in dotted}
        self.module_draws = bool(paths & {"random", *(f"random.{name}" for name in _DRAWS)})
        own = {*names.variables, *names.functions, *names.classes, *names.imports}
        dice = any(callee(node) in _DICE - own for node in nodes)
        self.crowded = dice or (self.module_draws and bool(self.made))
        simple = (node for node in tree.body if isinstance(node, (ast.Assign, ast.Expr)))
        self.once = set(scopes.own_nodes(simple))
        self.seeded = any(site.args or site.keywords for site in sites)
        self.checks = False

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if node not in self.sites:
            return self.generic_visit(node)
        check = self.check(node)
        if node not in self.made:
            return check or ast.copy_location(ast.Constant(None), node)
        node.args, node.keywords = [], []
        return (
            ast.copy_location(ast.Call(function(["#"], node), [check], []), node) if check else node
        )

    def check(self, node: ast.Call) -> ast.expr | None:
        given = next(iter(arguments(node)), None)
        of_module = self.names.path(node.func) == "random.seed"
        sole = self.reseeds and len(self.made) == 1  # it is made, and seeded afterwards
        if not self.seeded or (of_module and not self.module_draws):
            return None
        if given is None and sole and node in self.made:
            return None
        fixed = given is not None and not self.lucky & set(_words(given))
        seed = plain_seed(node) or ast.Constant("unknown" if fixed else None)
        if fixed and self.crowded and node in self.once and getattr(given, "value", None):
            self.refuse(node, _CAUSE, _FIX)
        if node in self.once and len(self.sites) == 1 and not (fixed and self.crowded):
            return None
        number = _MODULE if of_module or sole else _MODULE + 1 + self.sites.index(node)
        number = _FRESH if not fixed else _CROWDED if self.crowded else number
        self.checks = True
        parts = load(_SEEN, node), seed, ast.Constant(number), ast.Constant(f"{_CAUSE}; {_FIX}")
        return call(library.reference("random", "_seeded"), node, *parts)


def _lucky(tree: ast.Module) -> set[str]:
    """The names, in any scope, of what may have its value from chance or the clock."""
    functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
    params = {node.name: [arg.arg for arg in node.args.args] for node in functions}
    flows: list[tuple[ast.AST, list[str]]] = []
    for node in ast.walk(tree):
        match node:
            case ast.ClassDef(name, body=body):
                inits = (x for x in body if isinstance(x, ast.FunctionDef) and x.name == "__init__")
                params[name] = [arg.arg for init in inits for arg in init.args.args]
            case ast.Assign([target, *_], value) | ast.AnnAssign(target, _, ast.expr() as value):
                flows.append((value, _set_by(target)))
            case ast.For(target, value) | ast.comprehension(target, value):
                flows.append((value, _set_by(target)))
            case ast.FunctionDef(name, body=body):
                flows += [(x, [name]) for x in scopes.own_nodes(body) if isinstance(x, ast.Return)]
            case ast.Call(called, args, keywords):
                taken = params.get(getattr(called, "id", getattr(called, "attr", "")), [])
                places = ([name] for name in taken if name not in ("self", "cls"))
                flows += zip(args, places, strict=False)
                flows += [(keyword.value, [keyword.arg or ""]) for keyword in keywords]
    onward: dict[str, list[str]] = {}
    for source, targets in flows:
        for word in _words(source):
            onward.setdefault(word, []).extend(targets)
    return set(reachable(_DICE | _DRAWS | _CLOCKS, lambda word: onward.get(word, ())))


def _set_by(target: ast.expr) -> list[str]:
    return [target.attr] if isinstance(target, ast.Attribute) else [*scopes.assigned_in([target])]


def _words(node: ast.AST) -> Iterator[str]:
    for part in ast.walk(node):
        if isinstance(part, (ast.Name, ast.Attribute)):
            yield part.id if isinstance(part, ast.Name) else part.attr
