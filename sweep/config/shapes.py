"""The keys that a config may hold, as pydantic models. They also give the JSON Schema.

Each model validates one level. A deeper level stays a node, to be read in its turn, so that a
fault in one place hides none in another.
"""

from collections.abc import Callable
from difflib import get_close_matches
from typing import Annotated, Any, Literal, TypeVar, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainValidator, ValidationError
from pydantic.json_schema import GenerateJsonSchema

from sweep.config.yaml.nodes import Node, Pairs, Problems, Text
from sweep.config.yaml.scalars import INT64, count, real
from sweep.errors import ConfigError, did_you_mean
from sweep.model.kinds import KINDS
from sweep.model.models import Limits, Method

MAX_TRIALS = 10**15
MAX_CELLS = 10**9
MAX_SIZE = 1_000


def _node(schema_type: Any) -> PlainValidator:
    """Passes the node on unread. `schema_type` is what the JSON Schema shows for it."""
    return PlainValidator(lambda node: node, json_schema_input_type=schema_type)


def _read(reader: Callable[[Node], Any], schema_type: Any) -> BeforeValidator:
    def validate(node: Node) -> Any:
        try:
            return reader(node)
        except ConfigError as error:
            raise ValueError(*error.problems) from None

    return BeforeValidator(validate, json_schema_input_type=schema_type)


def _text(node: Node) -> str:
    if not isinstance(node, Text):
        fix = "write it with no brackets, or if they are part of the text, put it in quotes"
        raise node.error(f"text is needed here, not {node}", fix)
    return node.text.strip()


_COUNT = _read(count, float | str)
_Formula = Annotated[Node, _node(float | str)]
_Scalar = bool | float | str
_Kind: Any = Literal[tuple(KINDS)] | list[_Scalar | None] | str


class Shape(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)


def _field(description: str, default: Any = None) -> Any:
    return Field(default, description=description)


class RangeShape(Shape):
    """Evenly spaced values, both ends included."""

    first: _Formula = Field(alias="from", description="The first value.")
    to: _Formula = Field(description="The last value.")
    step: _Formula | None = _field("The gap between values: 1 unless given.")


class ByShape(Shape):
    """Values that depend on an earlier dial."""

    by: Annotated[Node, _node(str)] = Field(description="The earlier dial.")
    values: Annotated[Node, _node(dict[str, Any])] = Field(
        description="This dial's values, for each value of the earlier one."
    )


class OptionsShape(Shape):
    """Named alternatives: boards, bags, sets of paired numbers."""

    options: Annotated[Node, _node(dict[str, Any])] = Field(description="Name: any value.")


class BaselineShape(Shape):
    """A baseline's value that need not be among the dial's, as after `--set`."""

    value: Annotated[Node, _node(_Scalar)] = Field(description="The value, or the option's name.")
    option: Annotated[Node, _node(Any)] | None = _field("What that option holds.")


class EachShape(Shape):
    """A value for each row, key or item."""

    each: Annotated[Node, _node(str)] = Field(
        description="A table that has a `key`, or a constant that is a mapping or a list."
    )


_Names = Annotated[Node, _node(list[str] | str | None)]


class TableShape(Shape):
    """Rows from a file."""

    file: Annotated[Node, _node(str)] = Field(
        description="A .csv, .tsv, .xlsx, .ods, .json or .yaml file, relative to the config."
    )
    sheet: Annotated[Node, _node(str | float | list[str | float] | None)] | None = _field(
        "A workbook's sheet, or several that make one table."
    )
    key: Annotated[Node, _node(str | None)] | None = _field(
        "The column that names each row. With it, the table is a dict, and not a list."
    )
    blank: Annotated[Node, _node(_Scalar | None)] | None = _field("What an empty cell holds.")
    text: _Names | None = _field("Columns to keep as text.")
    only: Annotated[Node, _node(str | bool | None)] | None = _field(
        "The rows to keep: an expression over the columns."
    )
    headings: Annotated[Node, _node(int | list[str] | None)] | None = _field(
        "The number of the row that has them, or the names for a sheet that has none."
    )
    encoding: Annotated[Node, _node(str | None)] | None = _field(
        "A text file's encoding, if it is guessed wrongly."
    )


class RecordShape(Shape):
    """What to measure in one variable."""

    kind: Annotated[Node, _node(_Kind)] = Field(description="number, flag, or a list of labels.")
    value: Annotated[Node, _node(str)] | None = _field(
        "An expression without chance, to measure in place of the variable."
    )
    when: Annotated[Node, _node(str)] | None = _field(
        "Count only trials where this expression is true."
    )
    size: Annotated[int, Field(ge=1, le=MAX_SIZE), _COUNT] | None = _field(
        "The variable is a list of at most this many entries."
    )
    per: Annotated[Node, _node(str)] | None = _field(
        "The variable is a dict or a list. This names its keys: card, turn, seat."
    )


class ModelShape(Shape):
    """One trial of the game, and what to measure in it."""

    model_config = ConfigDict(json_schema_extra={"required": ["record"]})

    rules: Annotated[Node, _node(str)] | None = _field(
        "One trial, in the rules language; or FILE.py, beside the config, that holds it."
    )
    python: Annotated[Node, _node(str)] | None = _field(
        "FILE.py or FILE.py:FUNCTION, beside the config, which Python runs."
    )
    trial: Annotated[Node, _node(str)] | None = _field(
        'Statements that run after the file, whose `__name__` is then not "__main__".'
    )
    aim: Annotated[Node, _node(str | list[str] | dict[Literal["versus", "team"], str])] | None = (
        _field("What seat 0 wants high; {versus: X} for two rivals; {team: X}; or a list, by seat.")
    )
    face_up: Annotated[Node, _node(bool)] | None = _field(
        "Needed with `choose`: whether a seat sees every variable, or only what is revealed."
    )
    record: Annotated[Node, _node(dict[str, _Kind | RecordShape])] | None = _field(
        "Variable: number, flag, or a list of labels."
    )


class LimitsShape(Shape):
    """Caps that stop a runaway."""

    steps: Annotated[int, Field(ge=1, le=MAX_TRIALS), _COUNT] = _field(
        "Loop passes and calls in one trial.", Limits.steps
    )
    states: Annotated[int, Field(ge=1, le=MAX_TRIALS), _COUNT] = _field(
        "States in one exact cell.", Limits.states
    )
    cells: Annotated[int, Field(ge=1, le=MAX_CELLS), _COUNT] = _field(
        "Cells in the sweep, pruned candidates included.", Limits.cells
    )


class WantShape(Shape):
    """The band that a column should lie in."""

    min: _Formula | None = _field("A number, or an expression over dials and constants.")
    max: _Formula | None = _field("A number, or an expression over dials and constants.")
    weight: Annotated[float, Field(gt=0), _read(real, float | str)] = _field(
        "How much a miss counts.", 1.0
    )


_Band = WantShape | str


class TargetsShape(Shape):
    """What the designer wants."""

    want: Annotated[Node, _node(dict[str, _Band])] | None = _field(
        "Column: its band, such as 10..14; or for one column, highest or lowest."
    )
    levels: Annotated[Node, _node(dict[str, dict[str, _Band]] | None)] | None = _field(
        "Name: the bands of that level. A setting must serve every level."
    )
    across: _Names | None = _field("A setting must work for every value of these dials.")
    adjust: Annotated[Node, _node(list[str] | str | dict[str, list[str] | str] | None)] | None = (
        _field("Dials that may differ by level and `across` value; or dial: what it may follow.")
    )


class SearchShape(Shape):
    """Play only some of the grid."""

    cells: Annotated[int, Field(ge=1, le=MAX_CELLS), _COUNT] = Field(
        description="The most cells to play."
    )


_Part = _Scalar | RangeShape | EachShape
_Dial = _Part | list[_Part] | ByShape | OptionsShape


class ConfigShape(Shape):
    """A parameter sweep over a tabletop game."""

    model_config = ConfigDict(title="sweep config", json_schema_extra={"required": ["model"]})

    name: Annotated[Node, _node(str | float)] | None = _field("Names results/NAME.parquet.")
    description: Annotated[str, _read(_text, _Scalar | None)] = _field("Shown in reports.", "")
    model: Annotated[Node, _node(ModelShape)] | None = _field("The game.")
    tables: Annotated[Node, _node(dict[str, str | TableShape] | None)] | None = _field(
        "Name: a spreadsheet, whose rows the model sees as a constant."
    )
    constants: Annotated[Node, _node(dict[str, Any] | None)] | None = _field(
        "Name: any value. The model sees them; they are not columns."
    )
    dials: Annotated[Node, _node(dict[str, _Dial] | None)] | None = _field(
        "Name: the values to try, such as [1, 2, 3] or 3..6."
    )
    derived: Annotated[Node, _node(dict[str, _Scalar] | None)] | None = _field(
        "Name: an expression over dials, constants and earlier derived names."
    )
    require: _Names | None = _field("Expressions that a cell must all satisfy.")
    baseline: Annotated[Node, _node(dict[str, _Scalar | BaselineShape] | None)] | None = _field(
        "Dial: its value before the change. Each mean and rate gains its change from there."
    )
    trials: Annotated[int, Field(ge=1, le=MAX_TRIALS), _COUNT] = _field(
        "Trials in each cell; the cap when `precision` is set.", 10_000
    )
    seed: Annotated[int, Field(ge=INT64.start, le=2**64 - 1), _COUNT] = _field(
        "The same seed gives the same table.", 0
    )
    method: Annotated[Method, _read(_text, Method)] = _field(
        "auto is exact where a cell fits `limits.states`, else sample.", "sample"
    )
    precision: Annotated[Node, _node(dict[str, float | str] | None)] | None = _field(
        "Column: the half-width of the 95% interval at which a cell stops."
    )
    limits: Annotated[Node, _node(LimitsShape | None)] | None = _field("Caps on the work.")
    targets: Annotated[Node, _node(TargetsShape | None)] | None = _field("What `sweep rank` seeks.")
    search: Annotated[Node, _node(SearchShape | float | str | None)] | None = _field(
        "Play at most this many cells: towards the `targets`, or with none, at random."
    )


_SECTIONS: dict[str, type[Shape]] = {
    "model": ModelShape,
    "limits": LimitsShape,
    "targets": TargetsShape,
}

S = TypeVar("S", bound=Shape)


def keys_of(shape: type[Shape]) -> list[str]:
    return [field.alias or name for name, field in shape.model_fields.items()]


def read_shape(shape: type[S], node: Node, problems: Problems) -> S:
    """The node's valid keys; bad ones go to `problems`. Raises if a required one is lacking."""
    known = keys_of(shape)
    if not isinstance(node, Pairs):
        fix = f"write `key: value` pairs, with a space after each colon; {_choices(known)}"
        shown = "nothing" if node.empty else node
        raise node.error(f"keys with their values are needed here, not {shown}", fix)
    given = {key.text: value for key, value in node.pairs if key.text in known}
    for key, value in node.pairs:
        if key.text not in known:
            move = _misplaced(key.text, shape)
            meant = [] if move else get_close_matches(key.text.lower(), known, n=1)
            fix = move or did_you_mean(key.text, meant) or _choices(known)
            problems.add(key, f"unknown key {key}", fix)
            given = dict.fromkeys(meant, value) | given  # so that one typo gives one error
    try:
        return shape.model_validate(given)
    except ValidationError as invalid:
        errors = invalid.errors()
    missing = [f"`{error['loc'][0]}`" for error in errors if error["type"] == "missing"]
    for error in (error for error in errors if error["type"] != "missing"):
        _add_problem(error, given.pop(str(error["loc"][0])), problems)
    if missing:
        raise node.error(f"this lacks {' and '.join(missing)}", f"add it; {_choices(known)}")
    return shape.model_validate(given)


def _choices(known: list[str]) -> str:
    return f"the keys here are {', '.join(known)}"


def _misplaced(key: str, shape: type[Shape]) -> str:
    if shape is not ConfigShape and shape not in _SECTIONS.values():
        return ""
    if key in keys_of(ConfigShape):
        return f"`{key}` belongs at the top level, with no indentation"
    home = next((name for name, other in _SECTIONS.items() if key in keys_of(other)), None)
    return f"`{key}` belongs directly under `{home}:`" if home else ""


def _add_problem(error: Any, node: Node, problems: Problems) -> None:
    key, context = error["loc"][0], error.get("ctx", {})
    if error["type"] == "value_error":
        problems.found += context["error"].args
    elif key == "method":
        fix = did_you_mean(error["input"], get_args(Method)) or "write `sample`, `exact` or `auto`"
        problems.add(node, f"`{key}` can't be {node}", fix)
    else:
        ((side, bound),) = context.items()
        words = {"ge": "at least", "gt": "above", "le": "at most"}[side]
        problems.add(node, f"`{key}` can't be {node}", f"make it {words} {int(bound):,}")


class _Schema(GenerateJsonSchema):
    """Leaves out the titles, and the null that only stands for an absent key."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def default_schema(self, schema: Any) -> dict[str, Any]:
        if schema.get("default") is None:
            return self.generate_inner(schema["schema"]["schema"])
        return super().default_schema(schema)


def json_schema() -> dict[str, Any]:
    schema = ConfigShape.model_json_schema(schema_generator=_Schema)
    return {"$schema": _Schema.schema_dialect, **schema}
