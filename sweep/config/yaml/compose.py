"""From YAML text to nodes. PyYAML parses; aliases, merges and the limits are settled here."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import yaml

from sweep.config.yaml.files import MAX_FILE_BYTES
from sweep.config.yaml.nodes import Items, Node, Pairs, Problems, Source, Span, Text
from sweep.config.yaml.scalars import COMMA_FIX
from sweep.config.yaml.wrapping import USUAL_WIDTH, Margin, gaps_of
from sweep.errors import ConfigError, Place, Problem

MAX_NESTING = 40
MAX_NODES = 200_000

_SPACES = "\t\u00a0\u2007\u2009\u202f"
# What YAML forbids, and the line breaks that it would count but an editor would not.
_INVISIBLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")
_TABBED = re.compile(r" *\t(?=\s*[^\s#])")
_OPENS_BLOCK = re.compile(r"[^#]*:\s+(&\S+\s+)?\|[-+\d]*\s*(#.*)?$")
# `1,000` or `2,5%` in a list is likely one number. So is `0,5`, if the other commas have spaces.
_ONE_NUMBER = re.compile(r",0\d|(^|\.\.)-?[1-9](,\d{3})+(\.\d+)?$|^-?\d+,\d+\s*%$")
_ONE_IF_SPACED = re.compile(r"-?\d+(\.\.\d+)?,\d+|-?[1-9]\d?\d?(,\d{3})+")
# A program that quotes every value tags those that aren't text. These say nothing more than that.
_STANDARD = "tag:yaml.org,2002:"
_UNQUOTING_TAGS = {_STANDARD + name for name in ("int", "float", "bool", "null")}
_PLAIN_DATA_TAGS = {_STANDARD + name for name in ("str", "timestamp", "seq", "map")}
_QUOTE_IT = "put the whole value in quotes"
# PyYAML's errors have no codes, so its words pick the fix. Other words get the general one.
SYNTAX_FIXES = {
    "mapping values are not allowed": "indent this key like its neighbours, and check that the "
    "line above has its `: `; text that holds `: ` needs quotes, and rules need `rules: |`",
    "could not find expected ':'": "write `key: value`, with a space after the colon; "
    "in `rules`, indent every line at least as far as the first",
    "expected ',' or ']'": "close the list with `]`, and quote any item that holds punctuation",
    "expected ',' or '}'": "close it with `}`, and quote any value that holds punctuation",
    "expected <block end>": "indent this line like its neighbours; if a value starts with a "
    f"quote or a bracket and goes on after it, {_QUOTE_IT} of a kind that it doesn't hold",
    "unexpected end of stream": "close the quotes",
    "found character '`'": "remove the ``` lines of Markdown; text that starts with ` needs quotes",
    "escape": "use single quotes, or `/` in a path",
    "sequence entries are not allowed": "start the list on the next line",
}


def compose(text: str, source: Source, problems: Problems) -> Node:
    """The document's root. Raises ConfigError for a fault that leaves nothing more to read."""
    _check_characters(text, source)
    try:
        return _Composer(text, source, problems).document()
    except yaml.MarkedYAMLError as error:
        raise ConfigError(_syntax_problem(error, source)) from None
    except (ValueError, OverflowError):  # PyYAML's own, for an escape past the end of Unicode
        fix = "check the `\\` escapes in double quotes"
        raise ConfigError(Problem("this is not valid YAML", source.place(1, 1), fix)) from None


def _check_characters(text: str, source: Source) -> None:
    if len(text) > MAX_FILE_BYTES:
        message = f"a config may hold at most {MAX_FILE_BYTES:,} characters"
        raise ConfigError(Problem(message, source.place(1, 1), "use ranges for long lists"))
    for number, line in enumerate(source.lines, 1):
        if found := _INVISIBLE.search(line):
            message = f"an invisible character, U+{ord(found[0]):04X}, is not allowed"
            fix = "save the file as UTF-8" if found[0] == "\0" else "delete it"
            raise ConfigError(Problem(message, source.place(number, found.end()), fix))
    if tabs := list(_stray_tabs(source)):
        more = f" (and on {len(tabs) - 1:,} more of the lines)" * (len(tabs) > 1)
        raise ConfigError(Problem(f"a tab in the indentation{more}", tabs[0], "indent with spaces"))


def _stray_tabs(source: Source) -> Iterator[Place]:
    """Tabs that indent YAML. Within a `|` block, past the block's own margin, they are its text."""
    key = margin = None
    for number, line in enumerate(source.lines, 1):
        spaces = len(line) - len(line.lstrip(" "))
        if key is not None and line.strip():
            margin = spaces if margin is None else margin
            key = key if key < margin <= spaces else None
        if key is None:
            if found := _TABBED.match(line):
                yield source.place(number, found.end())
            elif _OPENS_BLOCK.match(line):
                key, margin = spaces, None


def _syntax_problem(error: yaml.MarkedYAMLError, source: Source) -> Problem:
    said = error.problem or ""
    opened = re.search("flow (seq|map)|quoted|simple key", error.context or "")
    mark = (opened and error.context_mark) or error.problem_mark
    place = source.place(mark.line + 1, mark.column + 1) if mark else source.place(1, 1)
    fix = next((fix for cause, fix in SYNTAX_FIXES.items() if cause in said), _QUOTE_IT)
    if not opened and place.text[place.column - 1 :].startswith(","):
        fix = 'put a list in brackets, `["a", "b"]`, or each item on its own line after `- `'
    return Problem(f"this is not valid YAML: {said}", place, fix)


class _Parser(yaml.BaseLoader):
    def peek(self, index: int = 0) -> str:
        # Lets tabs and no-break spaces separate tokens, as spaces do. Inside text they stay as
        # typed, because PyYAML copies text with another method.
        character: str = self.buffer[self.pointer + index]
        return " " if character in _SPACES else character


class _Composer:
    def __init__(self, text: str, source: Source, problems: Problems) -> None:
        self.parser: Any = _Parser(text)
        self.text, self.source, self.problems = text, source, problems
        self.anchors: dict[str, tuple[Node, int, int] | None] = {}  # with its size and height
        self.size = self.deepest = 0
        self.margin = Margin()
        self.indents = [len(line) - len(line.lstrip()) for line in text.split("\n")]

    def document(self) -> Node:
        roots = []
        while not isinstance(event := self.parser.get_event(), yaml.StreamEndEvent):
            if isinstance(event, yaml.DocumentStartEvent):
                roots.append(self.node(0))
        roots = [root for root in roots if not root.empty]
        if len(roots) > 1:
            raise roots[1].error("a second YAML document starts here", "remove the `---` above")
        return roots[0] if roots else Text(Span(self.source, 1, 1, 0, 0, 1), "")

    def span(self, event: Any, end: int | None = None) -> Span:
        first, last = event.start_mark, event.end_mark
        end = last.index if end is None else end
        return Span(self.source, first.line + 1, first.column + 1, first.index, end, last.line + 1)

    def node(self, depth: int, in_flow: bool = False, is_key: bool = False) -> Node:
        event = self.parser.get_event()
        here = Node(self.span(event))
        if isinstance(event, yaml.AliasEvent):
            return self.alias(event.anchor or "", here, depth)
        if event.tag and event.tag not in _UNQUOTING_TAGS | _PLAIN_DATA_TAGS:
            fix = f"in an expression, write `not` for `!`; for text, {_QUOTE_IT}"
            raise here.error("a value that starts with `!` is a YAML tag", fix)
        if event.anchor:
            self.anchors[event.anchor] = None
        size, deepest, self.deepest = self.size, self.deepest, 0
        self.count(here, 1, depth)
        if isinstance(event, yaml.ScalarEvent):
            node: Node = self.scalar(event, here, in_flow, is_key)
        else:
            node = self.collection(event, depth)
        if event.anchor:
            self.anchors[event.anchor] = node, self.size - size, self.deepest - depth
        self.deepest = max(self.deepest, deepest)
        return node

    def count(self, here: Node, size: int, depth: int) -> None:
        self.size, self.deepest = self.size + size, max(self.deepest, depth)
        if depth > MAX_NESTING:
            raise here.error(f"values may nest at most {MAX_NESTING} deep", "flatten this")
        if self.size > MAX_NODES:
            message = f"a config may hold at most {MAX_NODES:,} values, with aliases written out"
            raise here.error(message, "use ranges, or build long lists in the rules")

    def alias(self, name: str, here: Node, depth: int) -> Node:
        if name not in self.anchors:
            fix = f"mark a value above with `&{name}`; for text, use quotes"
            raise here.error(f"the alias `*{name}` has no anchor", fix)
        anchored = self.anchors[name]
        if anchored is None:
            raise here.error(f"the alias `*{name}` is inside what it refers to", "remove it")
        node, size, height = anchored
        self.count(here, size, depth + height)
        return node

    def scalar(self, event: Any, here: Node, in_flow: bool, is_key: bool) -> Text:
        if re.search("[\ud800-\udfff]", event.value):
            raise here.error("this escape is half of a character", "type the character itself")
        self.size += len(event.value) // 100  # so that aliases can't multiply a long text
        style = event.style or ""
        if event.tag:
            style = "" if event.tag in _UNQUOTING_TAGS else style or "'"
        # Outside brackets, a program starts a value on the line of its key or its dash.
        wrappable = in_flow or not self.starts_line(here)
        node = Text(here.span, event.value, style, self.margin if wrappable else None)
        if style in ("|", ">") or (style == '"' and node.folds):
            self.margin.reach(USUAL_WIDTH)  # PyYAML writes neither, unless it quotes everything
        elif style != '"' and not is_key and " " in node.text and self.margin.column < USUAL_WIDTH:
            gaps = gaps_of(node.text, node.words, self.source.lines)
            self.margin.reach(max((gap.column for gap in gaps if not gap.broken), default=0))
        return node

    def is_indented_list(self, key: Node, value: Node) -> bool:
        """PyYAML puts a list's dashes right under its key, so a person wrote or edited this."""
        if not isinstance(value, Items) or value.span.line <= key.span.line:
            return False
        return self.text[value.span.start] == "-" and value.span.column > key.span.column

    def starts_line(self, node: Node) -> bool:
        return node.span.column - 1 <= self.indents[node.span.line - 1]

    def collection(self, event: Any, depth: int) -> Node:
        children: list[Node] = []
        flow, mapping = bool(event.flow_style), isinstance(event, yaml.MappingStartEvent)
        while not self.parser.check_event(yaml.CollectionEndEvent):
            is_key = mapping and len(children) % 2 == 0
            here = Node(self.span(self.parser.peek_event()))
            if flow and (is_key or not mapping) and not self.starts_line(here):
                self.margin.reach(here.span.column - 2)
            children.append(self.node(depth + 1, flow, is_key))
            if mapping and not is_key and not flow and self.is_indented_list(*children[-2:]):
                self.margin.reach(USUAL_WIDTH)
        end = self.parser.get_event().end_mark.index
        span = self.span(event, end if flow else children[-1].span.end)
        if mapping:
            return Pairs(span, self.pairs(children, flow))
        if flow:
            self.check_commas(children)
        return Items(span, tuple(children))

    def pairs(self, children: list[Node], flow: bool) -> tuple[tuple[Text, Node], ...]:
        found: dict[object, tuple[Text, Node]] = {}
        own: dict[object, Text] = {}
        for key, value in zip(children[::2], children[1::2], strict=True):
            if not isinstance(key, Text) or key.empty:
                self.problems.add(key, "a key must be a word or a number", "put it in quotes")
            elif (first := own.setdefault(_identity(key), key)) is not key:
                fix = f"keep this one or the one on line {first.span.line}"
                self.problems.add(key, f"the key {key} appears twice", fix)
            elif flow and value.empty and self.text[value.span.start - 1] != ":":
                self.problems.add(key, f"{key} has no value", _lone_key_fix(key.text))
            elif key.plain and key.text == "<<":
                for pair in self.merged(value):
                    found.setdefault(_identity(pair[0]), pair)
            else:
                found[_identity(key)] = key, value
        return tuple(found.values())

    def merged(self, value: Node) -> list[tuple[Text, Node]]:
        pairs: list[tuple[Text, Node]] = []
        for part in value.items if isinstance(value, Items) else [value]:
            if isinstance(part, Pairs):
                pairs += part.pairs
            else:
                self.problems.add(part, f"`<<` can't merge {part}", "write `<<: *anchor`")
        return pairs

    def check_commas(self, items: Sequence[Node]) -> None:
        """Refuse `[1,000]` and `[0,5, 1,5]`, which YAML would split in silence."""
        runs = [list(items[:1])]
        for left, right in pairwise(items):
            around = self.text[left.span.end - 1 : right.span.start + 1]
            if right.span.start == left.span.end + 1 and re.fullmatch(r"\d,\d", around):
                runs[-1].append(right)
            else:
                runs.append([right])
        for run in (run for run in runs if len(run) > 1):
            typed = self.text[run[0].span.start : run[-1].span.end]
            if _ONE_NUMBER.search(typed) or (len(runs) > 1 and _ONE_IF_SPACED.fullmatch(typed)):
                message = f"`{typed[:40]}` could be one number or several"
                self.problems.add(run[0], message, COMMA_FIX)


def _identity(key: Text) -> object:
    """What makes two keys the same. `1` and `"1"` differ; `a` and `"a"` don't."""
    return key.text, key.plain and not key.text[:1].isalpha()


def _lone_key_fix(key: str) -> str:
    if ":" in key:
        return "put a space after the colon"
    if key[:1].isdigit() and ")" not in key:
        return "write numbers as 1000 or 0.5, with no comma, and a list in `[ ]`"
    return "write `key: value`; a list goes in `[ ]`, and a value that holds a comma in quotes"
