import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sweep.config.yaml.scalars import spell
from tests.config.support import column, load, pointed, problems, refusal


@pytest.mark.parametrize("typed", ["1e6", "1_000_000", "1,000,000", "1 000 000", "'1e6'", "1.0e+6"])
def test_a_million_trials(typed):
    assert repr(load(f"trials: {typed}").trials) == "1000000"


@pytest.mark.parametrize(
    "typed", ["0", "-5", "2.5", "1.000", "1,00", "10k", "true", "[5]", "", "1e99"]
)
def test_trials_that_are_no_count_are_refused(typed):
    assert refusal(f"trials: {typed}").place.line == 1


@pytest.mark.parametrize(
    ("typed", "values"),
    [
        ("4", [4]),
        ("advantage", ["advantage"]),
        ("two words", ["two words"]),
        ("[010, 1e2]", [10, 100]),
        ("[1/3, 50%]", [1 / 3, 0.5]),
        ("[0.7%, 1e-3, .5, 0x10, –2]", [0.007, 0.001, 0.5, 16, -2]),
        ("[2:1, 3:1]", ["2:1", "3:1"]),
        ("[3d6, 2d6+1, 4+, d6-1]", ["3d6", "2d6+1", "4+", "d6-1"]),
        (
            "[2024-01-01, nan, None, wait..., ../up]",
            ["2024-01-01", "nan", "None", "wait...", "../up"],
        ),
        ("['no', \"3-6\", '1..3', '1,000', '']", ["no", "3-6", "1..3", "1,000", ""]),
        ("[true, False]", [True, False]),
        ("[2, 2.5]", [2, 2.5]),
        ("[1,2,3]", [1, 2, 3]),
        ("[0,5]", [0, 5]),
        ("[50,100,150]", [50, 100, 150]),
        ("3, 4, 5", [3, 4, 5]),
        ("3,4,5", [3, 4, 5]),
        ("0.1,0.2", [0.1, 0.2]),
        ("timid, bold", ["timid", "bold"]),
        ("3  # or 4, 5", [3]),
        ("C#", ["C#"]),
        ("\n    - 1\n    - 4..5", [1, 4, 5]),
        ("[1, 4..6]", [1, 4, 5, 6]),
        ("1, 4..6", [1, 4, 5, 6]),
        ("3 .. 6", [3, 4, 5, 6]),
        ("-2..-1", [-2, -1]),
        ("08..010", [8, 9, 10]),
        ("1..min(2, 3)", [1, 2]),
        ("{from: 3, to: 1, step: -1}", [3, 2, 1]),
        ("{from: 1, to: 10, step: 4}", [1, 5, 9]),
        ("{from: 0.1, to: 0.3, step: 0.1}", [0.1, 0.2, 0.3]),
        ("{from: 0, to: 1, step: 1/3}", [0.0, 1 / 3, 2 / 3, 1.0]),
        ("{from: 5%, to: 1 - 0.9, step: 5%}", [0.05, 0.1]),
        ("[0, {from: 10, to: 20, step: 10}]", [0, 10, 20]),
    ],
)
def test_a_dial_reads_as_typed(typed, values):
    assert repr(column(load(f"dials:\n  a: {typed}"), "a")) == repr(values)


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("[1,000]", "one number or several"),
        ("[1,500]", "one number or several"),
        ("[10,500, 20,600]", "one number or several"),
        ("[0,5, 1]", "one number or several"),
        ("[2,5%]", "one number or several"),
        ("[1..1,500]", "one number or several"),
        ("0,5", "one number or several"),
        ("1,000", "one number or several"),
        ("100,200,300", "one number or several"),
        ("0,5, 1,5", "could be a list"),
        ("1..1,500", "not a tuple"),
        ("{from: 0,5, to: 1}", "with no comma"),
        ("3-6", "`3..6`"),
        ("[3–6]", "`3..6`"),
        ("3 to 6", "`3..6`"),
        ("3...6", "`3..6`"),
        ("3..", "`3..6`"),
        ("range(3, 6)", "`3..6`"),
        ("2..10..2", "step: 2"),
        ("2..10 step 2", "step: 2"),
        ("[3 4 5]", "is not a number"),
        ("3; 4", "is not a number"),
        ("1.000.000", "is not a number"),
        ("(3, 4)", "`[a, b]`"),
        ("\n    timid\n    bold", "start each item with `- `"),
        ("0.1..0.3", "{from: 0.1, to: 0.3, step: 0.1}"),
        ("yes", "`true` or `false`; for text, put it in quotes"),
        ("[true, Off]", "`true` or `false`"),
        ("{from: 1, to: 3, step: 0}", "step of zero"),
        ("{from: 1, to: 3, step: -1}", "leads away"),
        ("6..3", "{from: 6, to: 3, step: -1}"),
        ("{from: 1}", "lacks `to`"),
        ("{from: 1, to: 3, steps: 2}", "did you mean `step`?"),
        ("{from: true, to: 3}", "numbers"),
        ("{min: 1, max: 3}", "from: 1"),
        ("", "has no values"),
        ("[]", "has no values"),
        ("#ff0000", "needs quotes"),
        ("Card #1", "starts a comment"),
        ("[1, two]", "one type"),
        ("[1, true]", "one type"),
        ("[[1, 2]]", "options"),
        ("null", "options"),
        ("{options: {}}", "needs names"),
        ("{options: [a, b]}", "needs names"),
        ("[1, 2, 1]", "appears twice"),
        ("[2, 2.0]", "appears twice"),
        ("[50%, 1/2]", "appears twice"),
        ("[1..4, 3]", "3 appears twice"),
        (".nan", "not a number"),
        (".inf", "finite"),
        ("1e999", "too large"),
        ("1/0", "divides by zero"),
        ("9223372036854775808", "64-bit"),
        ("9" * 5000, "digits"),
        ("[0.5, 9007199254740993]", "too large to store"),
        ("2 * 3", "`derived`"),
        ("small..large", "nothing is called"),
        ("“bold”", "curly quotes"),
        ("bold\u200b", "invisible"),
    ],
    ids=lambda value: value[:24],
)
def test_a_doubtful_dial_is_refused(typed, said):
    problem = problems(f"dials:\n  a: {typed}")[0]
    assert said in f"{problem.message} {problem.fix}"
    assert problem.place.line == 2 + typed.startswith("\n")


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        ("{1: 38, 4: 14}", {1: 38, 4: 14}),
        ("{-1: 4, '1': a, 1: b, no: 2}", {-1: 4, "1": "a", 1: "b", "no": 2}),
        ("{1..3: miss, 4: hit}", {1: "miss", 2: "miss", 3: "miss", 4: "hit"}),
        ("1..3", [1, 2, 3]),
        ("[0, 1..2, [3..4]]", [0, 1, 2, [3, 4]]),
        ("{faces: 1..2}", {"faces": [1, 2]}),
        ("1, 1, 2", [1, 1, 2]),
        ("[0,0,0, 1,1,1]", [0, 0, 0, 1, 1, 1]),
        ("[[0,1],[1,2]]", [[0, 1], [1, 2]]),
        ("[null, .inf, 50%, '1..6']", [None, float("inf"), 0.5, "1..6"]),
        ("fire/ice", "fire/ice"),
        ("100000000000000000000", 10**20),
    ],
)
def test_a_constant_reads_as_typed(typed, value):
    assert repr(load(f"constants:\n  c: {typed}").cells.constants["c"]) == repr(value)


@pytest.mark.parametrize(
    ("typed", "at", "said"),
    [
        ("{1: a, 1.0: b}", "1.0", "the same key"),
        ("{1: a, true: b}", "true", "the same key"),
        ("{1..3: a, 3: b}", "3: b", "repeats the key `1..3`"),
        ("{1-3: miss}", "1-3", "looks like a range"),
        ("{gold: 1,000}", "000", "with no comma"),
        ("{flying: no}", "no", "`true` or `false`"),
        ("{a: 1, b}", "b", "has no value"),
        ("{[1, 2]: 3}", "[1, 2]", "a key must be"),
        ("knight, scout", "knight", "`[a, b]`"),
        ("1..n", "1..n", "two whole numbers"),
        ("n + 1", "n + 1", "`derived`"),
        ("+1/+1", "+1/+1", "quotes"),
        ("1..1000000000000", "1..", "1,000,000 values in all"),
        ("[1..600000, 1..600001]", "1..600001", "1,000,000 values in all"),
        ("", "", "a value is missing"),
    ],
)
def test_a_doubtful_constant_is_refused(typed, at, said):
    problem = refusal(f"constants:\n  n: 3\n  c: {typed}")
    assert said in f"{problem.message} {problem.fix}"
    assert pointed(problem).startswith(at)


CARD_TEXT = [
    "Portland, OR",
    "Draw two cards, then discard one.",
    "Pay 1,000 gold",
    "No, thanks",
    "2d6, 3d6",
    "“We ride, now.”",
    "Wait.. what?",
    "1.0.2",
    "10.4.0.1",
]


@pytest.mark.parametrize("text", CARD_TEXT)
def test_prose_and_versions_are_text_inside_a_constant(text):
    config = load(f"constants:\n  c:\n    - {text}\n    - name: {text}\n      {text}: 1")
    assert config.cells.constants["c"] == [text, {"name": text, text: 1}]


@pytest.mark.parametrize("text", ["Pay 1,000 gold", "Draw 1,000, then stop", "1.0.2", ""])
@pytest.mark.parametrize(
    "place",
    [
        "constants:\n  c: {}",
        "dials:\n  a: {}",
        "dials:\n  a:\n    - {}",
        "dials:\n  a:\n    options:\n      p:\n        name: {}",
    ],
)
def test_they_are_refused_as_a_whole_constant_or_in_a_dial(place, text):
    assert refusal(place.format(text)).place.line == place.count("\n") + 1


def test_an_empty_value_inside_a_constant_is_none():
    config = load("""
        constants:
          c:
            notes:
            later:  # to do
            list:
              -
              - {a: , b: 1}
            long: Draw two,
              then stop
    """)
    assert config.cells.constants["c"] == {
        "notes": None,
        "later": None,
        "list": [None, {"a": None, "b": 1}],
        "long": "Draw two, then stop",
    }


@pytest.mark.parametrize(
    "typed",
    [
        *("1,000", "0,5, 1,5", "1.000.000", "(3, 4)", "true, false", "3-6", "no", "None"),
        *("#ff0000", "Card #1", "n * 2", "max(n, 2)", "range(1, 5)", "1..n", "n..n"),
    ],
)
def test_what_could_be_misread_is_still_refused_inside_a_constant(typed):
    assert refusal(f"constants:\n  n: 3\n  c:\n    key: {typed}").place.line == 4


def test_numbers_with_commas_are_still_a_list_inside_a_constant():
    assert load("constants:\n  c:\n    key: 1, 2..3").cells.constants["c"] == {"key": [1, 2, 3]}


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("gains-per-reform", "write `gains_per_reform`"),
        ("hand size", "write `hand_size`"),
        ("2nd", "start with a letter"),
        ("_hidden", "write `hidden`"),
        ("class", "a word of the rules language"),
        ("None", "a word of the rules language"),
        *((name, "sweep makes itself") for name in ("trials", "method", "error", "rank")),
        *((name, "sweep makes itself") for name in ("miss", "worst_miss", "verdict")),
    ],
)
def test_a_name_that_will_not_do(name, said):
    problem = refusal(f"dials:\n  {name}: 3")
    assert said in str(problem)
    assert pointed(problem).startswith(name)


@pytest.mark.parametrize(("typed", "name"), [("de\u0301s", "dés"), ("ﬁre", "fire"), ("µ", "μ")])
def test_a_name_is_normalised_as_python_does_it(typed, name):
    config = load(f"dials:\n  {typed}: 3\nderived:\n  b: {typed} + 1")
    assert config.cells.inputs(0) == {name: 3, "b": 4}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("dials: {fire: 1, ﬁre: 2}", "appears twice"),
        ("constants: {a: 1}\ndials: {a: 2}", "already a constant, on line 1"),
        ("dials: {a: {options: {p: 1}}, a_name: 2}", "already the name of `a`'s option"),
    ],
)
def test_a_name_has_one_meaning(text, said):
    assert said in refusal(text).message


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(
    st.booleans()
    | st.integers(-(2**63), 2**63 - 1)
    | st.floats(allow_nan=False, allow_infinity=False).map(lambda x: x + 0.0)
    | st.text(max_size=8)
    | st.text("01e._,-/% x'\"\\#", max_size=6)
    | st.sampled_from(["no", "null", "true", "1e5", "1_", "3d6", "a, b", "(", "0x1F", 1e16])
)
def test_a_spelt_value_reads_back_through_set(value):
    assert repr(column(load("dials: {a: 0}", f"a={spell(value)}"), "a")) == repr([value])


@pytest.mark.parametrize("text", ["constants: {a: [1, None]}", "dials: {a: {options: {b: None}}}"])
def test_pythons_none_is_not_taken_for_text(text):
    assert "write `null`" in refusal(text).fix
