"""What a config and its model's code spell out. It checks nothing, so any stored text will do."""

import ast
import re
import textwrap
import warnings
from collections.abc import Mapping

from sweep.config.yaml.compose import compose
from sweep.config.yaml.nodes import Items, Node, Pairs, Problems, Source, Text
from sweep.errors import Place
from sweep.rules.syntax.snippet import Snippet

_PROSE = ("name", "description", "tables")
_DATA = ("constants", "dials", "baseline")


class Written:
    """`strings` has each piece of text, with a place, and `fields` every name after a dot.

    `code` is the Python in it, and `whole` says that this is all of the model's.
    """

    def __init__(self, config: Node | str, sources: Mapping[str, str]) -> None:
        self.strings: dict[str, Place] = {}
        self.fields: set[str] = set()
        self.code: list[ast.Module] = []
        self.whole = True
        if isinstance(config, str):
            config = compose(config, Source("", tuple(config.split("\n"))), Problems())
        for key, section in config.pairs if isinstance(config, Pairs) else ():
            if key.text not in _PROSE:
                self._read(section, (key.text,))
        for name, text in sources.items():
            self.whole &= self._parse(text, Source(name, tuple(text.split("\n"))), 0)

    def names(self, column: str) -> bool:
        return column in self.fields or column in self.strings

    def _read(self, node: Node, path: tuple[str, ...]) -> None:
        if isinstance(node, Items):
            for item in node.items:
                self._read(item, path)
        elif isinstance(node, Pairs):
            for key, value in node.pairs:
                if len(path) > 1 and path[0] in _DATA:
                    self.strings.setdefault(key.text, key.place)
                elif path == ("model", "record"):  # with `per`, a dict is read key by key
                    self._parse(f"[*{key.text}]", key.span.source, 0)
                self._read(value, (*path, key.text))
        elif isinstance(node, Text):
            self._scalar(node, path)

    def _scalar(self, node: Text, path: tuple[str, ...]) -> None:
        text = node.text
        if path[0] in _DATA or (path[:2] == ("model", "record") and path[3:] in ((), ("kind",))):
            for word in {text, *text.split(",")}:
                self.strings.setdefault(word.strip(), node.place)
            if not re.search(r"\w\[|[^\W\d]\.", text):
                return
        text = f"{path[1]} = ({text}\n)" if path[0] == "derived" and path[1:] else text
        parsed = self._parse(text, node.span.source, node.span.line - (node.style != "|"))
        self.whole &= parsed or path != ("model", "rules") or text.strip().lower().endswith(".py")

    def _parse(self, text: str, source: Source, lines_above: int) -> bool:
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(Snippet(textwrap.dedent(text.lstrip("\ufeff"))).plain())
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            self.fields.update(re.findall(r"\w+", text))
            return False
        self.code.append(tree)
        for node in ast.walk(tree):
            if isinstance(node, ast.Attribute):
                self.fields.add(node.attr)
            elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                line = source.place(lines_above + node.lineno, 1)
                column = max(line.text.find(f"{quote}{node.value}{quote}") for quote in "'\"") + 1
                self.strings.setdefault(node.value, source.place(line.line, max(1, column)))
        return True
