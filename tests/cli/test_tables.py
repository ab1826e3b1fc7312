"""What may stand for a table, and the small flags of the views."""

import webbrowser
from pathlib import Path

import pytest
from typer.testing import CliRunner

import sweep
from sweep.cli.app import build
from sweep.errors import UsageError
from tests.runs import game, run, scripted

pytestmark = pytest.mark.usefixtures("workdir")


def typed(*words):
    return CliRunner().invoke(build(), words, catch_exceptions=False)


def test_a_name_or_a_config_stands_for_its_table():
    game(name="duel")
    with pytest.raises(UsageError, match=r"no results.duel.parquet yet.*sweep run game.yaml"):
        typed("show", "game.yaml")
    run(engine="python")
    Path("duel").mkdir()
    shown = typed("show", "results/duel.parquet")
    assert (shown.stderr, "3 cells" in shown.stdout) == ("", True)
    for word in ("duel", "duel.parquet", "game", "game.yaml"):
        assert typed("show", word).output == shown.output
    assert len(sweep.load("duel")) == 3
    assert typed("export", "duel", "duel.csv").exit_code == 0
    assert "Nothing moved" in typed("diff", "duel", "game.yaml").stdout
    with pytest.raises(UsageError, match="did you mean `duel`"):
        typed("show", "dual")


@pytest.mark.parametrize("file", ["game.yaml", "rules.py", "cards.csv"])
def test_a_view_says_which_file_has_changed_since(file, monkeypatch):
    config = "tables: {cards: {file: cards.csv, key: name}}\ntrials: 1\n"
    Path("game.yaml").write_text(config + "model: {rules: rules.py, record: {x: number}}")
    Path("rules.py").write_text("x = cards['Imp']['cost'] + 1")
    Path("cards.csv").write_text("name,cost\nImp,1\n")
    run("game.yaml", "cards.Imp.cost=5", trials=3, engine="python")
    assert typed("show", "game").stderr == ""  # flags are no edit
    Path(file).write_text(Path(file).read_text().replace("1", "2"))
    assert typed("show", "game").stderr.startswith(f"note: {file} has changed since results")
    monkeypatch.chdir("results")
    assert f"{file} has changed" in typed("show", "../results/game.parquet").stderr


def test_a_distribution_has_each_values_chance():
    rules = "x = roll(n, 4)\nsize = 'big' if x > 3 else 'small'"
    run(game(rules, {"x": "number", "size": ["big", "small"]}, method="exact"))
    lines = typed("show", "game", "--distribution", "x", "--where", "n == 2").stdout.splitlines()
    assert lines[0] == "n = 2"
    ways = [1, 2, 3, 4, 3, 2, 1]
    expected = [[at + 2, way / 16, sum(ways[at:]) / 16] for at, way in enumerate(ways)]
    assert [list(map(float, line.split()[:3])) for line in lines[3:10]] == expected
    assert [line.count("█") for line in lines[3:10]] == [10 * way for way in ways]
    assert lines[-1] == "1 of 3 cells, exact."
    lines = typed("show", "game", "--distribution", "size", "--sort", "x_mean").stdout.splitlines()
    assert [line.split()[:2] for line in lines[3:5]] == [["big", "0.25"], ["small", "0.75"]]
    with pytest.raises(UsageError, match="did you mean `x`"):
        typed("show", "game", "--distribution", "x_mean")


def test_a_report_opens_if_asked(monkeypatch):
    opened = []
    monkeypatch.setattr(webbrowser, "open", lambda address: opened.append(address) or True)
    run(game(), engine="python")
    typed("report", "game")
    assert opened == []
    typed("report", "game", "--open")
    assert opened == [Path("results/game.html").absolute().as_uri()]


def test_a_brief_trace_has_only_the_prints_even_of_a_long_trial():
    rules = (
        "x = 0\nfor n in range(12_000):\n    x += 1\n    if n % 5_500 == 0:\n        print('at', n)"
    )
    lines = typed("trace", game(rules, dials={}), "--brief").stdout.splitlines()
    assert lines[2:] == ["at 0", "at 5500", "at 11000", "", "Recorded:", "  x = 12000"]


@pytest.mark.slow
def test_a_python_model_is_traced_briefly_and_its_edit_is_noticed():
    run(scripted("def play(rng):\n    print('hello')\n    return {'x': rng.die(1)}", dials={}))
    lines = typed("trace", "game.yaml", "--brief").stdout.splitlines()
    assert lines[2:] == ["hello", "", "Recorded:", "  x = 1"]
    assert typed("show", "game").stderr == ""
    Path("game.py").write_text("def play(rng):\n    return {'x': 2}")
    assert "game.py has changed" in typed("show", "game").stderr
