"""Loads a config: reads each section, gathers every problem, and expands the cells."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any

from sweep.config.advice import (
    misspelt_words,
    mistyped_tests,
    named_values,
    rolled_numbers,
    slips,
    unheeded,
)
from sweep.config.code import (
    python_expression,
    read_condition,
    read_expression,
)
from sweep.config.config import Config, Overrides, Stored, Targets
from sweep.config.mappings import DICT, as_yaml
from sweep.config.overrides import Overridden
from sweep.config.sections.named_sheets import named_sheets
from sweep.config.sections.players import with_players
from sweep.config.sections.record_entries import figure_columns, read_precision, read_records
from sweep.config.sections.rules import not_at_hand, read_rules, unread_rules
from sweep.config.sections.scripts import at_home, parameters, read_script, read_trial
from sweep.config.sections.targets import check_bands, read_targets
from sweep.config.shapes import ConfigShape, LimitsShape, ModelShape, read_shape
from sweep.config.space.baselines import read_baseline
from sweep.config.space.dials import UNREAD, DialReader, quoted_ranges
from sweep.config.space.expand import Space, expand
from sweep.config.space.order import in_order_of_use
from sweep.config.sparse.cell_source import GridSearch, read_budget, searched_cells
from sweep.config.tables.section import read_tables
from sweep.config.tables.spelling import misspelt
from sweep.config.tables.table import Table
from sweep.config.tables.unread import named_columns, narrowed
from sweep.config.written import Written
from sweep.config.yaml.compose import compose
from sweep.config.yaml.files import path_beside, read_text, tidy
from sweep.config.yaml.nodes import Items, Node, Pairs, Problems, Source, Text
from sweep.config.yaml.values import Values, check_name, named
from sweep.errors import ConfigError, Problem
from sweep.model.cells import Cells
from sweep.model.kinds import Figure
from sweep.model.models import Limits, Model, RulesModel, Script, ScriptModel
from sweep.model.pairs import Baselines
from sweep.model.records import Record, recorded_names
from sweep.rules.analysis.decisions import decisions
from sweep.rules.parse import Expression, Rules

MAX_NAME_BYTES = 150

_NO_OVERRIDES = Overrides()
_NOTHING_STORED = Stored()
_WINDOWS_DEVICES = re.compile(r"(con|prn|aux|nul|(com|lpt)[0-9¹²³]) *(\..*)?", re.IGNORECASE)


def load_config(path: str | os.PathLike[str], overrides: Overrides = _NO_OVERRIDES) -> Config:
    """The config in a file. Raises ConfigError with all that is wrong with it."""
    path = Path(path)
    return _Reader(read_text(path), str(path), overrides, path.parent).config()


def load_mapping(config: Mapping[Any, Any], overrides: Overrides = _NO_OVERRIDES) -> Config:
    """The config in a dict. The files that it names are found from the working folder."""
    return _Reader(as_yaml(config), DICT, overrides, Path()).config()


def config_name(path: Path) -> str:
    """The name of a config's table. Its other faults don't matter."""
    text = read_text(path)
    with suppress(ConfigError):
        root = compose(text, Source(str(path), tuple(text.split("\n"))), Problems())
        name = root.get("name") if isinstance(root, Pairs) else None
        if isinstance(name, Text) and not name_fault(name.text):
            return name.text
    return path.stem


def read_sources(path: Path) -> tuple[Mapping[str, Table], Model]:
    """A config's tables and its model's code, which is not checked. Raises ConfigError."""
    reader = _Reader(read_text(path), str(path), _NO_OVERRIDES, path.parent, unread=True)
    model = reader.model(reader.model_shape())
    reader.problems.check()
    return reader.tables, model


def parse_config(
    text: str, file: str, overrides: Overrides = _NO_OVERRIDES, stored: Stored = _NOTHING_STORED
) -> Config:
    """The config in some text. The files that it names come from `stored`, never from the disk."""
    return _Reader(tidy(text), file, overrides, stored, stored.unread).config()


def load_targets(
    path: str | os.PathLike[str], original: str = "{}", rows: Mapping[str, str] | None = None
) -> tuple[Targets, Mapping[str, Any]]:
    """A config's targets, and the constants that were edited since it read as `original`.

    Tables count as constants, and `rows` has the text of theirs at that time.
    Its model's code is not read, nor its cells expanded.
    """
    reader = _Reader(
        read_text(Path(path)), str(path), _NO_OVERRIDES, Path(path).parent, unread=True
    )
    constants = reader.space().constants
    targets = None
    with reader.problems.caught():
        targets = reader.targets(reader.columns(reader.records(reader.model_shape(), None)))
    reader.problems.check()
    if targets is None:
        fix = "add some: `targets: {want: {turns_mean: {max: 20}}}`"
        raise ConfigError(Problem(f"{path} has no `targets`", fix=fix))
    then = _Reader(original, str(path), _NO_OVERRIDES, Stored(tables=rows or {}))
    before, written = then.space().constants, Written(reader.root, {})
    edited = {k: v for k, v in constants.items() if k not in before or before[k] != v}
    for name in reader.tables.keys() & then.tables.keys():  # a result holds only some columns
        now, old = reader.tables[name], then.tables[name]
        seen = {*old.columns, *named_columns(now, written)}
        if narrowed(now.rows, seen) == narrowed(old.rows, seen) and now.key == old.key:
            edited.pop(name, None)
    return targets, edited


def name_fault(name: str) -> str:
    """Why this can't name a file on every system, or "" if it can."""
    if found := re.search(r'[/\\:*?"<>|\x00-\x1f\x7f-\x9f\ud800-\udfff]', name):
        return f"it holds `{found[0]}`"
    if not name or name != name.strip(". "):
        return "it is empty, or starts or ends with a dot or a space"
    if _WINDOWS_DEVICES.fullmatch(name):
        return "Windows keeps it for a device"
    return "it is too long" if len(name.encode()) > MAX_NAME_BYTES else ""


class _Reader:
    """One pass over a config. A section with a fault is left out, and the others still read."""

    def __init__(
        self,
        text: str,
        file: str,
        overrides: Overrides,
        beside: Path | Stored,
        unread: bool = False,
    ) -> None:
        """`beside` is the config's folder, or what a result has stored of the files there.

        With `unread`, the model's code and each `when` stay text.
        """
        self.text, self.file, self.beside, self.unread = text, file, beside, unread
        self.problems = problems = Problems()
        root = None
        with problems.caught():
            root = compose(text, Source(file, tuple(text.split("\n"))), problems)
        if root is not None and not isinstance(root, Pairs):
            message = "the config is empty" if root.empty else "this is not a config"
            problems.add(root, message, "it needs a `model:`; `sweep new` writes one to start from")
        if not isinstance(root, Pairs):
            raise problems.error()
        self.table_entries, self.early_warnings = named(root.get("tables"), problems), Problems()
        source = beside if isinstance(beside, Path) else beside.tables
        tables = read_tables(self.table_entries, source, problems, self.early_warnings)
        self.overridden = Overridden(root, tables, overrides, problems)
        self.root, self.tables = self.overridden.root, self.overridden.tables
        self.top = read_shape(ConfigShape, self.root, problems)
        self.constants = named(self.top.constants, problems)
        self.dials = named(self.top.dials, problems)
        self.derived = named(self.top.derived, problems)
        if "tables" not in (key.text for key, _ in root.pairs):  # it may be misspelt
            self.table_entries = named(self.top.tables, problems)
        self.inputs = [*self.table_entries, *self.constants, *self.dials, *self.derived]
        self.options: Mapping[str, list[str]] = {}
        self.reads: set[str] = set()
        self.rules: Rules | None = None
        self.aliases: Mapping[str, str] = {}
        self.script: Script | None = None
        self.expandable = not problems  # after an error, expanding would only add false ones

    def config(self) -> Config:
        top, problems = self.top, self.problems
        space, limits = self.space(), self.limits()
        model, columns, targets = None, None, None
        with problems.caught():
            shape = self.model_shape()
            with problems.caught():
                model = self.model(shape)
                model = self.with_players(model, shape)
            variables = {*self.rules.assigned, *self.inputs} if self.rules else None
            records = self.records(shape, variables)
            columns = self.columns(records, bool(model and model.face_down))
            model = model and replace(model, records=tuple(records or ()))
        precision = {} if columns is None else read_precision(top.precision, columns, problems)
        with problems.caught():
            targets = self.targets(columns)
        name = self.name()
        cells: Cells | None = None
        baselines, search = None, None
        pruned: tuple[tuple[str, int], ...] = ()
        with problems.caught():
            budget = read_budget(top.search, problems)
            if self.expandable:
                if budget:
                    cells, baselines, search = self.search(space, budget, limits)
                else:
                    cells, pruned = expand(space, limits.cells)
                    known = {name: column.shown for name, column in cells.dials.items()}
                    if baseline := read_baseline(top.baseline, space, known, problems):
                        cells, baselines = baseline.of(cells, whole_grid=True)
                if targets:
                    check_bands(targets, cells, problems)
        if model and self.tables and isinstance(self.beside, Path) and not problems:
            problems.found += misspelt(self.tables, Written(self.root, model.sources))
        # A stored config may have lost its dice text to a flag.
        if self.rules and cells and isinstance(self.beside, Path):
            problems.found += rolled_numbers(self.rules, cells, self.text)
        problems.check()
        assert model is not None and cells is not None
        return Config(
            name=name,
            description=top.description,
            file=self.file,
            written=self.text,
            resolved=self.overridden.text(self.text),
            model=model,
            cells=cells,
            pruned=pruned,
            baselines=baselines,
            trials=top.trials,
            seed=top.seed,
            method=top.method,
            precision=precision,
            limits=limits,
            targets=targets,
            search=search,
            warnings=()
            if self.unread
            else (*self.warnings(space, cells, model), *self.file_warnings()),
            tables=self.tables,
            files=self.files(model),
        )

    def search(
        self, space: Space, budget: int, limits: Limits
    ) -> tuple[Cells, Baselines | None, GridSearch]:
        top, stored = self.top, self.beside.search if isinstance(self.beside, Stored) else None
        if top.search and budget > limits.cells:
            message = f"a search of {budget:,} cells is over the limit of {limits.cells:,}"
            raise top.search.error(message, "ask for fewer, or raise `limits.cells`")
        steered = top.targets is not None and not top.targets.null
        return searched_cells(space, budget, top.seed, steered, top.baseline, stored, self.problems)

    def files(self, model: Model) -> tuple[Path, ...]:
        if not isinstance(folder := self.beside, Path):
            return ()
        home = Path(self.script.folder) if self.script and self.script.folder else folder
        code = (home / file for file in model.sources)
        sheets = (path_beside(folder, table.file) for table in self.tables.values())
        return tuple(dict.fromkeys(path.absolute() for path in (Path(self.file), *code, *sheets)))

    def name(self) -> str:
        node = self.top.name
        if node is None:
            return PurePath(self.file).stem
        name = node.text if isinstance(node, Text) else ""
        if fault := name_fault(name):
            fix = "use letters, digits and `_`; to write the table elsewhere, use `--out FILE`"
            self.problems.add(node, f"this can't name a table in results/: {fault}", fix)
        return name

    def limits(self) -> Limits:
        if self.top.limits and not self.top.limits.null:
            with self.problems.caught():
                return Limits(**dict(read_shape(LimitsShape, self.top.limits, self.problems)))
        return Limits()

    def space(self) -> Space:
        problems, before = self.problems, len(self.problems)
        values = Values(set(self.inputs), problems)
        constants: dict[str, Any] = dict.fromkeys(self.table_entries, UNREAD)
        constants |= {name: table.value for name, table in self.tables.items()}
        constants |= {name: values.constant(node) for name, (_, node) in self.constants.items()}
        reader = DialReader(constants, self.dials, values, problems)
        dials = reader.read_all()
        self.reads.update(*(dial.form.reads for dial in dials))
        self.options, self.inputs = reader.options, [*reader.names, *self.derived]
        derived, require = {}, []
        for name, (_, node) in self.derived.items():
            with problems.caught():
                derived[name] = self.expression(node, may_be_text=True)
        uses = {name: expression.reads for name, expression in derived.items()}
        order = in_order_of_use(uses, lambda name: self.derived[name][1], problems)
        for node in _require_items(self.top.require, problems):
            with problems.caught():
                require.append(self.expression(node))
        self.check_names()
        self.expandable &= len(problems) == before
        return Space(constants, dials, {name: derived[name] for name in order}, require)

    def expression(self, node: Node, may_be_text: bool = False) -> Expression:
        expression = read_expression(node, self.inputs, self.options, may_be_text)
        self.reads |= expression.reads
        return expression

    def check_names(self) -> None:
        owners = {f"{name}_name": f"the name of `{name}`'s option" for name in self.options}
        sections = {"a table": self.table_entries, "a constant": self.constants}
        sections |= {"a dial": self.dials, "derived": self.derived}
        for what, section in sections.items():
            for name, (key, _) in section.items():
                check_name(key, self.problems)
                if name in owners:
                    self.problems.add(key, f"{key} is already {owners[name]}", "rename one")
                owners[name] = f"{what}, on line {key.span.line}"

    def model_shape(self) -> ModelShape:
        if self.top.model is None:
            raise self.root.error("the config has no `model`", "add one, with `rules` and `record`")
        return read_shape(ModelShape, self.top.model, self.problems)

    def model(self, shape: ModelShape) -> Model:
        """The model, as yet with no records."""
        if shape.rules and not shape.python:
            if self.unread:
                return unread_rules(shape.rules, shape, self.beside)
            solved = self.top.method == "exact"
            model, self.aliases = read_rules(
                shape.rules, shape, self.beside, self.inputs, self.options, solved
            )
            self.rules, self.reads = model.rules, self.reads | model.rules.reads
            return model
        if shape.rules or not shape.python:
            message = "a model takes `rules` or `python`, and only one of them"
            raise (shape.python or self.top.model or self.root).error(message, "give it one")
        if self.top.method == "exact":
            node = self.root.get("method") or shape.python
            fix = "use `sample`, or write the game in `rules`"
            self.problems.add(node, "a Python model can be sampled, but not solved exactly", fix)
        beside, trial = self.beside, "" if self.unread else read_trial(shape.trial)
        script = (
            read_script(shape.python, beside, trial) if isinstance(beside, Path) else beside.script
        )
        if script is None:
            raise not_at_hand(shape.python)
        script = replace(
            script if isinstance(beside, Path) else at_home(script, shape.python), trial=trial
        )
        if script.function and shape.trial:
            fix = f"write `python: {script.file}`, and call {script.function}() under `trial`"
            self.problems.add(shape.trial, "a function is the trial, so it takes no `trial`", fix)
        for section in (self.table_entries, self.constants, self.dials, self.derived):
            if script.function and "rng" in section:
                self.problems.add(section["rng"][0], "`rng` is a Python model's dice", "rename it")
        if not self.unread:
            self.reads |= parameters(script, shape.python, self.inputs, self.problems)
        self.script = script
        return ScriptModel((), script)

    def with_players(self, model: Model, shape: ModelShape) -> Model:
        if isinstance(model, RulesModel) and decisions(model.rules.analysis):
            old = isinstance(self.beside, Stored) and self.beside.before_face_up
            return with_players(model, shape, self.condition, self.problems, old)
        if shape.aim:
            message = "`aim` is what `choose` plays for, and nothing chooses"
            fix = "remove it, or let a seat decide in the rules: `move = choose(moves)`"
            self.early_warnings.add(shape.aim, message, fix)
        return model

    def condition(self, node: Node) -> Expression:
        """An expression that is read when a trial has ended."""
        if self.script and not self.script.function and isinstance(node, Text) and not node.empty:
            expression = python_expression(node)
        else:
            expression = read_condition(node, self.rules, self.inputs, self.options, self.aliases)
        self.reads |= expression.reads
        return expression

    def records(self, shape: ModelShape, variables: set[str] | None) -> dict[Record, Text] | None:
        """The records, or None if any could not be read."""
        if shape.record is None:
            fix = "under `model:`, add what to measure: `record: {turns: number}`"
            raise (self.top.model or self.root).error("the model has no `record`", fix)
        records = read_records(
            shape.record, variables, None if self.unread else self.condition, self.problems
        )
        self.reads |= recorded_names(records)
        if isinstance(self.top.baseline, Pairs) and self.top.baseline.pairs:
            records = {replace(record, compared=True): key for record, key in records.items()}
        whole = isinstance(shape.record, Pairs) and len(records) == len(shape.record.pairs)
        return records if whole else None

    def columns(
        self, records: dict[Record, Text] | None, face_down: bool = False
    ) -> dict[str, Figure] | None:
        keys = {name: key for name, (key, _) in (self.dials | self.derived).items()}
        columns = figure_columns(records or {}, keys, self.problems, face_down)
        return columns if records else None

    def targets(self, columns: dict[str, Figure] | None) -> Targets | None:
        node = self.top.targets
        if node is None or node.null:
            return None
        wanted = columns and {name: f for name, f in columns.items() if f.form != "list"}
        return read_targets(node, wanted, self.dials, self.inputs, self.options, self.problems)

    def warnings(self, space: Space, cells: Cells, model: Model) -> tuple[Problem, ...]:
        keys = {name: key for name, (key, _) in (self.dials | self.constants).items()}
        found = unheeded(keys, cells, self.reads, model) + named_values(self.dials, cells)
        found += quoted_ranges(space.dials)
        # `--set` drops values on purpose, so a test against a dropped one is no misspelling.
        words = {
            dial.name if dial.options is None else f"{dial.name}_name": dial.words
            for dial in space.dials
            if dial.form.node.span.source.file == self.file
        }
        codes: list[Rules | Expression] = [self.rules] if self.rules else []
        for code in (*codes, *space.derived.values(), *space.require):
            found += [*misspelt_words(code, words), *mistyped_tests(code, cells), *slips(code)]
        return (*self.early_warnings.found, *self.overridden.warnings.found, *found)

    def file_warnings(self) -> list[Problem]:
        """Warnings about the files beside a config that was read from the disk."""
        # A Python model may well open a sheet that a constant names.
        if not isinstance(folder := self.beside, Path) or self.script:
            return []
        values = (node for _, node in self.constants.values())
        return list(dict.fromkeys(named_sheets(values, folder)))


def _require_items(node: Node | None, problems: Problems) -> tuple[Node, ...]:
    if node is None or node.null:
        return ()
    if isinstance(node, Items):
        return node.items
    if isinstance(node, Text) and node.plain and node.typed_lines[0].lstrip().startswith("-"):
        problems.add(node, "this `-` would be a minus sign", "for a list, put a space after it")
        return ()
    return (node,)
