import pytest

from sweep.config.load import parse_config
from tests.config.support import MODEL, column, load, meaning, pointed, refusal

GAME = """\
constants:
  cost: 3  # gold
  faces:
    - 1
    - 2
dials:
  a:
    from: 1
    to: 2
  board:
    options:
      long: {size: 9}
      no: [1..2]
      7: 1, 2
  b: 5
derived: {c: a * 2}
trials: 50
model:
  rules: |
    x = die(6)
  record: {x: number}"""


@pytest.mark.parametrize(
    ("typed", "values"),
    [
        ("3,4,5", [3, 4, 5]),
        ("0,1", [0, 1]),
        ("50,100", [50, 100]),
        (" 3, 4", [3, 4]),
        ("3..4,9", [3, 4, 9]),
        ("[3, 4]", [3, 4]),
        ("1..min(2, 3)", [1, 2]),
        ("{from: 2, to: 6, step: 4}", [2, 6]),
        ("timid,bold", ["timid", "bold"]),
        ("'a,b',\"no\"", ["a,b", "no"]),
        ("a=b", ["a=b"]),
    ],
)
def test_set_replaces_a_dial(typed, values):
    assert column(load("dials: {z: 0}", f"z={typed}"), "z") == values


def test_set_replaces_constants():
    assert load(GAME, "cost=50%", "faces=1,1,6").cells.constants == {
        "cost": 0.5,
        "faces": [1, 1, 6],
    }


def test_option_names_pick_those_options():
    config = load(GAME, "a=1", "board=no,long")
    assert column(config, "board_name") == ["no", "long"]
    assert column(config, "board") == [[1, 2], {"size": 9}]


def test_flags_replace_settings():
    config = load(GAME, trials="1e6", seed=-4, method="exact")
    assert (config.trials, config.seed, config.method) == (1_000_000, -4, "exact")
    assert config.written == GAME


@pytest.mark.parametrize(
    ("flag", "at", "said"),
    [
        ("a", "a", "NAME=VALUES"),
        ("a=", "a=", "no values"),
        ("bord=long", "bord", "did you mean `board`?"),
        ("c=1", "c=1", "no dial or constant"),
        ("trials=5", "trials", "use `--trials`"),
        ("a=1,000", "1,000", "one number or several"),
        ("a=1,2,1", "1", "appears twice"),
        ("a=3-6", "3-6", "`3..6`"),
        ("a=1..nope", "nope", "nothing is called `nope`"),
        ("a=[1", "[1", "close the list"),
        ("board=long,lang", "lang", "did you mean `long`?"),
        ("board=long,long", "long", "appears twice"),
        ("cost=3,4", "=3,4", "move it to `dials`"),
        ("faces=3", "3", "holds a list"),
    ],
)
def test_an_error_points_at_the_flag(flag, at, said):
    problem = refusal(GAME, flag)
    assert said in str(problem)
    assert (problem.place.file, problem.place.text) == ("--set", flag)
    assert pointed(problem).startswith(at)


def test_a_name_is_set_once():
    assert "set twice" in refusal(GAME, "a=1", "a=2").message


@pytest.mark.parametrize(
    "flag", [{"trials": 0}, {"trials": 2.5}, {"seed": "x"}, {"method": "best"}]
)
def test_a_bad_setting_names_its_flag(flag):
    assert refusal(GAME, **flag).place.file == f"--{next(iter(flag))}"


@pytest.mark.parametrize(
    ("text", "sets"),
    [
        (GAME, ()),
        (GAME, ("a=3,4", "faces=[0, '1', 2..3]", "cost=1/3")),
        (GAME, ("board=no",)),
        (GAME, ("board=7", "b={by: a, values: {1: x, 2: 'y: z'}}")),
        (GAME, ("board={options: {new: 1}}",)),
        (f"{GAME}\n...\n", ("a=1",)),
        ("dials:\n  a: &few [1, 2]\n  b: *few", ("a=5",)),
        ("dials:\n  a: &few [1, 2]\n  b: *few", ("b=5",)),
        ("constants: {c: &c {a: 1}}\ndials: {<<: *c}", ("a=2",)),
        ("{dials: {a: 1}, " + MODEL + "}", ("a=1..min(2, 3)",)),
    ],
    ids=range(10),
)
def test_the_resolved_text_loads_to_the_same_config(text, sets):
    config = load(text, *sets, trials="1,000", seed=9)
    again = parse_config(config.resolved, config.file)
    assert meaning(again) == meaning(config)
    assert again.resolved == config.resolved


def test_the_resolved_text_keeps_comments_and_the_rules_line():
    config = load(GAME, "a=3", "faces=1,2", "cost=4", "board=long", seed=1)
    assert "cost: 4  # gold" in config.resolved
    assert parse_config(config.resolved, config.file).model.rules.snippet.line == 20


@pytest.mark.parametrize(
    "values", ["['1', '2', 3+, 'no']", "{by: a, values: {1: ['2', 3+], 2: 'no'}}"]
)
def test_a_flag_means_the_files_text_though_the_shell_took_its_quotes(values):
    config = load(f"dials: {{a: 1, z: {values}}}", "z=2,3+,no")
    assert column(config, "z") == ["2", "3+", "no"]
    assert column(parse_config(config.resolved, config.file), "z") == ["2", "3+", "no"]


@pytest.mark.parametrize("text", ["dials: {z: [true, false]}", "constants: {z: true}"])
@pytest.mark.parametrize("typed", ["flase", "n", "0"])
def test_a_truth_value_is_set_only_to_another(text, typed):
    assert "is true or false" in refusal(text, f"z={typed}").message


@pytest.mark.parametrize(
    ("values", "typed", "said"),
    [
        ("1..3", "three", ["`three` is text, but the file gives `z` a number"]),
        ("['1', '2']", "3", ["`3` is a number, but the file gives `z` text"]),
        ("[timid, bold]", "timid,bould", ["the config never mentions `bould`"]),
        ("[timid, bold]  # or cold", "cold,rash", []),
        ("[0.5]", "1..2,2.5", []),
    ],
)
def test_a_flag_unlike_the_files_values_gets_a_warning(values, typed, said):
    config = load(f"dials:\n  z: {values}\nderived: {{used: z}}", f"z={typed}")
    assert [warning.message for warning in config.warnings] == said
