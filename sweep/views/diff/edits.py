"""What differs between two configs and their sheets, in the designer's own words."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from sweep.config.config import Config
from sweep.config.shapes import ConfigShape, read_shape
from sweep.config.tables.table import Row, Table, rows_from_text
from sweep.config.yaml.compose import compose
from sweep.config.yaml.nodes import Items, Node, Pairs, Problems, Source, Text
from sweep.model.models import UnreadModel
from sweep.views.digits import label
from sweep.views.results import Results

ARROW = "→"
# A longer value is compared item by item, and cut short.
MAX_VALUE = 60
MAX_LINES = 20  # for each sheet, each file of code, and the rest of the config

_ABSENT = object()
_HEADINGS = {"constants": "", "model": "", "dials": "dial ", "derived": "", "tables": "table "}


class Edit(NamedTuple):
    """`part` names the sheet or the code that was edited. It is empty for a setting."""

    part: str
    text: str


@dataclass(frozen=True)
class Inputs:
    """All that a designer gives a run."""

    settings: dict[str, Any]
    tables: Mapping[str, Table]
    code: Mapping[str, str]

    @classmethod
    def as_run(cls, config: Config) -> "Inputs":
        return cls(_settings(config.resolved, config), config.tables, _code(config))

    @classmethod
    def as_written(cls, results: Results) -> "Inputs":
        """As the files had them, before any flag."""
        config, metadata = results.config, results.metadata or {}
        tables = dict(config.tables)
        for name, text in metadata.get("tables_written", {}).items():
            with suppress(KeyError, ValueError):  # damage here costs no figure
                kept = set(tables[name].columns)
                rows = [{c: row[c] for c in row if c in kept} for row in rows_from_text(text)]
                tables[name] = replace(tables[name], rows=rows)
        text = metadata.get("config_written", config.written)
        return cls(_settings(text, config), tables, _code(config))

    def edits_to(self, new: "Inputs") -> list[Edit]:
        found = [
            Edit(f"{name} ({table.file})", text)
            for name, table in new.tables.items()
            if name in self.tables
            for text in _table_edits(self.tables[name], table)
        ]
        for name in {**self.code, **new.code}:
            texts = _code_edits(self.code.get(name, ""), new.code.get(name, ""))
            found += [Edit(name, text) for text in texts]
        return found + [Edit("", text) for text in _setting_edits(self.settings, new.settings)]


def edits(old: Results, new: Results) -> list[Edit]:
    """What differs between two runs, then any edit of the files that a flag kept from them."""
    run = Inputs.as_run(old.config).edits_to(Inputs.as_run(new.config))
    hidden = Counter(file_edits(old, new)) - Counter(run)
    return run + [Edit(part, f"{text} (in the file, under a flag)") for part, text in hidden]


def file_edits(old: Results, new: Results) -> list[Edit]:
    return Inputs.as_written(old).edits_to(Inputs.as_written(new))


def flag_edits(results: Results) -> list[Edit]:
    """What a run's flags changed."""
    return Inputs.as_written(results).edits_to(Inputs.as_run(results.config))


def listed(found: list[Edit], most: int = MAX_LINES) -> list[str]:
    """A line for each edit, up to `most` for each part. A part's are indented under its name."""
    lines = []
    for part in dict.fromkeys(edit.part for edit in found):
        texts = [edit.text for edit in found if edit.part == part]
        if (more := len(texts) - most) > 1:
            texts[most:] = [f"and {more:,} more"]
        lines += [label(part), *(f"  {text}" for text in texts)] if part else texts
    return lines


def _table_edits(old: Table, new: Table) -> Iterator[str]:
    columns = [name for name in new.columns if name in old.columns]
    yield from (f"new column {label(name)}" for name in new.columns if name not in columns)
    yield from (f"no more column {label(name)}" for name in old.columns if name not in columns)
    key = next((name for name in [new.key, *columns] if _names_rows(name, old, new)), None)
    was, now = _by_name(old, new, key, columns)
    for name, row in now.items():
        if name not in was:
            values = (
                f"{label(c)} {shown(v)}" for c, v in row.items() if c != key and v is not None
            )
            yield f"{label(name)}: added, with {_cut(', '.join(values), 2 * MAX_VALUE)}"
            continue
        cells = (_edits(label(c), was[name].get(c), row.get(c), " ") for c in columns)
        if changed := [edit for cell in cells for edit in cell]:
            yield f"{label(name)}: {', '.join(changed)}"
    yield from (f"{label(name)}: removed" for name in was if name not in now)
    if [name for name in was if name in now] != [name for name in now if name in was]:
        yield "the rows are in another order, which can deal other games"


def _names_rows(column: str | None, old: Table, new: Table) -> bool:
    """Whether it is the key, or else holds a different text in each row."""
    if column is None or column == old.key == new.key:
        return column is not None
    sides = ([row.get(column) for row in table.rows] for table in (old, new))
    return all(set(map(type, side)) == {str} and len(set(side)) == len(side) for side in sides)


def _by_name(
    old: Table, new: Table, key: str | None, columns: list[str]
) -> tuple[dict[Any, Row], dict[Any, Row]]:
    """Each side's rows. With no key they are lined up, and go by their numbers."""
    if key is not None:
        return {row[key]: row for row in old.rows}, {row[key]: row for row in new.rows}
    was, now = ([repr([row.get(name) for name in columns]) for row in t.rows] for t in (old, new))
    names = [f"old entry {at + 1}" for at in range(len(old.rows))]
    for _, start, stop, first, last in SequenceMatcher(None, was, now).get_opcodes():
        for at, other in zip(range(start, stop), range(first, last), strict=False):
            names[at] = f"entry {other + 1}"
    numbered = {f"entry {at + 1}": row for at, row in enumerate(new.rows)}
    return dict(zip(names, old.rows, strict=True)), numbered


def _code(config: Config) -> Mapping[str, str]:
    model = config.model
    return (
        {"rules": model.text, **model.modules} if isinstance(model, UnreadModel) else model.sources
    )


def _code_edits(old: str, new: str) -> Iterator[str]:
    was, now = ([line.rstrip() for line in t.split("\n") if line.strip()] for t in (old, new))
    for kind, start, stop, first, last in SequenceMatcher(None, was, now, False).get_opcodes():
        if kind != "equal":
            yield from (f"- {label(line)}" for line in was[start:stop])
            yield from (f"+ {label(line)}" for line in now[first:last])


def _settings(text: str, config: Config) -> dict[str, Any]:
    """A config as it was typed, less its code, and with its defaults."""
    root = compose(text, Source(config.file, tuple(text.split("\n"))), Problems())
    found, top = _plain(root), read_shape(ConfigShape, root, Problems())
    found["model"].pop("rules", None)
    own = {"trials": f"{top.trials:,}", "seed": top.seed, "method": top.method}
    found = {name: value for name, value in found.items() if name not in (*own, "description")}
    return {**found, "baseline": dict(config.cells.baseline), **own}


def _plain(node: Node) -> Any:
    if isinstance(node, Pairs):
        return {key.text: _plain(value) for key, value in node.pairs}
    if isinstance(node, Items):
        return list(map(_plain, node.items))
    assert isinstance(node, Text)
    return None if node.null else node.text.strip()


def _setting_edits(old: dict[str, Any], new: dict[str, Any]) -> Iterator[str]:
    for section in new | old:
        was, now = old.get(section), new.get(section)
        if isinstance(was or now, dict) and isinstance(now or was, dict):
            was, now, heading = was or {}, now or {}, _HEADINGS.get(section, f"{section}.")
            for name in now | was:
                pair = was.get(name, _ABSENT), now.get(name, _ABSENT)
                yield from _edits(heading + label(name), *pair)
        else:
            yield from _edits(section, old.get(section, _ABSENT), new.get(section, _ABSENT))


def _edits(name: str, old: Any, new: Any, colon: str = ": ") -> Iterator[str]:
    if repr(old) == repr(new):  # to the rules, 1 is not true
        return
    is_long = max(len(repr(old)), len(repr(new))) > MAX_VALUE
    if old is _ABSENT or new is _ABSENT:
        yield name + colon + (f"added, as {shown(new)}" if old is _ABSENT else "removed")
    elif isinstance(old, dict) and isinstance(new, dict) and old != new:
        for key in new | old:
            pair = old.get(key, _ABSENT), new.get(key, _ABSENT)
            yield from _edits(f"{name}.{label(key)}", *pair, colon)
    elif isinstance(old, list) and isinstance(new, list) and is_long:
        yield from _list_edits(name, old, new, colon)
    else:
        yield f"{name}{colon}{shown(old)} {ARROW} {shown(new)}"


def _list_edits(name: str, old: list[Any], new: list[Any], colon: str) -> Iterator[str]:
    if len(old) == len(new):
        for at, pair in enumerate(zip(old, new, strict=True)):
            yield from _edits(f"{name}[{at}]", *pair, colon)
        return
    was, now = Counter(map(_written, old)), Counter(map(_written, new))
    for verb, items in (("gains", now - was), ("loses", was - now)):
        if items:
            yield f"{name} {verb} {_cut(', '.join(items.elements()), MAX_VALUE)}"


def _written(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{label(k)}: {_written(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_written, value))}]"
    return "(empty)" if value in (None, "") else label(value)


def shown(value: Any) -> str:
    """A value as a config might have it, cut short if it is long."""
    return _cut(_written(value), MAX_VALUE)


def _cut(text: str, width: int) -> str:
    return text if len(text) <= width else f"{text[: width - 3]}..."
