"""`meets` needs evidence, and no view writes over what a run needs or made."""

import os
from pathlib import Path

import pytest
from typer.testing import CliRunner

import sweep
from sweep.cli.app import build
from tests.runs import TABLE, game, posix_only, run

pytestmark = pytest.mark.usefixtures("workdir")


def said(*words):
    return CliRunner().invoke(build(), list(map(str, words)), catch_exceptions=False).output


def verdict(rules, want, record="number", **keys):
    keys = {"dials": {"n": [1]}, "trials": 400, **keys}
    run(game(rules, {"x": record}, targets={"want": want}, **keys), jobs=1, engine="python")
    return sweep.rank(sweep.load(TABLE))["verdict"][0]


RARE = "x = n + 10**9 * chance(1e-7)"


@pytest.mark.parametrize(
    ("rules", "column", "band", "sampled", "solved"),
    [
        (RARE, "x_mean", {"max": 2}, "unsure", "misses"),
        (RARE, "x_mean", {"min": 2}, "misses", "meets"),
        (RARE, "x_sd", {"max": 2}, "unsure", "misses"),
        (
            "a = []\nb = a\nif chance(1e-7): b.append(1)\nx = len(a)",
            "x_mean",
            {"max": 1},
            "unsure",
            "meets",
        ),
        ("x = 2 * n\nhand = [n]\nhand.append(die(6))", "x_mean", {"max": 2}, "meets", "meets"),
        ("hand = [n]\nhand.append(die(6))\nx = 2 * n", "x_max", {"max": 2}, "meets", "meets"),
        ("x = die(6)", "x_sd", {"max": 1.72}, "unsure", "meets"),
        ("x = die(6)", "x_sd", {"max": 2}, "meets", "meets"),
        ("x = die(6)", "x_max", {"max": 6}, "unsure", "meets"),
        ("x = die(6)", "x_max", {"max": 5}, "misses", "misses"),
        ("x = die(6)", "x_max", {"min": 6}, "meets", "meets"),
        ("x = die(6)", "x_min", {"min": 1}, "unsure", "meets"),
        ("x = die(6)", "x_median", {"max": 3}, "unsure", "meets"),
        ("x = die(5)", "x_median", "3..3", "meets", "meets"),
        ("x = die(5)", "x_median", {"max": 2}, "misses", "misses"),
    ],
)
def test_a_verdict_rests_on_evidence(rules, column, band, sampled, solved):
    assert verdict(rules, {column: band}) == sampled
    assert verdict(rules, {column: band}, method="exact") == solved


@pytest.mark.parametrize(("most", "expected"), [(0.5, "unsure"), (0.56, "meets"), (0.44, "misses")])
def test_a_quantile_of_too_many_values_to_list_has_an_interval(most, expected):
    rules = "import random\nx = random.random()"
    assert verdict(rules, {"x_median": {"max": most}}, trials=20_000) == expected


def test_a_search_is_not_sure_of_a_mean_that_never_varied():
    want = {"want": {"x_mean": {"max": 2}}}
    game(RARE + " * m", dials={"n": "1..2", "m": "1..9999"}, targets=want, search=20, trials=200)
    text = " ".join(said("run", "game.yaml", "--jobs", 1, "--engine", "python").split())
    assert "seem to meet" in text and "never varied" in text
    assert set(sweep.rank(sweep.load(TABLE))["verdict"]) == {"unsure"}


@pytest.mark.parametrize("method", ["sample", "exact"])
@pytest.mark.parametrize(
    "cards", [{"Mill": 2, "Well": 3, "Folly": 9}, ["Mill", "Well", "Folly"]], ids=type
)
def test_the_weakest_card_is_unknown_while_one_is_never_played(cards, method):
    rules, record = "x = {die(['Mill', 'Well']): chance(0.5)}", {"kind": "flag", "per": "card"}
    keys = {"constants": {"cards": cards}, "method": method}
    assert verdict(rules, {"x_lowest": {"max": 0.7}}, record, **keys) == "meets"
    assert verdict(rules, {"x_lowest": {"min": 0.3}}, record, **keys) == "unsure"
    for words in (["rank", TABLE], ["show", TABLE], ["show", TABLE, "--per", "card"]):
        assert "Never counted in x: Folly (of cards)" in said(*words)


@pytest.mark.parametrize("key", ["at", "cards[at]['id']"])
def test_a_card_that_never_counted_is_known_by_its_number_too(key):
    rules, want = f"at = die(n) - 1\nx = {{{key}: chance(0.5)}}", {"x_lowest": {"min": 0.3}}
    cards = {"cards": [{"id": 11}, {"id": 12}, {"id": 13}]}
    for per, n, expected in (("card", 2, "unsure"), ("card", 3, "meets"), ("turn", 2, "meets")):
        record = {"kind": "flag", "per": per}
        assert verdict(rules, want, record, constants=cards, dials={"n": [n]}) == expected


def test_a_change_that_never_varied_is_unsure_but_in_the_baseline_itself():
    keys = {"dials": {"n": [0, 1]}, "baseline": {"n": 0}}
    verdict("x = die(6) + n * 10**9 * chance(1e-7)", {"x_mean_change": {"max": 1}}, **keys)
    ranking = sweep.rank(sweep.load(TABLE))
    assert dict(zip(ranking.n, ranking.verdict, strict=True)) == {0: "meets", 1: "unsure"}


@pytest.fixture
def sheet():
    Path("data").mkdir()
    (path := Path("data/cards.csv")).write_text("Name,Power\nImp,1\n")
    want = {"want": {"x_mean": {"max": 5}}}
    game("x = cards[0].power + die(n)", tables={"cards": "data/cards.csv"}, targets=want, trials=9)
    run(jobs=1, engine="python")
    yield (whole := path.absolute())
    assert whole.read_text() == "Name,Power\nImp,1\n"


WRITERS = [
    f"export {TABLE}",
    f"rank {TABLE} --out",
    f"diff {TABLE} {TABLE} --out",
    "trials game.yaml --set n=1 --out",
]


@pytest.mark.parametrize("command", WRITERS, ids=lambda text: text.split()[0])
def test_no_command_writes_over_a_sheet_or_a_table(sheet, command):
    os.link(sheet, "same.csv")
    for name in ("data/cards.csv", "results/../data/cards.csv", sheet, "same.csv"):
        with pytest.raises(sweep.SweepError, match="the config reads"):
            said(*command.split(), name)
    Path("kept.csv").write_bytes(TABLE.read_bytes())
    with pytest.raises(sweep.SweepError, match="a run's table"):
        said(*command.split(), "kept.csv")
    for _ in range(2):
        assert "Wrote" in said(*command.split(), "cards.csv")


@posix_only
def test_a_run_does_not_follow_a_link_to_a_sheet(sheet):
    Path("out.parquet").symlink_to(sheet)
    with pytest.raises(sweep.SweepError, match="the config reads"):
        said("run", "game.yaml", "--out", "out.parquet")


@pytest.mark.parametrize("lost", [False, True])
def test_a_sheet_is_spared_from_another_folder_and_without_its_config(sheet, lost, monkeypatch):
    if lost:
        os.remove("game.yaml")
    monkeypatch.chdir("data")
    with pytest.raises(sweep.SweepError, match="the config reads"):
        said("export", ".." / TABLE, "cards.csv")
