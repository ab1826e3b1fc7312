"""What arguments a function takes, and what is wrong with a call that doesn't give them."""

import ast
from dataclasses import dataclass, replace
from typing import NamedTuple

from sweep.errors import did_you_mean


class Mistake(NamedTuple):
    at: ast.AST
    message: str
    fix: str


@dataclass(frozen=True)
class Signature:
    """`params` go by position, the first `required` of them always, and `more` allows for others.

    `keywords` are the names that may be written out, those in `needed` must be, and `more_named`
    allows for others.
    """

    params: tuple[str, ...]
    required: int
    keywords: tuple[str, ...] = ()
    more: bool = False
    more_named: bool = False
    needed: tuple[str, ...] = ()

    @classmethod
    def of(cls, args: ast.arguments) -> "Signature":
        params = tuple(arg.arg for arg in (*args.posonlyargs, *args.args))
        keywords = tuple(arg.arg for arg in (*args.args, *args.kwonlyargs))
        pairs = zip(args.kwonlyargs, args.kw_defaults, strict=True)
        needed = tuple(arg.arg for arg, default in pairs if default is None)
        more = args.vararg is not None, args.kwarg is not None
        return cls(params, len(params) - len(args.defaults), keywords, *more, needed)

    @property
    def with_receiver(self) -> "Signature":
        """A method's, with the value whose method it is as the first parameter."""
        return replace(self, params=("self", *self.params), required=self.required + 1)

    def bind(self, call: ast.Call) -> dict[str, ast.expr]:
        """The arguments of a checked call by name, in the order that they are evaluated."""
        bound = dict(zip(self.params, call.args, strict=False))
        return bound | {keyword.arg or "": keyword.value for keyword in call.keywords}

    def mistake(self, name: str, call: ast.Call, hidden: int = 0) -> Mistake | None:
        """What doesn't fit, given `hidden` more arguments in front. Unpacking may fit anything."""
        if unpacks(call):
            return None
        params, count = self.params[hidden:], hidden + len(call.args)
        given = set(self.params[:count])
        if count > len(self.params) and not self.more:
            usage = [*params, *(f"{k}=..." for k in self.keywords if k not in given)]
            fix = f"{name}({', '.join(usage)})"
            if hidden > len(self.params):
                fix = "give the method `self` as its first parameter"
            return Mistake(call, f"too many arguments for {name}()", fix)
        for keyword in call.keywords:
            word = keyword.arg or ""
            if word not in self.keywords and not self.more_named:
                fix = did_you_mean(word, self.keywords) or "give it without a name"
                return Mistake(keyword, f"{name}() takes no `{word}=`", fix)
            if word in given and word in self.keywords:
                return Mistake(keyword, f"{name}() is given `{word}` twice", "remove one")
            given.update({word} & set(self.keywords))
        if missing := [p for p in (*self.params[: self.required], *self.needed) if p not in given]:
            return Mistake(call, f"{name}() needs `{missing[0]}`", f"{name}({', '.join(params)})")
        return None


def unpacks(call: ast.Call) -> bool:
    """Whether a call has a `*` or a `**` among its arguments."""
    starred = any(isinstance(arg, ast.Starred) for arg in call.args)
    return starred or any(keyword.arg is None for keyword in call.keywords)
