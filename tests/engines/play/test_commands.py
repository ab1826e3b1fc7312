"""Best play through `run`, `check`, `trace`, `trials` and `strategy`."""

import re
from functools import partial
from pathlib import Path

import pandas as pd
import pytest

import sweep
from sweep.config.config import Overrides
from sweep.config.load import load_config
from sweep.errors import UsageError
from sweep.runner.notes.progress import Progress
from sweep.runner.reproduce import reproduce
from sweep.runner.run import run_config
from sweep.runner.session import Options
from sweep.trace.trial import trace
from sweep.views.strategy.file import write_strategy
from sweep.views.strategy.text import explanation, solved
from tests import runs
from tests.engines.play.support import GAMES, written

# One reroll, for a price. For free it is taken below 4, and the game is worth 4.25.
REROLL = """
    x = die(6)
    moves = {}
    move = choose(["keep", "reroll", "=quit"])
    moves[move] = True
    if move != "keep":
        x = die(6) - price if move == "reroll" else 0
    changed = move != "keep"
"""
RECORDS = {
    "x": "number",
    "moves": {"kind": "flag", "per": "move"},
    "changed": {"kind": "flag", "when": "x == 6"},
}


@pytest.fixture
def reroll(tmp_path):
    keys = {"dials": {"price": [0, 1, 2]}, "require": ["price < 2"], "baseline": {"price": 0}}
    return written(tmp_path, REROLL, record=RECORDS, trials=1000, **keys)


def run(path, **options):
    table = sweep.run(path, out=path.with_suffix(".parquet"), jobs=1, quiet=True, **options)
    assert table["error"].isna().all(), table["error"].tolist()
    return table


def explained(path, *sets):
    config = load_config(path, Overrides(sets=sets))
    return "\n".join(explanation(config, *solved(config)))


@pytest.mark.parametrize(("method", "error"), [("exact", 1e-12), ("auto", 1e-12), ("sample", 0.15)])
def test_records_measure_the_game_as_so_played(reroll, method, error):
    table = run(reroll, method=method)
    assert table["x_mean"].tolist() == pytest.approx([17 / 4, 23 / 6], abs=error)
    assert table["x_mean_change"][1] == pytest.approx(23 / 6 - 17 / 4, abs=error)
    assert table["changed_rate"][0] == pytest.approx(1 / 3, abs=error)
    moves = sweep.load(reroll.with_suffix(".parquet"), per="move").query("move == 'reroll'")
    assert moves["moves_counted"].tolist() == pytest.approx([1 / 2, 1 / 3], abs=error)


@pytest.mark.parametrize("method", ["exact", "sample"])
def test_a_table_of_best_play_reproduces(reroll, method):
    run(reroll, method=method, trials=100)
    same, lines = reproduce(reroll.with_suffix(".parquet"), False, Progress(True))
    assert same, lines


@pytest.mark.parametrize("method", ["exact", "sample"])
def test_best_play_is_reused_until_the_aim_changes(tmp_path, method):
    def again(prices, aim="x"):
        path = written(tmp_path, REROLL, aim, dials={"price": prices}, method=method, trials=100)
        options = Options(out=tmp_path / "t.parquet", jobs=1)
        summary = run_config(load_config(path), options, Progress(True))
        return summary.reused, sweep.load(summary.path)["x_mean"].tolist()

    _, (free,) = again([0])
    reused, (same, _) = again([0, 1])
    assert (reused, same) == (1, free)
    assert again([0, 1], aim="-x") == (0, [0, 0])


@pytest.mark.slow
@pytest.mark.usefixtures("workdir")
def test_sampled_best_play_that_is_killed_carries_on_to_the_same_rows():
    config = written(Path(), REROLL, constants={"price": 1}, trials=6_000_000)
    with runs.started("run", config, "--jobs", 1) as process:
        parts = partial(runs.CHECKPOINTS.glob, "*.part")
        runs.wait_until(lambda: any(path.stat().st_size for path in parts()), process)
    assert runs.run(config, jobs=1).resumed_trials > 0
    assert runs.rows() == runs.afresh(config, jobs=1)


def test_targets_rank_the_cells_as_best_played(tmp_path):
    keys = {"dials": {"price": [0, 1, 2]}, "targets": {"want": {"x_mean": "3.7..4"}}}
    ranking = sweep.rank(run(written(tmp_path, REROLL, method="exact", **keys)))
    assert ranking["price"].tolist() == [1, 2, 0]  # worth 23/6, 43/12 and 17/4


def test_both_engines_play_the_same_trials(reroll):
    rows = [
        sweep.trials(reroll, trials=50, engine=e, jobs=1, quiet=True) for e in ("native", "python")
    ]
    pd.testing.assert_frame_equal(*rows)
    assert rows[0]["x"].nunique() > 3


def test_one_config_may_solve_one_cell_and_think_in_another(tmp_path):
    rules = "a = die(2)\nx = a == (choose([1, 2], think=n) if n >= 0 else choose([1, 2]))"
    table = run(written(tmp_path, rules, dials={"n": [-1, 1]}, method="auto", trials=20))
    assert table[["method", "x_mean"]].values.tolist() == [["exact", 1], ["sample", 1]]


def test_a_trace_shows_what_each_option_is_worth():
    config, lines = load_config(GAMES / "red_and_black.yaml", Overrides(sets=("each=1",))), []
    assert trace(config, 0, "winnings == 1", lines.append)
    notes = [line.rpartition("  ")[2] for line in lines if " seat 0" in line]
    assert notes == [
        *("'draw' is worth 0.5 to seat 0", "'stop' is worth 0 to seat 0", "seat 0 chooses 'draw'"),
        *("'stop' is worth 1 to seat 0", "'draw' is worth 0 to seat 0", "seat 0 chooses 'stop'"),
    ]


def test_a_strategy_is_told_in_short_rules(reroll):
    text = explained(reroll, "price=0")
    assert "by x: reroll at 3 or less; keep at 4 or more" in text
    assert "Never best, in any situation: =quit" in text
    assert f"would cost {4.25 - 7 / 3:.3g} of the aim each time" in text


def test_a_strategy_with_one_usual_option_lists_its_exceptions(tmp_path):
    rules = "hand = pool(3, 6)\nx = (choose(['pass', 'show']) == 'show') == (hand == [1, 2, 3])"
    lines = explained(written(tmp_path, rules)).splitlines()[-2:]
    assert [re.split("  +", line.strip()) for line in lines] == [
        ["hand is [1, 2, 3]", "show", f"{6 / 216:.3g}"],
        ["otherwise", "pass", f"{210 / 216:.3g}"],
    ]


def test_a_strategy_points_out_a_choice_that_never_matters(tmp_path):
    assert "never matters" in explained(written(tmp_path, "c = choose([1, 2])\nx = c == die(2)"))


@pytest.mark.slow
def test_in_pig_you_hold_at_21_at_the_start():
    lines = explained(GAMES / "pig.yaml", "goal=100").splitlines()
    (start,) = (line for line in lines if "scores[0] is 0, scores[1] is 0  " in line)
    assert "hold at 21 or more" in start


def test_a_strategy_needs_one_cell_and_a_solved_choice(reroll):
    with pytest.raises(UsageError, match="--set price=0"):
        explained(reroll)
    with pytest.raises(UsageError, match="no best play"):
        explained(GAMES / "pig_thinker.yaml")


@pytest.mark.parametrize(
    ("name", "read", "quit"),
    [("s.csv", pd.read_csv, "'=quit"), ("s.parquet", pd.read_parquet, "=quit")],
)
def test_a_strategy_file_has_a_row_for_each_situation_and_option(reroll, name, read, quit):
    config, path = load_config(reroll, Overrides(sets=("price=1",))), reroll.with_name(name)
    write_strategy(config, solved(config)[1], path)
    rows = read(path)
    assert list(rows) == ["line", "seat", "x", "option", "value", "best", "share", "reached"]
    assert rows["reached"].tolist() == pytest.approx([1 / 6] * 18)
    assert rows.query("x == 2")[["option", "value", "best"]].values.tolist() == [
        ["keep", 2, False],
        ["reroll", pytest.approx(2.5), True],
        [quit, 0, False],
    ]
