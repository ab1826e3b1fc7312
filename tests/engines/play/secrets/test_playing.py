"""Games with secrets, through the commands."""

import json
from collections import defaultdict

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sweep
from sweep.config.load import load_config
from sweep.engines.paused.game import OFFER
from sweep.engines.play.paused_cells import PausedModel
from sweep.engines.play.sitting import Sitting
from sweep.runner.notes.choices import audit
from sweep.runner.notes.progress import Progress
from sweep.runner.reproduce import reproduce
from tests.engines.play.secrets.test_values import GAMES, written
from tests.test_reference import said

pytestmark = pytest.mark.usefixtures("workdir")

KUHN = GAMES / "kuhn.yaml"


def run(config, **keys):
    return sweep.run(config, jobs=1, quiet=True, out="t.parquet", **keys)


def advice_in_every_deal(*options):
    """After these options: by the deal, the options' shares."""
    config = load_config(KUHN)
    cell = PausedModel(config.model, config.limits).cell(config.cells.inputs(0))
    sitting, found = Sitting(cell, cell.solved().game.setting), {}
    for state in range(60):
        stops = [sitting.begin(state << 40), *map(sitting.take, options)]
        assert stops[-1] == OFFER
        shares = sitting.advice().shares
        cards = sitting.game.variables(["cards", "cards[0]", "cards[1]"])
        found[tuple(cards.get("cards") or cards.values())] = tuple(shares)
    assert len(found) == 6
    return found


def test_changing_only_what_a_seat_cannot_see_never_changes_its_play():
    for options in [], [0], [1], [0, 1]:
        seat, by_own_card = len(options) % 2, defaultdict(set)
        for cards, shares in advice_in_every_deal(*options).items():
            by_own_card[cards[seat]].add(shares)
        assert [len(shares) for shares in by_own_card.values()] == [1, 1, 1]
        assert by_own_card[0] != by_own_card[2]


def test_play_is_sensible_where_best_play_never_comes():
    """Whatever came before, the best card calls a bet and the worst folds."""
    found = advice_in_every_deal(0, 1)
    assert (found[2, 0], found[0, 1]) == ((0, 1), (1, 0))


@pytest.mark.slow
def test_trials_follow_the_mixes_on_both_engines():
    native, python = (
        run(KUHN, method="sample", trials=600, engine=name, fresh=True)
        for name in ("native", "python")
    )
    pd.testing.assert_frame_equal(native, python)
    (row,) = run(KUHN, method="sample", trials=200_000).itertuples()
    assert row.first_mean == pytest.approx(-1 / 18, abs=0.01) and row.aim_gap == 0


def test_the_gap_is_kept_on_reuse_and_is_null_with_think(tmp_path):
    rules = """
        a = choose([0, 1], 0, secret=True) if solved else choose([0, 1], 0, think=2, secret=True)
        b = choose([0, 1], 1) if solved else choose([0, 1], 1, think=2)
        x, y = [[2, 0], [0, 1]][a][b], [[0, 3], [1, 0]][a][b]
    """
    keys = {"dials": {"solved": [True, False]}, "baseline": {"solved": True}, "trials": 20}
    path = written(tmp_path, rules, aim="[x, y]", **keys)
    first, again = run(path), run(path)
    assert 0 < first["aim_gap"][0] < 3e-4 and first["aim_gap"].isna().tolist() == [False, True]
    pd.testing.assert_frame_equal(first, again)


def test_a_dial_may_be_called_aim_gap_only_face_up(tmp_path):
    keys = {"rules": "x = reveal(choose([aim_gap, 0]))", "dials": {"aim_gap": [1]}}
    assert load_config(written(tmp_path, face_up=True, **keys))
    with pytest.raises(sweep.SweepError, match="a column that sweep makes itself"):
        load_config(written(tmp_path, **keys))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("platform", "column", "same"),
    [(None, "first_sd", False), ("Other", "first_sd", True), ("Other", "first_mean", False)],
)
def test_on_another_machine_only_the_aim_must_reproduce(workdir, platform, column, same):
    run(KUHN)
    rows, path = pq.read_table("t.parquet"), workdir / "t.parquet"
    attrs = json.loads(pq.read_metadata(path).metadata[b"PANDAS_ATTRS"])
    attrs["sweep"]["platform"] = platform or attrs["sweep"]["platform"]
    rows = rows.set_column(rows.column_names.index(column), column, pa.array([0.5]))
    pq.write_table(rows.replace_schema_metadata({"PANDAS_ATTRS": json.dumps(attrs)}), path)
    assert reproduce(path, False, Progress(quiet=True))[0] == same


@pytest.mark.parametrize(
    ("game", "lines"),
    [
        ("kuhn", ["seat 0: cards[1], deck", "seat 1: cards[0], deck"]),
        ("kuhn_classes", [f"seat {n}: game.deck, game.players[{1 - n}].hand" for n in range(2)]),
        ("biased_rps", ["seat 0: nothing", "seat 1: a"]),
    ],
)
def test_the_audit_is_in_the_users_names(game, lines):
    assert [line.strip() for line in audit(load_config(GAMES / f"{game}.yaml"))[1:]] == lines


def test_the_audit_finds_rare_secrets(tmp_path):
    rules = """
        bonus = die(6) if reveal(die(60)) == 1 else 0
        toll = die(6)
        if reveal(die(40)) > 1:
            reveal(toll)
        x = choose([0, 1]) * (bonus - toll)
    """
    assert audit(load_config(written(tmp_path, rules)))[1:] == ["  seat 0: bonus, toll"]


def test_check_catches_a_forgotten_reveal_in_a_game_too_large_to_solve(tmp_path):
    rules = """
        deck = Bag(range(52))
        hands = [reveal(deck.draw(7), to=seat) for seat in range(2)]
        trump = die(4) - 1
        a, b = [choose(hands[seat], seat, think=1, secret=True) for seat in range(2)]
        x = (a % 4 == trump) - (b % 4 == trump)
    """
    assert "seat 0: deck, hands[1], trump\n" in said("check", written(tmp_path, rules, trials=1))


@pytest.mark.slow
def test_strategy_names_the_cards_that_a_seat_has_seen_of_a_long_shuffle(tmp_path):
    rules = """
        cards = shuffled([1, 2] * 7)
        reveal(cards[3])
        x = int(choose([1, 2]) == cards[3] and cards[0] > 0)
    """
    assert "cards[3] is 2" in said("strategy", written(tmp_path, rules))


def test_strategy_gives_mixes_by_what_the_seat_knows():
    lines = [" ".join(x.split()) for x in said("strategy", KUHN, "--out", "s.csv").splitlines()]
    # The second seat's best play is unique.
    assert any(x.startswith("cards[1] is 0 bet one time in three, otherwise check") for x in lines)
    calls = pd.read_csv("s.csv").query("seat == 1 and option == 'call'")
    assert calls.set_index("cards[1]")["share"].to_dict() == pytest.approx({0: 0, 1: 1 / 3, 2: 1})
    assert calls["cards[0]"].isna().all()


def test_strategy_tells_what_a_seat_remembers_but_no_variable_holds(tmp_path):
    rules = (
        "card = die(2)\nreveal(card if chance(0.8) else 3 - card, to=0)\nx = choose([1, 2]) - card"
    )
    text = " ".join(said("strategy", written(tmp_path, rules + "\nx = -abs(x)")).split())
    assert "what it was shown is 1 take 1" in text and "what it was shown is 2 take 2" in text
