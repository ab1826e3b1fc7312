import re
import shlex
import subprocess
import sys
import textwrap
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import sweep
from sweep.config.config import Overrides
from sweep.config.load import load_config, parse_config
from sweep.engines.python import PythonSampler
from sweep.errors import ConfigError, SweepError, UsageError
from sweep.trace.trial import trace

ROOT = Path(__file__).parents[2]


def text(rules, record="{x: number}", more=""):
    """A config whose rules start on line 4."""
    block = textwrap.indent(textwrap.dedent(rules).strip(), "    ")
    return f"model:\n  record: {record}\n  rules: |\n{block}\n{more}"


def config(*parts, **named):
    return parse_config(text(*parts, **named), "game.yaml")


def told(config, trial=0, where=None, detail="usual"):
    lines = []
    trace(config, trial, where, lines.append, detail)
    return re.sub(" +", " ", "\n".join(lines))


def recorded(story, name="x"):
    return int(re.search(rf"Recorded:.*?\n {name} = (\d+)", story, re.DOTALL)[1])


def found(config, where, start=0):
    return int(told(config, start, where).split()[1])


def outcomes(config, trials):
    """Each trial's first series, from the engine alone."""
    sampler = PythonSampler(config.model, config.cells, config.seed, config.limits)
    singles = (next(sampler.sample(np.arange(1), range(t, t + 1))) for t in range(trials))
    return [piece.value[0] for piece in singles]


def command(*words, cwd):
    return subprocess.run(
        [sys.executable, "-m", "sweep", *words], cwd=cwd, capture_output=True, text=True
    )


def test_the_traces_of_a_cell_add_up_to_its_row(tmp_path):
    file = ROOT / "tests" / "cases" / "chutes_and_ladders.yaml"
    df = sweep.run(file, trials=25, seed=9, jobs=1, out=tmp_path / "table.parquet")
    (row,) = df.query("spinner == 6 and finish == 'exact'").itertuples()
    cell = load_config(file, Overrides(seed=9, sets=("spinner=6", "finish=exact")))
    stories = [told(cell, trial) for trial in range(25)]
    spins = Counter(story.count("die(6) ->") for story in stories)
    assert spins == Counter(recorded(story, "spins") for story in stories)
    assert {n: count / 25 for n, count in spins.items()} == dict(
        zip(row.spins_values, row.spins_probs, strict=True)
    )


def test_a_whole_story():
    rules = """
        def double(n):
            global x
            x += n
            return n * 2
        x = roll(2, [3])
        bag = Bag(["a", "a"])
        for i in range(2):
            if i == 1:
                break
            y = double(len(bag.draw(1)))  # a comment
            print(f"y is {y}", bag)
    """
    assert told(config(rules, more="dials: {n: [2]}")).split("\n") == [
        "Trial 0 of n=2 (seed 0)",
        "",
        " 8 | x = roll(2, [3]) roll(2, [3]) -> 6 from [3, 3]",
        " | x = 6",
        """ 9 | bag = Bag(["a", "a"]) bag = Bag({'a': 2})""",
        " 10 | for i in range(2): i = 0",
        " 11 | if i == 1: no",
        " 13 | y = double(len(bag.draw(1))) draw(1) from 2 -> ['a']",
        " 4 | def double(n): n = 1",
        " | bag = Bag({'a': 1})",
        " 6 | x += n x = 7",
        " 7 | return n * 2 returns 2",
        " 13 | y = double(len(bag.draw(1))) y = 2",
        " > y is 2 Bag({'a': 1})",
        " 10 | for i in range(2): i = 1",
        " 11 | if i == 1: yes",
        " 12 | break",
        "",
        "Recorded:",
        " x = 7",
    ]


def test_a_change_deep_in_a_long_list_is_shown_by_item():
    assert "board[80] = 5" in told(config("board = [0] * 100\nboard[80] += 5\nx = 1"))


@pytest.mark.parametrize(
    ("rules", "heard"),
    [
        ("print(1 // 0)\nx = 3", "(a print failed: line 4: division by zero)"),
        ("print(sum(i for i in range(9)))\nx = sum(i for i in range(3))", "> 36"),
        ("def f():\n  while True: pass\nprint(f())\nx = 3", "a print failed: line 5: no end"),
        ("g = (i for i in [3])\nprint(g)\nx = next(g)", "> <iterator>"),
        ("g = zip([1, 2])\nprint(list(g))\nx = sum(a for a, in g)", "left out"),
        ("print('\\x1b[2J')\nx = 3", "> \\x1b[2J"),
    ],
)
def test_a_print_never_alters_the_trial(rules, heard):
    story = told(config(rules, more="limits: {steps: 10}"))
    assert heard in story
    assert " x = 3\n\nRecorded:\n x = 3" in story


def test_an_endless_trial_is_told_from_both_ends():
    story = told(config("x = 0\nwhile x >= 0:\n  x += 1", more="limits: {steps: 5000}"))
    assert story.count("\n") < 100
    assert "x = 1\n" in story and "x = 5000\n" in story
    assert "(of the next 9,922 lines, only prints, chance and choices; --full" in story
    assert "The trial failed: line 5: no end after 5,000 steps" in story


LONG = """
    x = 0
    for turn in range(rounds):
        for _ in range(20):
            x += 1
        face = die([4])
        print("turn", turn, face)
"""


def test_a_long_trial_is_told_by_its_prints_and_its_chance():
    game = config(LONG, more="constants: {rounds: 30}")
    events = [" 8 | face = die([4]) die([4]) -> 4", " > turn {} 4"]
    assert told(game).split("\n")[3:-3] == [x.format(n) for n in range(30) for x in events]
    assert re.findall(r"x \+= 1 x = (\d+)", told(game, detail="full")) == list(
        map(str, range(1, 601))
    )


def test_even_an_outline_loses_its_middle_if_it_is_too_long():
    story = told(config(LONG, more="constants: {rounds: 600}"))
    assert "(901 rows are left out here; --full tells them)" in story
    assert "> turn 0 4" in story and "> turn 599 4" in story and "> turn 300 4" not in story


def test_it_says_who_was_shown_what():
    rules = """
        a = reveal(die([5]), to=1)
        reveal([a], to=[0, 1])
        x = reveal(choose([7], 1, think=0, secret=True))
    """
    story = told(config(rules, more="  face_up: false\n  aim: {versus: x}"))
    assert re.findall("shown to .*|seat . .*chooses.*", story) == [
        "shown to seat 1: 5",
        "shown to seats 0, 1: [5]",
        "seat 1 secretly chooses 7 from [7]",
        "shown to all: 7",
    ]


def test_a_record_that_is_not_counted_says_so():
    story = told(config("won = False\nif won: x = 1", "{x: {kind: number, when: won}}"))
    assert story.endswith("x is not counted, as won is false")


def test_a_trial_that_the_table_lacks_says_so():
    assert "A run of 10,000 trials stops before this one" in told(config("x = 1"), 10_000)
    assert "solved exactly" in told(config("x = 1", more="method: exact"))


def test_several_cells_name_the_dials_that_need_a_value():
    several = config("x = a + b + c", more="dials: {a: [1, 2], b: [3], c: 4..5}")
    with pytest.raises(UsageError, match=r"\n  a: 1, 2\n  c: 4, 5\n.*--set a=1 --set c=4$"):
        told(several)


@pytest.mark.parametrize(
    "rules",
    ["x = die(1500)", "def abs(n): return 0\nx = die(1500)", "x = die(1500) + 2**70 - 2**70"],
    ids=["native", "a built-in redefined", "beyond 64 bits"],
)
def test_where_finds_each_match_in_turn(rules):
    game = config(rules, more="dials: {goal: [7]}")
    first, second, *_ = (trial for trial, x in enumerate(outcomes(game, 6_000)) if x == 7)
    assert second > 200
    assert found(game, "abs(x) == goal") == found(game, "x == 7", first) == first
    assert found(game, "abs(x) == goal", first + 1) == second


def test_where_searches_millions_of_trials():
    story = told(config("x = die(20_000_000)", more="trials: 1e9"), where="x == 1")
    assert recorded(story) == 1
    assert int(story.split()[1]) > 10**6


def test_where_gives_up_at_the_last_trial():
    first = outcomes(config("x = die(1500)"), 6_000).index(7)
    assert found(config("x = die(1500)", more=f"trials: {first + 1}"), "x == 7") == first
    with pytest.raises(SweepError, match=f"to the cell's last, {first - 1:,}, has x == 7"):
        found(config("x = die(1500)", more=f"trials: {first}"), "x == 7")


def test_where_passes_over_trials_that_when_leaves_out():
    game = config("won = chance(0.001)\nif won: x = 1", "{x: {kind: number, when: won}}")
    assert found(game, "x > 0") == found(game, "won") > 0
    assert found(game, "not won or x > 0") == 0


def test_where_stops_at_a_trial_that_fails():
    first = outcomes(config("x = die(1500)"), 6_000).index(7)
    with pytest.raises(SweepError, match=f"trial {first} fails before any matches: line 4"):
        found(config("x = 1 // (die(1500) - 7)"), "x == 5")


@pytest.mark.parametrize(
    ("where", "kind", "message"),
    [
        ("xx > 1", ConfigError, "did you mean `x`"),
        ("x = 1", ConfigError, "write `==`"),
        ("die(6) > x", ConfigError, "chance"),
        ("x // 0", UsageError, "fails on trial 0: division by zero"),
        ("9**9**9", UsageError, "at most 1000 bits"),
    ],
)
def test_a_bad_where_is_explained(where, kind, message):
    with pytest.raises(kind, match=message):
        found(config("x = 1"), where)


def test_where_points_out_a_misspelt_label_rather_than_search_for_it():
    with pytest.raises(ConfigError, match="did you mean `win`"):
        found(config("x = die(['win', 'loss'])", "{x: [win, loss]}"), "x == 'wn'")


def test_the_command_in_a_failed_cells_error_replays_it(tmp_path):
    rules = "x = 1 // (die(50) - len(word))"
    (tmp_path / "game.yaml").write_text(text(rules, more="dials: {word: [a b, cd]}"))
    command("run", "game.yaml", "--seed", "4", cwd=tmp_path)
    error = sweep.load(tmp_path / "results" / "game.parquet")["error"][0]
    done = command(*shlex.split(error.partition("replay: sweep")[2]), cwd=tmp_path)
    assert (done.returncode, done.stderr) == (1, "")
    assert "die(50) -> 3" in done.stdout
    assert done.stdout.endswith("The trial failed: line 4: division by zero\n")


def script_config(folder, source):
    (folder / "game.py").write_text(textwrap.dedent(source).strip())
    (folder / "game.yaml").write_text("model: {python: 'game.py:play', record: {x: number}}")
    return load_config(folder / "game.yaml")


def test_a_python_model_is_traced_with_the_hashes_of_its_run(tmp_path):
    source = """
        import random
        print("loading")
        def play(rng):
            card = rng.Bag([5]).draw()
            print("drew", card, end="")
            return {"x": hash("a") % 10**6 + random.randrange(10**6) + rng.die(1)}
    """
    game = script_config(tmp_path, source)
    df = sweep.run(tmp_path / "game.yaml", trials=5, jobs=1, out=tmp_path / "table.parquet")
    story = told(game, where=f"x == {df['x_max'][0]}")
    assert recorded(story) == df["x_max"][0]
    assert "\n game.py:4 | card = rng.Bag([5]).draw() draw() from 1 -> 5\n > drew 5\n" in story
    assert story.count("loading") == 1


def test_a_python_model_that_ends_its_process_is_told_up_to_there(tmp_path):
    game = script_config(tmp_path, "import os\ndef play(rng):\n  print('bye')\n  os._exit(7)")
    lines = []
    with pytest.raises(SweepError, match="exit status 7"):
        trace(game, 0, None, lines.append)
    assert lines[-1].endswith("> bye")


def test_the_shipped_python_model_is_traced_as_its_comment_says():
    example = (ROOT / "configs" / "monster_hunt.yaml").read_text().splitlines()[-1]
    done = command(*shlex.split(example)[2:], cwd=ROOT)
    assert done.stdout.endswith("survivors = 1\n")
    assert "> round 1: monster" in done.stdout
