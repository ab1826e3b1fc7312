import pytest

from sweep.config.config import Overrides
from sweep.config.load import load_config, load_targets
from sweep.errors import ConfigError
from sweep.model.kinds import Flag, Label, Labels, Number
from sweep.model.models import Limits
from sweep.model.records import Record
from tests.config.support import MODEL, SHIPPED, load, pointed, problems, refusal


def with_rules(rules, record="{x: number}", rest=""):
    lines = "".join(f"    {line}\n" for line in rules.split("\n"))
    return f"# A game\nmodel:\n  rules: |\n{lines}  record: {record}\n{rest}"


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_every_shipped_config_loads_with_no_warning(path):
    assert load_config(path).warnings == ()


def test_defaults():
    config = load("")
    assert (config.name, config.trials, config.seed, config.method) == ("game", 10_000, 0, "sample")
    assert (config.description, config.precision, config.targets) == ("", {}, None)


def test_settings():
    config = load("""
        name: Mon jeu d'été
        seed: -7
        method: auto
        limits: {steps: 1e3, states: 50}
        precision: {x_mean: 1%}
    """)
    assert (config.name, config.seed, config.method) == ("Mon jeu d'été", -7, "auto")
    assert (config.limits, config.precision) == (Limits(steps=1000, states=50), {"x_mean": 0.01})


def test_a_problem_shows_the_file_the_line_and_the_fix():
    assert str(refusal("seed: 1\nlimits: {step: 5}")).split("\n") == [
        "game.yaml:2:10: unknown key `step`",
        " 2 | limits: {step: 5}",
        "   |          ^",
        "  fix: did you mean `steps`?",
    ]


def test_all_of_a_files_errors_come_at_once_in_order_and_none_twice():
    found = problems("""
        trails: 100
        seed: many
        dails:
          players: [1,000]
          mode: yes
        model:
          rules: |
            x = dice(players)
            y = mode + plyers
          record: {x: numbr}
        require: players = 3
        targets: {want: {x_mean: {}}, across: player}
    """)
    assert [problem.place.line for problem in found] == [1, 2, 3, 4, 5, 8, 9, 10, 11, 12, 12]


def test_a_flood_of_errors_is_cut_short():
    with pytest.raises(ConfigError, match=r"and 50 more$"):
        load(f"constants: {{a: [{'yes, ' * 100}]}}")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("Trials: 5", "did you mean `trials`?"),
        ("method: Exact", "did you mean `exact`?"),
        ("method: guess", "`sample`, `exact` or `auto`"),
        ("steps: 5", "belongs directly under `limits:`"),
        ("players: 5", "the keys here are name, description, model"),
        ("limits: {cells: 0}", "at least 1"),
        ("derived: {a: 'easy'}", "write `'\"easy\"'`"),
        ("limits: 5", "steps, states, cells"),
        ("dials:\n  - a: 1", "no `-`"),
        ("dials:\n  a:1", "space after the colon"),
        ("# model: none\nseed: 1", "has no `model`"),
        ("model: {rules: x = 1}", "has no `record`"),
        ("model: {record: {x: flag}}", "`rules` or `python`"),
        ("model: {rules: x = 1, python: a.py:f, record: {x: flag}}", "only one"),
        ("model: {rules: x = 1, record: {x: flag}, dials: {}}", "belongs at the top level"),
        ("model:\n  rules: >\n    x = 1\n    y = 2\n  record: {x: flag}", "`|` in place of `>`"),
        ("model:\n  rules:\n    x = 1\n    - 2\n  record: {x: flag}", "write `rules: |`"),
        ("precision: {x: 0.1}", "did you mean `x_mean`?"),
        ("precision: {x_sd: 0.1}", "not a `_mean` or `_rate` column"),
        ("precision: {x_mean: 0}", "above 0"),
        ("precision: {x_rate: 1}\nmodel: {rules: x = 1, record: {x: flag}}", "write `1%`"),
    ],
)
def test_a_bad_setting_is_refused(text, said):
    assert said in str(refusal(text))


@pytest.mark.parametrize(
    "name",
    ["../up", "/abs", "a\\b", "C:x", "..", "''", "end.", "NUL", "com1.x", "a?", "é" * 99, "[a]"],
)
def test_a_name_must_stay_in_results_on_every_system(name):
    assert "can't name a table in results/" in refusal(f"name: {name}").message


@pytest.mark.parametrize(
    ("rules", "at", "said"),
    [
        ("x = 1\nx += playrs", "playrs", "did you mean `players`?"),
        ("x = 1\nx += rol(2, 6)", "rol(", "did you mean `roll`?"),
        ("\nif players = 3:\n    x = 1", "players = 3", "`==`"),
        ("roll = die(6)\nx = roll(2, 6)", "roll(2", "hides the function"),
        ("x = 1\nx = board == 'short'", "board ==", "`board_name`"),
        ("x = 1\nimport os; os.getpid()", "import", "Python model"),
    ],
)
def test_an_error_in_the_rules_gives_the_files_line(rules, at, said):
    dials = "dials: {players: 3, board: {options: {short: 1}}}"
    problem = refusal(with_rules(rules, rest=dials))
    assert said in str(problem)
    assert problem.place.line == 5
    assert pointed(problem).startswith(at)


@pytest.mark.parametrize(
    "typed", ["nope", "'nope + 1'", "&a nope", "|\n      nope", ">-\n    nope"]
)
def test_an_error_in_an_expression_points_at_it_in_any_style(typed):
    assert pointed(refusal(f"derived:\n  a: {typed}")).startswith("nope")


def test_pasted_characters_in_the_rules_are_made_plain_outside_strings():
    config = load(with_rules("x = 2\u00a0× 3 – 1 ≥ 5\ny = “a” ≠ ‘≤’"))
    variables = {}
    exec(compile(config.model.rules.tree, "", "exec"), variables)
    assert (variables["x"], variables["y"]) == (True, True)


@pytest.mark.parametrize(
    ("typed", "record"),
    [
        ("flag", Record("x", Flag())),
        ("{kind: number, when: won, size: 4}", Record("x", Number(), when="won", size=4)),
        ("1..2", Record("x", Labels((Label("1", 1), Label("2", 2))))),
        ("[number]", Record("x", Labels((Label("number", "number"),)))),
        ("[010, '7']", Record("x", Labels((Label("010", 10), Label("7", "7"))))),
        ("[true, None]", Record("x", Labels((Label("true", True), Label("None", None))))),
    ],
)
def test_records(typed, record):
    assert load(with_rules("x = won = 1", f"{{x: {typed}}}")).model.records == (record,)


def test_labels_are_text_as_typed():
    texts = ["no", "2024-01-01", "3-6", "2:1", "très gros lot"]
    (record,) = load(with_rules("x = 1", f"\n    x: {', '.join(texts)}")).model.records
    assert record.kind.labels == tuple(Label(text, text) for text in texts)


@pytest.mark.parametrize(
    ("record", "said"),
    [
        ("{score: number}", "`score` is recorded, but the rules never set it"),
        ("{wom: flag}", "did you mean `won`?"),
        ("{local: flag}", "never set it"),
        ("{x: {kind: flag, when: lost}}", "never set it"),
        ("{x > 1: flag}", "not a variable's name"),
        ("{x: Number}", "did you mean `number`?"),
        ("{x: mean}", "write `number`, `flag`, or labels"),
        ("{x: []}", "what to measure"),
        ("{}", "`record` is empty"),
        ("[x]", "name: value"),
        ("{x: {kind: flag, size: 0}}", "at least 1"),
        ("{x: [a, b, a]}", "repeats"),
        ("{x: [1, 1.0]}", "repeats"),
        ("{x: [1, '1']}", "repeats"),
        ("{x: 1..1000000000000}", "at most 1,000 labels"),
        ("{x: {kind: 1..1000, size: 1000}}", "at most 20,000 columns"),
        ("{x: [a], x_a: flag}", "`x_a` makes a column `x_a_rate`, and so does `x`"),
        ("{x: number}\ndials: {x_max: 3}", "`x` makes a column `x_max`, and so does `x_max`"),
    ],
)
def test_a_bad_record_is_refused(record, said):
    assert said in str(refusal(with_rules("x = x_a = won = 1\ndef f():\n    local = 1", record)))


@pytest.mark.parametrize(
    ("rules", "rest", "said"),
    [
        ("x = 1", "dials: {a: 1..2}", "nothing uses the dial `a`"),
        ("a = 3; a = 4\nx = a", "dials: {a: 1..2}", "the rules replace the dial `a` on line 4"),
        ("x = a != 1", "dials: {a: ['1', '2+']}", "`a` is never 1"),
        ("x = a in ['1']", "dials: {a: 1..2}", "`a` is never '1'"),
        ("x = a == 'true'", "dials: {a: [true, false]}", "`a` is never 'true'"),
        ("x = a == 4", "dials: {a: {options: {4: [1], 6: [2]}}}", "`a` is never 4"),
        ("x = a_name == 4", "dials: {a: {options: {4: 1, 6: 2}}}", "`a_name` is never 4"),
        ("x = b", "dials: {a: 1..2}\nderived: {b: a^2}", "`^` works on bits"),
        ("x = 1\nx + 1", "", "drops its result"),
        ("x = [1, 2]\nshuffled(x)", "", "leaves its list as it was"),
        ("x = die(6) == 1 or 2", "", "`or 2` is always true"),
        ("x = 0\ndef win():\n  x = 1\nwin()", "", "win() sets its own `x`"),
        ("x = a + b", "dials: {a: 1..2, b: a}", "`b` is the word `a`"),
        ("x = a == 'bould'", "dials: {a: [timid, bold]}", "`a` is never 'bould'"),
        (
            "x = a",
            "dials: {a: {options: {short: 1}}}\nrequire: a_name not in ['shrot']",
            "is never",
        ),
    ],
)
def test_a_dial_that_cannot_do_what_was_meant_gets_a_warning(rules, rest, said):
    (warning,) = load(with_rules(rules, rest=rest)).warnings
    assert said in warning.message


@pytest.mark.parametrize(
    ("rules", "rest"),
    [
        ("a = a + 1\nx = a", "dials: {a: 1..2}"),
        ("x = a == '3d6' or a == '4d6' or a == 'flat'", "dials: {a: [3d6, uniform]}"),
        ("x = b", "dials: {a: 1..2, b: 1..a}"),
        ("x = a == 4 or a == 7", "dials: {a: {options: {4: 4, 6: 6}}}"),
        ("x = die(2) ^ 1\nx = x % -2 or 5", ""),
        ("def f():\n  x = 1\n  for i in [1]: pass\n  return x\nx = i = f()", ""),
        ("x = b", "dials: {a: 1..2}\nderived: {b: a}"),
        ("x = a_name == 'p'", "dials: {a: {options: {p: 1}}}"),
    ],
)
def test_a_dial_in_fair_use_gets_no_warning(rules, rest):
    assert load(with_rules(rules, rest=rest)).warnings == ()


@pytest.mark.parametrize(
    ("rules", "rest"),
    [
        ("x = roll(n)", "dials: {n: 1..2}"),
        ("x = roll(n) + roll('2d6')", "constants: {n: 3}"),
        ("def hits(n): return roll(n + 1)\nx = hits(2)", ""),
    ],
)
def test_a_roll_of_what_is_never_dice_text_is_refused(rules, rest, tmp_path):
    (path := tmp_path / "game.yaml").write_text(with_rules(rules, rest=rest))
    with pytest.raises(ConfigError, match="rolls no dice"):
        load_config(path)
    path.write_text(with_rules("x = roll(n)", rest="dials: {n: [3, d6]}"))
    assert len(load_config(path, Overrides(sets=("n=3",))).cells) == 1


@pytest.mark.parametrize(
    ("model", "value", "warned"),
    [
        ("rules: x = 1", "cards.csv", ["cards.csv"]),
        ("rules: x = 1", "{a: [data/Cards.XLSX]}", ["data/Cards.XLSX"]),
        ("rules: x = 1", "[absent.csv, game.py, data]", []),
        ("python: game.py:play", "cards.csv", []),
    ],
)
def test_a_constant_that_names_a_sheet_gets_a_warning(tmp_path, model, value, warned):
    (tmp_path / "data").mkdir()
    for name in ("cards.csv", "data/Cards.XLSX", "game.py"):
        (tmp_path / name).write_text("def play(c): ...")
    path = tmp_path / "game.yaml"
    path.write_text(f"model:\n  {model}\n  record: {{x: number}}\nconstants:\n  c: {value}")
    said = [f"`{name}` is only text here: the file is not read" for name in warned]
    assert [warning.message for warning in load_config(path).warnings] == said


TARGETS = """\
model: {rules: x = won = a + b, record: {x: number, won: flag}}
constants: {slack: 0.25}
dials: {a: 1..2, b: %s}
targets: %s
"""


def test_targets():
    band = "{min: 35%, max: 1 / a + slack, weight: 2}"
    text = TARGETS % (1, f"{{want: {{won_rate: {band}}}, across: a, adjust: [b]}}")
    targets = load(text).targets
    (want,) = targets.want
    assert (want.column, want.weight, targets.across, targets.adjust) == (
        "won_rate",
        2,
        ("a",),
        ("b",),
    )
    assert (want.low.evaluate({}), want.high.evaluate({"a": 2, "slack": 0.25})) == (0.35, 0.75)


@pytest.mark.parametrize(
    ("targets", "said"),
    [
        ("{want: {x_maen: {min: 1}}}", "did you mean `x_mean`?"),
        ("{want: {won: {min: 1}}}", "did you mean `won_rate`?"),
        ("{want: {x_values: {min: 1}}}", "not a column of figures"),
        ("{want: {x_mean: 5}}", "needs a band"),
        ("{want: {x_mean: {weight: 2}}}", "has no bounds"),
        ("{want: {x_mean: {min: 1, weight: 0}}}", "above 0"),
        ("{want: {x_mean: {min: 2, max: 1}}}", "`min` is 2, above `max`, 1"),
        ("{want: {x_mean: {min: a, max: 1}}}", "where a=2, b=1"),
        ("{want: {x_mean: {min: 1 / (a - 1)}}}", "where a=1, b=1: division by zero"),
        ("{want: {x_mean: {min: slak}}}", "did you mean `slack`?"),
        ("{want: {x_mean: {min: a > 1}}}", "finite number"),
        ("{want: {won_rate: {min: 35}}}", "write `35%`"),
        ("{want: {}}", "`want` is empty"),
        ("{across: a}", "lacks `want`"),
        ("{want: {x_mean: {min: 1}}, across: [slack]}", "no dial is called `slack`"),
        ("{want: {x_mean: {min: 1}}, across: a, adjust: a}", "appears twice"),
    ],
)
def test_bad_targets_are_refused_before_a_run(targets, said):
    assert said in str(refusal(TARGETS % (1, targets)))


def test_targets_load_without_the_cells(tmp_path):
    path = tmp_path / "edited.yaml"
    path.write_text(TARGETS % ("1..10**12", "{want: {x_mean: {max: slack}}}"))
    targets, constants = load_targets(path)
    assert (targets.want[0].column, constants) == ("x_mean", {"slack": 0.25})
    path.write_text(MODEL)
    with pytest.raises(ConfigError, match="has no `targets`"):
        load_targets(path)


@pytest.mark.parametrize(
    "rules",
    [
        "x = roll(mixed) + n",
        "def roll(k): return die(k)\nx = roll(n) + roll(len(str(mixed)))",
        "def hit(n): return roll(n)\nx = hit(mixed) + n",
    ],
)
def test_a_roll_of_what_may_be_dice_text_gets_no_warning(rules):
    assert not load(with_rules(rules, rest="dials: {n: 1..2, mixed: ['3', 1d4]}")).warnings
