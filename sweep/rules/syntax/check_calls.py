"""The checker's second layer: what is called, and with which arguments."""

import ast

from sweep.chance import notation
from sweep.errors import RuleError, did_you_mean
from sweep.rules import library
from sweep.rules.builtins import FUNCTIONS, METHODS
from sweep.rules.signature import Signature, unpacks
from sweep.rules.syntax import scopes, subset
from sweep.rules.syntax.check_names import NameChecker
from sweep.rules.syntax.namespace import is_seeding, plain_seed

_NEVER_CALLED = ast.Constant, ast.BinOp, ast.UnaryOp, ast.Compare, ast.List, ast.Tuple, ast.Dict
# Those of the library's classes, and of named tuples.
_CLASS_METHODS = {
    *("most_common", "elements", "total", "subtract", "fromkeys", "from_iterable"),
    *("appendleft", "extendleft", "popleft", "rotate", "_replace", "_asdict", "_make"),
}


class CallChecker(NameChecker):
    def visit_Call(self, node: ast.Call) -> None:
        function, path = node.func, self.path(node.func)
        if is_seeding(node, self.names, self.members):
            return self.visit_all([plain_seed(node)])
        self.visit_all(node.args[path == "typing.cast" :])
        for keyword in node.keywords:
            if self.check_name(keyword, keyword.arg or ""):
                self.visit(keyword.value)
        if isinstance(function, ast.Name):
            self.visit_Name(function, called=True)
        elif isinstance(function, ast.Attribute):
            self.visit_Attribute(function, called=True)
        elif isinstance(function, _NEVER_CALLED):
            self.refuse(function, "only a function's name can be called", "to multiply, write `*`")
        else:
            self.visit(function)
        if path:
            module, _, name = path.partition(".")
            if module in library.MODULES:
                self.check_arguments(node, name, library.signature(library.reference(module, name)))
        elif isinstance(function, ast.Name):
            self.check_function(node, function.id)
        elif isinstance(function, ast.Attribute):
            self.check_method(node, function)

    def check_function(self, call: ast.Call, name: str) -> None:
        names = self.names
        if self.is_variable(name):
            if not (self.is_local(name) or name in names.assigned or name in library.functions()):
                fix = "index with `[]`; multiply with `*`"
                self.refuse(call.func, f"`{name}` is not a function", fix)
        elif name in names.functions:
            self.check_arguments(call, name, Signature.of(names.functions[name].args))
        elif self.is_builtin(call.func, name) and name in library.functions():
            if name == "print" and self.expression:
                fix = "put it on a line of its own in the rules"
                self.refuse(call.func, "print() gives no value", fix)
            if name == "roll" and library.rolls_text(call):
                self.check_dice_text(call.args[0])
            if name == "zip" and call.keywords and len(call.args) == 2 and not unpacks(call):
                self.check_arguments(call, name, Signature(("first", "second"), 2, ("strict",)))
            elif not (name == "map" and len(call.args) > 2):
                self.check_arguments(call, name, library.signature(library.function(name, call)))

    def check_dice_text(self, text: ast.expr) -> None:
        try:
            if isinstance(text, ast.Constant):
                notation.terms(text.value)
        except RuleError as error:
            self.refuse(text, error.cause, error.fix)

    def check_method(self, call: ast.Call, method: ast.Attribute) -> None:
        name, root = method.attr, method.value
        while isinstance(root, ast.Attribute):
            root = root.value
        # A module that is refused, or never imported, has had its error.
        modules = {*self.names.imports, *library.MODULES}
        in_module = (
            isinstance(root, ast.Name) and root.id in modules and not self.is_variable(root.id)
        )
        if subset.is_special(name) or in_module or name in self.members:
            return
        if name == "format" and (isinstance(method.value, ast.Constant) or self.names.templates):
            return
        if "random" in (path.partition(".")[0] for path in self.names.imports.values()) and (
            name in library.exports("random")
        ):
            return  # of a `random.Random()`
        if name not in library.methods() | _CLASS_METHODS | self.keys - {"format"}:
            alone = f"write {name}(...) by itself" if name in library.functions() else ""
            near = did_you_mean(name, library.methods() | self.members)
            self.outside(
                call, f"`.{name}()`", subset.NAMES.get(name) or alone or near, doubted=True
            )
        elif name in METHODS and not any(self.is_builtin(method.value, x) for x in FUNCTIONS):
            if self.expression and METHODS[name].changes:
                self.refuse(call, f"an expression may not change anything, as `.{name}()` does")
            self.check_arguments(call, name, METHODS[name].signature)

    def check_arguments(self, call: ast.Call, name: str, signature: Signature | None) -> None:
        if signature and (mistake := signature.mistake(name, call)):
            self.refuse(*mistake)
        for keyword in call.keywords:
            if keyword.arg == "key" and name in ("max", "min", "sorted", "sort"):
                self.check_key(keyword.value)
            if keyword.arg == "key" and name == "sort" and isinstance(call.func, ast.Attribute):
                self.check_own_key(call.func.value, keyword.value)

    def check_own_key(self, items: ast.expr, key: ast.expr) -> None:
        text = ast.unparse(items)
        hidden = isinstance(key, ast.Lambda) and text in scopes.locals_of(key)
        if not hidden and ast.dump(items) in map(ast.dump, ast.walk(key)):
            message = f"`{text}` looks empty to its own key, while Python sorts it"
            self.refuse(key, message, f"write `{text}[:] = sorted({text}, key=...)`")

    def check_key(self, key: ast.expr) -> None:
        signature = Signature.of(key.args) if isinstance(key, ast.Lambda) else None
        if isinstance(key, ast.Name) and not self.is_variable(key.id):
            own = self.names.functions.get(key.id)
            signature = Signature.of(own.args) if own else None
            if self.is_builtin(key, key.id):
                signature = library.signature(library.function(key.id))
        if signature and signature.mistake("", ast.Call(key, [key], [])):
            self.refuse(key, "a `key=` function takes one argument")
