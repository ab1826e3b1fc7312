"""Games whose right edits can be worked out by hand."""

import csv
from pathlib import Path

import pytest
import yaml
from typer.testing import CliRunner

from sweep.cli.app import build
from sweep.errors import SweepError

pytestmark = pytest.mark.usefixtures("workdir")

# A card wins `skill - 5 * cost` times in 100, which is 50 for all but those that are changed here.
RACE = "won = {(c := die(list(t))): die(100) <= t[c].skill - 5 * t[c].cost + bonus}"
BAND = {"won_lowest": {"min": 0.39}, "won_highest": {"max": 0.61}}


def game(count=4, skills=(), rules=RACE, **keys):
    rows = (f"C{n},{dict(skills).get(n, 75)},5,{n}\n" for n in range(count))
    Path("t.csv").write_text("name,skill,cost,art\n" + "".join(rows))
    config = {
        "tables": {"t": {"file": "t.csv", "key": "name"}},
        "model": {"rules": rules, "record": {"won": {"kind": "flag", "per": "card"}}},
        "targets": {"want": BAND},
        "method": "exact",
    }
    constants = {} if "bonus" in str(keys) else {"constants": {"bonus": 0}}
    Path("g.yaml").write_text(yaml.safe_dump(config | constants | keys))


def balance(*flags, vary="t.cost=1..20", jobs=1):
    """What it says, on one line, and its edits."""
    before = Path("t.csv").read_bytes()
    words = ["balance", "g.yaml", "--vary", vary, "--out", "e.csv", "--jobs", str(jobs), *flags]
    said = CliRunner().invoke(build(), words, catch_exceptions=False).stdout
    assert Path("t.csv").read_bytes() == before
    rows = csv.DictReader(Path("e.csv").read_text().splitlines())
    edits = {f"{r['key']}.{r['column']}": float(r["new"]) for r in rows if r["old"] != r["new"]}
    return " ".join(said.split()), edits


def test_it_makes_the_smallest_edits_and_no_others():
    game(skills={0: 105, 2: 55, 3: 84})  # 80, 30 and 59 wins
    said, edits = balance()
    assert edits == {"C0.cost": 9, "C2.cost": 3}
    assert "With 2 edits, the sheet meets" in said
    assert "C0 cost 5 9 won_rate 0.8 0.6 " in said
    assert said.endswith("sweep run g.yaml --set t.C0.cost=9 --set t.C2.cost=3")
    assert Path("e.csv").read_text().split()[:3] == [
        "table,key,column,old,new",
        "t,C0,cost,5,9",
        "t,C1,cost,5,5",
    ]


def test_it_measures_the_direction_and_takes_the_smaller_of_two_columns():
    game(skills={1: 55})
    assert balance(vary="t.skill=0..120")[1] == {"C1.skill": 64}
    assert balance("--vary", "t.skill=0..120")[1] == {"C1.skill": 64}
    assert balance("--vary", "t.skill=50..75")[1] == {"C1.cost": 3}


def test_a_sheet_that_meets_its_targets_gets_no_edit():
    game()
    said, edits = balance()
    assert "already meets" in said and not edits


def test_where_no_edits_meet_the_targets_it_gives_the_nearest():
    game(skills={0: 105, 2: 55})
    said, edits = balance(vary="t.cost=3..7")
    assert edits == {"C0.cost": 7, "C2.cost": 3}
    assert "Found no edits" in said and "outside the targets: won_rate of C0 (0.7)" in said
    assert balance("--edits", "1")[1] == {"C0.cost": 9}


def test_it_names_rows_that_do_not_answer_or_never_count():
    game(skills={0: 105}, rules=RACE.replace("list(t)", "list(t)[:3]"))
    said, edits = balance(vary="t.art=0..9")
    assert not edits
    assert "doesn't answer to art: won_rate of C0 (0.8)" in said
    assert "Never counted in won: C3" in said


def test_every_cell_must_meet_the_targets():
    game(skills={0: 85}, dials={"bonus": [0, 8]}, targets={"want": BAND, "across": ["bonus"]})
    said, edits = balance()
    assert edits == {"C0.cost": 7}
    assert "0.68 0.58 bonus = 8" in said


def test_with_a_dial_for_the_rows_each_edit_shows_its_own_cell():
    model = {"rules": "won = die(100) <= t[c].skill - 5 * t[c].cost", "record": {"won": "flag"}}
    targets = {"want": {"won_rate": "0.39..0.61"}}
    game(skills={0: 105, 2: 55}, model=model, dials={"c": {"each": "t"}}, targets=targets)
    said, _ = balance()
    assert "C0 cost 5 9 won_rate 0.8 0.6 c = C0 C2 cost 5 3 won_rate 0.3 0.4 c = C2" in said


def test_a_derived_name_follows_the_sheet():
    game(derived={"bonus": "40 - 4 * t['C0'].cost"})  # 70 wins for all, and one edit mends them
    assert balance()[1] == {"C0.cost": 8}


def test_a_figure_of_the_whole_game_takes_the_value_that_moves_it():
    rules = "x = sum(c.cost * c.art for c in t)"
    model = {"rules": rules, "record": {"x": "number"}}
    game(model=model, targets={"want": {"x_mean": "60..61"}}, tables={"t": "t.csv"})
    assert balance()[1] == {"3.cost": 15}


def test_a_value_with_which_the_game_fails_is_passed_over():
    game(skills={2: 55}, rules=f"{RACE}\nassert t['C2'].cost < 6")
    assert balance()[1] == {"C2.cost": 3}


@pytest.mark.slow
def test_sampling_finds_the_faults_in_a_long_sheet_alike_on_any_cores():
    skills = {3: 110, 17: 55, 30: 100}
    game(40, skills, method="sample", trials=40_000, dials={"bonus": [0, 1]}, baseline={"bonus": 0})
    said, edits = balance()
    assert edits.keys() == {"C3.cost", "C17.cost", "C30.cost"}
    assert all(40 < skills[int(name[1:-5])] - 5 * cost < 60 for name, cost in edits.items())
    assert balance(jobs=2) == (said, edits)


@pytest.mark.slow
def test_it_does_not_edit_a_game_to_make_up_for_too_few_trials():
    skills = {n: 70 + n % 3 * 5 for n in range(24)} | {7: 110}  # 45, 50 and 55 wins, but for one
    game(24, skills, method="sample", trials=12_000)
    said, edits = balance()
    assert edits.keys() == {"C7.cost"}
    assert "More trials" in said


@pytest.mark.slow
def test_a_python_model_is_balanced_too():
    lines = (
        "c = rng.die(list(t))",
        "won = rng.randint(1, 100) <= t[c]['skill'] - 5 * t[c]['cost']",
    )
    Path("m.py").write_text("\n  ".join(["def play(rng, t):", *lines, "return {'won': {c: won}}"]))
    model = {"python": "m.py:play", "record": {"won": {"kind": "flag", "per": "card"}}}
    game(2, {0: 110}, model=model, method="sample", trials=2000)
    assert balance()[1]["C0.cost"] in (11, 12)


@pytest.mark.parametrize(
    ("flags", "keys", "said"),
    [
        (["--vary", "t.cots=1..3"], {}, "did you mean `cost`"),
        (["--vary", "t.art=9..3"], {}, "runs backwards"),
        (["--vary", "t.art="], {}, "the range is empty"),
        (["--vary", "t.name=1..3"], {}, "names the rows"),
        (["--vary", "t.art=a,b"], {}, "only numbers"),
        (["--vary", "t.cost=1..3"], {}, "varied twice"),
        (["--vary", "u.cost=1..3"], {}, "no table is called `u`"),
        (["--out", "t.csv"], {}, "the config reads t.csv"),
        (["--set", "t.C1.skill=x"], {}, r"row 3, column B \(skill\): the trial fails on `x`"),
        ([], {"targets": None}, "has no `targets`"),
        ([], {"targets": {"levels": {"easy": BAND}}}, "balanced for every cell"),
    ],
)
def test_bad_input_is_refused(flags, keys, said):
    game(**keys)
    with pytest.raises(SweepError, match=said):
        balance(*flags)
