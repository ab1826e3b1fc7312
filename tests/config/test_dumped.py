"""What `yaml.safe_dump` writes for a valid config means what that config means."""

import ast
import os

import pytest
import yaml
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import sweep
from sweep.config.load import load_config, parse_config
from sweep.table.provenance import recipe, stored_files
from tests.config.support import ROOT, SHIPPED, column, load, pointed, problems, refusal

EXAMPLES = int(os.environ.get("SWEEP_FUZZ_EXAMPLES", "100"))
STYLES = [
    {},
    {"sort_keys": False, "allow_unicode": True, "explicit_start": True},
    {"default_flow_style": None, "width": 30, "indent": 4},
    {"default_flow_style": True},
    {"default_flow_style": True, "width": 16},
    {"width": 10},
]


def cells_of(config):
    """Each cell's inputs, whatever the order of the dials."""
    inputs = map(config.cells.inputs, range(len(config.cells)))
    return sorted(yaml.safe_dump(dict(cell)) for cell in inputs)


def gist(config):
    model, targets = config.model, config.targets
    wants = {
        want.column: (want.weight, *(end and ast.dump(end.tree) for end in (want.low, want.high)))
        for want in (targets.want if targets else ())
    }
    return (
        (config.description, config.trials, config.seed, config.method, config.limits),
        (config.precision, wants, targets and (targets.across, targets.adjust)),
        (model.stored() or model.rules.snippet.text, set(model.records), cells_of(config)),
    )


def dumped(data, **style):
    return parse_config(yaml.safe_dump(data, **style), "game.yaml")


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_shipped_config_survives_a_dump(path):
    config = load_config(path)
    data, expected = yaml.safe_load(config.written), gist(config)
    for style in STYLES:
        text = yaml.safe_dump(data, **style)
        again = parse_config(text, config.file, stored=stored_files(recipe(config)))
        assert gist(again) == expected, style


def test_a_dump_gives_the_same_rows(workdir):
    path = ROOT / "configs/peoples_republic.yaml"
    (workdir / "dump.yaml").write_text(yaml.safe_dump(yaml.safe_load(path.read_bytes())))
    first, second = (
        sweep.run(file, trials=50, jobs=1, engine="python", quiet=True)
        for file in (path, "dump.yaml")
    )
    dials = list(first.columns[:4])
    assert list(second.columns[:4]) != dials
    first, second = (
        df[first.columns].sort_values(dials, ignore_index=True) for df in (first, second)
    )
    assert first.to_json(double_precision=15) == second.to_json(double_precision=15)


WORDS = st.sampled_from(["draw", "two", "Łódź", "it's", '"so"', "a:", "- b", "🎲", "c\\d", "[e]"])
PHRASES = st.lists(WORDS, min_size=1, max_size=25).map(lambda words: " ".join(["The", *words]))
NUMBERS = st.integers(-(10**18), 10**18) | st.floats(allow_nan=False, allow_infinity=False).map(
    lambda x: x + 0.0
)
PROSE = PHRASES.map(lambda text: f"{text}, then 1,000 more") | st.sampled_from(["1.0.2", "no", ""])
DATA = st.recursive(
    NUMBERS | PHRASES | PROSE | st.none() | st.booleans(),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.integers(0, 9) | PHRASES, inner, max_size=3)
    ),
    max_leaves=6,
)
LINES = st.sampled_from(
    [
        "x = x + 1",
        "x = " + " - ".join(["x"] * 30),
        "# it's so that x = 1, " + "and so on " * 9,
        "if x:\n    x -= 1  ",
        "s = 'é\\n' + \"#: \"",
        's = """a\n\n  b"""',
        "",
    ]
)


@pytest.mark.slow
@settings(max_examples=EXAMPLES, deadline=None, derandomize=True, database=None)
@given(
    st.permutations(["alpha", "beta", "gamma", "delta", "kappa", "omega"]),
    st.lists(LINES, max_size=4).map(lambda lines: "\n".join(["x = die(6)", *lines])),
    st.lists(NUMBERS.filter(lambda n: abs(n) < 2**53), min_size=1, max_size=2, unique=True)
    | st.lists(PHRASES, min_size=1, max_size=2, unique=True),
    st.lists(DATA, max_size=3),
    st.integers(1, 20),
    st.fixed_dictionaries(
        {
            "width": st.none() | st.integers(5, 120),
            "indent": st.integers(2, 6),
            "default_flow_style": st.sampled_from([False, None, True]),
            "sort_keys": st.booleans(),
            "allow_unicode": st.booleans(),
            "line_break": st.sampled_from(["\n", "\r\n"]),
        }
    ),
)
def test_a_generated_config_means_its_data(names, rules, values, cards, terms, style):
    top, under, by, free, first, second = names
    data = {
        "model": {"rules": rules, "record": {"x": "number"}},
        "constants": {"cards": cards, "shared": cards},
        "dials": {
            top: "2..3",
            under: f"1..{top} - 1",
            by: {"by": under, "values": {1: [1e-05], 2: {"from": 1, "to": top, "step": 2}}},
            free: values,
        },
        "derived": {first: " - ".join([top] * terms), second: f"{first} * {under}"},
        "require": [" and ".join([f"{top} - {under} > 0"] * terms)],
        "limits": None,
    }
    # PyYAML garbles double-quoted text that is indented further than the width.
    assume(yaml.safe_load(yaml.safe_dump(data, **style)) == data)
    config = dumped(data, **style)
    expected = [
        {top: t, under: u, by: b, free: v, first: t * (2 - terms), second: t * (2 - terms) * u}
        for t in (2, 3)
        for u in range(1, t)
        for b in ([1e-05] if u == 1 else [1, 3])
        for v in values
    ]
    found = [config.cells.inputs(cell) for cell in range(len(config.cells))]
    assert len(found) == len(expected)
    assert all(cell | data["constants"] in found for cell in expected)
    assert config.model.rules.snippet.text == rules


@pytest.mark.parametrize(
    "style", [{"canonical": True}, *({"default_style": sign} for sign in "\"'|>")], ids=str
)
def test_a_dump_that_quotes_everything_keeps_its_types(style):
    data = {
        "model": {"rules": "x = die(6)\ny = x\n", "record": {"x": "number"}},
        "constants": {"c": {1: [None, True, "2", 1e-05]}},
        "dials": {"a": [1, 2.5], "b": {"from": 1, "to": 2}},
        "derived": {"d": "35%"},
    }
    cells = dumped(data, **style).cells
    assert len(cells) == 4
    assert cells.inputs(3) == {**data["constants"], "a": 2.5, "b": 2, "d": 0.35}


def test_a_narrow_dump_with_a_long_flag_is_stored_as_it_ran():
    data = {"dials": {"a": 1, "b": ["long sword"]}, "model": {"record": {"x": "number"}}}
    data["model"]["rules"] = "x = a + len(b) + 1"
    config = load(yaml.safe_dump(data, width=5), "a=1,2,3,4,5,6,7,8,9")
    assert gist(parse_config(config.resolved, "game.yaml")) == gist(config)


def test_null_stands_for_an_empty_section():
    text = "dials:\nconstants:\nderived:\nrequire:\nprecision:\nlimits:\n"
    text += "targets: {want: {x_mean: {max: 4}}, across: , adjust: }"
    config = load(text)
    assert gist(dumped(yaml.safe_load(config.written))) == gist(config)


@pytest.mark.parametrize("typed", ["1..min(2, 3)", "1, 2", "1..2"])
def test_a_range_or_list_in_quotes_is_text_with_a_warning(typed):
    config = load(f"dials: {{a: '{typed}'}}\nderived: {{b: a}}")
    assert column(config, "a") == [typed]
    assert ["is one text" in warning.message for warning in config.warnings] == [True]


@pytest.mark.parametrize("style", STYLES, ids=str)
@pytest.mark.parametrize(
    "rules",
    [
        "x = 1 + 2 + 3 + nope",
        "x = 1\n\ny = 'it' + 'is' + nope\n",
        "x = 1\nif x:\n    y = 'é\\n' + " + "x + " * 30 + "nope\n",
        "x = 1\nif x:\n    nope += 1\n    y = ?",
    ],
    ids=["one line", "single quotes", "double quotes", "syntax"],
)
def test_an_error_in_dumped_rules_points_at_its_word(rules, style):
    data = {"model": {"rules": rules, "record": {"x": "number"}}}
    problem = refusal(yaml.safe_dump(data, **style))
    assert pointed(problem).startswith("?" if "?" in rules else "nope")


@pytest.mark.parametrize("typed", ["1..{} + nope", "1..{} + nope + 1"])
def test_an_error_in_a_wrapped_bound_points_at_its_word(typed):
    data = {"dials": {"a": typed.format(" + ".join("1" * 30))}}
    assert pointed(refusal(yaml.safe_dump(data))).startswith("nope")


@pytest.mark.parametrize(
    "text",
    [
        "model:\n  record:\n    x: flag\n  rules: 'x = 1  # or two\n    x += 1'",
        "model:\n  record:\n    x: flag\n  rules: x = 1 + 2 + 3\n    y = 2",
        'model:\n  record: {x: flag}\n  rules: "x = 1\n    - 2"',
        "dials:\n  a:\n    - timid\n      bold",
        "dials:\n  a: [timid\n    bold]",
        "dials:\n  a:\n    a very long name that goes on and on\n    bold",
        "dials:\n  a: 1..3\nrequire:\n- a + a + a + a + a + a + a > 1\n  - a < 3",
        "dials:\n  a: 1..3\nrequire:\n  - a + a + a + a + a + a + a > 1\n    - a",
    ],
)
def test_lines_that_a_person_ran_together_are_still_refused(text):
    assert any(said in problems(text)[0].message for said in ("folds", "run together"))
