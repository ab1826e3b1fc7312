"""The runs of `sweep watch`, a step at a time, with a dict for its page."""

import os
import shutil
import threading
from contextlib import ExitStack, contextmanager
from html import unescape
from pathlib import Path

import pytest

import sweep
from sweep.config.config import Overrides
from sweep.errors import UsageError
from sweep.runner.session import Options
from sweep.runner.store.lock import claim
from sweep.views.results import Results
from sweep.watch import looks, pacing, saves, versions, watcher
from sweep.watch.display import Display
from sweep.watch.orders import Order, Orders, PageQuestion

CONFIG = """\
tables: {cards: {file: cards.csv, key: name}}
model: {rules: rules.py, record: {hit: number}}
method: exact
"""
GAME, RULES, CARDS = map(Path, ("game.yaml", "rules.py", "cards.csv"))
TABLE = Path("results/game.parquet")


class Page(dict):
    def __init__(self):
        self.log, self.said, self.on_show = [], [], lambda parts: None
        self.raw = {}

    def show(self, **parts):
        self.raw |= parts
        parts = {name: unescape(str(html)) for name, html in parts.items()}
        self.update(parts)
        self.log.append(parts)
        self.on_show(parts)

    def order(self, *words, **more):
        self.orders.given.append(Order(*words, **more))
        self.step()

    def listed(self):
        return [(one.number, one.figures["hit_mean"]) for one in self.sitting.versions]


@pytest.fixture(autouse=True)
def files(workdir, monkeypatch):
    monkeypatch.setattr(watcher, "GRACE_SECONDS", 0)
    monkeypatch.setattr(saves, "QUIET_SECONDS", 0)
    monkeypatch.setattr(saves, "SHRUNK_SECONDS", 0)
    monkeypatch.setattr(watcher, "LONG_SECONDS", 1000)
    GAME.write_text(CONFIG)
    RULES.write_text("hit = die(4) + cards['Imp']['attack']")
    attack(1)


@contextmanager
def started(*sets):
    page, options = Page(), Options(jobs=1, engine="python", overrides=Overrides(sets=sets))
    with versions.WatchSitting.of(GAME, None) as page.sitting:
        page.orders, display = Orders(), Display(page.show, page.said.append, page.sitting)
        made = watcher.Watcher(GAME, options, page.orders, page.sitting, display)
        page.saves = made._saves
        page.step, page.wait = made.step, made.wait
        yield page


@pytest.fixture
def watching():
    with started() as page:
        yield page


def attack(value):
    """Save the sheet as many editors do: under another name first."""
    Path("draft").write_text(f"name,attack\nImp,{value}\n")
    os.replace("draft", CARDS)


def kept():
    return sorted(sweep.load(path).hit_mean[0] for path in Path("results/history").glob("*"))


def test_each_save_writes_the_table_and_says_what_moved(watching):
    watching.step()
    assert "<b>3.5</b>" in watching["report"]
    attack(3)
    assert watching.saves.pending
    watching.step()
    assert "<b>5.5</b>" in watching["report"]
    assert sweep.load("game").hit_mean[0] == 5.5
    moved = watching["moved"]
    assert "Imp: attack 1 → 3" in moved
    assert ">+2<" in moved
    attack(3)
    watching.step()
    assert watching["moved"] == moved
    assert watching.listed() == [(1, "3.5"), (2, "5.5")]
    assert kept() == [3.5]


def test_any_two_versions_compare_and_the_way_back_is_told(watching):
    for value in (1, 3, 8):
        attack(value)
        watching.step()
    assert kept() == [3.5, 5.5]
    dropped, asked = PageQuestion(1, 2), PageQuestion(3, 1)
    dropped.reply.cancel()
    watching.orders.asked.extend([dropped, asked])
    watching.step()
    assert ">-7<" in asked.reply.result(0)
    earlier = looks.earlier(watching.sitting, 2)
    assert "<b>5.5</b>" in earlier["report"]
    assert "Imp: attack 8 → 3" in earlier["way_back"]


def test_a_second_save_during_a_comparison_loses_no_edit(watching):
    GAME.write_text(CONFIG.replace("method: exact", "trials: 50"))
    watching.step()
    attack(2)
    rules = RULES.read_text() + " + 10"
    watching.on_show = lambda parts: (
        "Comparing" in parts.get("moved", "") and RULES.write_text(rules)
    )
    watching.step()
    watching.on_show = lambda parts: None
    watching.step()
    for told in ("version 1 to 3", "attack 1 → 2", f"+ {rules}", ">+11<"):
        assert told in watching["moved"]


def test_a_tried_value_acts_as_a_flag_and_is_undone():
    GAME.write_text(CONFIG + "constants: {bonus: 0}")
    RULES.write_text(RULES.read_text() + " + bonus")
    before = [file.read_bytes() for file in (GAME, RULES, CARDS)]
    with started("bonus=10") as page:
        page.step()
        page.order("try", "cards.Imp.attack", "5")
        page.order("try", "bonus", "20")
        assert sweep.load("game").hit_mean[0] == 27.5
        assert "cards.Imp.attack = 5" in page["tried"]
        assert "bonus: 0 → 20" in page["report"]
        page.order("undo", "bonus")
        page.order("undo")
        assert page["tried"].strip() == ""
        page.order("restore", version=3)
        figures = [figure for _, figure in page.listed()]
        assert figures == ["13.5", "17.5", "27.5", "17.5", "13.5", "27.5"]
    assert [file.read_bytes() for file in (GAME, RULES, CARDS)] == before


@pytest.mark.parametrize(
    ("name", "value", "told"),
    [
        ("cards.Imp.attack", "1,2", "holds one value"),
        ("cards.Ogre.attack", "1", "has no `Ogre`"),
        ("cards.Imp.attack", "exit(1)", "is text"),
        ("model", "{python: x.py}", "no dial or constant"),
    ],
)
def test_a_value_that_fails_is_not_taken(watching, name, value, told):
    watching.step()
    watching.order("try", "cards.Imp.attack", "2")
    shown = watching["report"], watching["status"]
    watching.order("try", name, value)
    assert told in watching["tried"]
    assert "cards.Imp.attack = 2" in watching["tried"]
    assert (watching["report"], watching["status"], watching["mistake"]) == (*shown, "")
    assert sweep.load("game").hit_mean[0] == 4.5


def test_the_values_on_offer_are_those_that_a_flag_can_set():
    GAME.write_text(
        CONFIG.replace("tables: {", "tables: {plain: cards.csv, ")
        + "constants: {deck: {a.b: [1, 2], 3: [{x: 1}]}}\ndials: {n: 1..2, d: {options: {u: 1}}}"
    )
    RULES.write_text("hit = len(str([cards, plain, deck, n, d]))")

    def leaves(offers, path=()):
        for key, _, inside in offers:
            if isinstance(inside, str):
                yield ".".join((*path, key)), inside
            else:
                yield from leaves(inside, (*path, key))

    with started() as page:
        page.step()
        with Results.open(TABLE) as results:
            found = dict(leaf for some in looks.offers(results).values() for leaf in leaves(some))
    assert found == {
        **{"plain.0.name": "Imp", "plain.0.attack": "1", "cards.Imp.attack": "1"},
        **{"deck.a.b": "[1, 2]", "deck.3.0.x": "1", "n": "1..2", "d": "[u]"},
    }
    again = sweep.run(GAME, set=list(map("=".join, found.items())), out="again.parquet", quiet=True)
    assert list(again.hit_mean) == list(sweep.load("game").hit_mean)


def test_a_python_model_is_offered_only_the_columns_that_it_names():
    GAME.write_text(
        CONFIG.replace("rules: rules.py", "python: rules.py:play").replace(
            "method: exact", "trials: 2"
        )
    )
    RULES.write_text("def play(cards):\n    return {'hit': cards['Imp']['attack']}")
    CARDS.write_text("name,attack,fee\nImp,1,900\n")
    with started() as page:
        page.step()
    assert ("attack" in page["offers"], "fee" in page["offers"]) == (True, False)


def test_a_file_that_a_python_model_reads_is_watched_even_after_a_failure():
    GAME.write_text("model: {python: rules.py, record: {hit: number}}\ntrials: 2")
    RULES.write_text("import sqlite3\nhit = int(open('n').read())\nopen('out.txt', 'a').write('.')")
    Path("n").write_text("oops")
    with started() as page:
        page.step()
        assert "oops" in page["mistake"]
        Path("n").write_text("7")
        page.step()
        assert page.listed() == [(1, "7")] and not page.saves.pending


@pytest.mark.parametrize("mistaken", [False, True])
def test_a_restart_has_the_versions_the_last_result_and_what_moved(mistaken):
    with started() as page:
        page.step()
        attack(2)
        page.step()
        with pytest.raises(UsageError, match="another `sweep watch`"), started():
            pass
    GAME.write_text("model: [") if mistaken else attack(7)
    with started() as page:
        assert "<b>4.5</b>" in page["report"]
        page.step()
        assert bool(page["mistake"]) == mistaken
        assert page.listed() == [(1, "3.5"), (2, "4.5"), (3, "9.5")][: 3 - mistaken]
        assert ("attack 1 → 2" if mistaken else "attack 2 → 7") in page["moved"]


def test_a_sitting_is_bounded_and_outlives_damage(monkeypatch):
    monkeypatch.setattr(versions, "MAX_VERSIONS", 3)
    with started() as page:
        for value in range(5):
            attack(value)
            page.step()
        folder = page.sitting.table(5).parent
    assert sorted(path.stem for path in folder.glob("*.parquet")) == ["3", "4", "5"]
    assert kept() == [2.5, 3.5, 4.5, 5.5]
    (folder / "4.parquet").write_text("damaged")
    with started() as page:
        assert page.listed() == [(3, "4.5"), (5, "6.5")]
    (folder / "sitting.json").write_text('{"versions": 3')
    with started() as page:
        assert page.listed() == [(1, "6.5")]


def test_it_waits_for_another_run_and_says_when_one_changes_the_table(watching, monkeypatch):
    monkeypatch.setattr(watcher, "RETRY_SECONDS", 0)
    with ExitStack() as other_run:
        other_run.enter_context(claim(TABLE))
        watching.on_show = lambda parts: (
            "another run" in parts.get("status", "") and other_run.close()
        )
        watching.step()
    assert not any(parts.get("mistake") for parts in watching.log)
    assert "Up to date" in watching["status"]

    sweep.run(GAME, set="cards.Imp.attack=10", quiet=True)
    watching.wait()
    watching.step()
    assert "Another run changed the table" in watching["status"]
    assert "<b>12.5</b>" in watching["report"]
    watching.order("run")
    assert watching.listed() == [(1, "3.5"), (2, "12.5"), (3, "3.5")]
    shutil.rmtree("results")
    watching.step()
    assert "changed or removed" in watching["status"]
    watching.order("run")
    assert [figure for _, figure in watching.listed()] == ["3.5"]


def test_a_run_in_which_every_cell_fails_replaces_nothing_and_keeps_its_warnings(watching):
    CARDS.write_text("name,attack\nImp,1\nElf,2\nOrc,3\nYak,4\n")
    watching.step()
    good = TABLE.read_bytes()
    CARDS.write_text(CARDS.read_text().replace("Imp,1", "Imp,3g"))
    watching.step()
    assert (TABLE.read_bytes(), kept()) == (good, [])
    for told in (watching["mistake"], watching.said[-1]):
        assert "warning: cards.csv" in told and "3g" in told


def test_a_runs_warnings_are_shown_as_text(watching):
    GAME.write_text(CONFIG + "dials: {idle: [<b>, x]}")
    watching.step()
    assert "with 1 warning" in watching["status"]
    assert "nothing uses the dial `idle`" in watching["notes"]
    assert "<b>" not in watching.raw["notes"]


@pytest.mark.parametrize(
    ("file", "text", "told"),
    [
        (GAME, CONFIG + "trails: 5", "game.yaml:4:1"),
        (GAME, "", "the config is empty"),
        (RULES, "hit = 1\nhit = <b>", "rules.py:2:7"),
        (RULES, "x = 0\nhit = die(4) // x", "line 2"),
        (CARDS, "PK\x03\x04", "is a workbook"),
        (CARDS, None, "there is no file cards.csv"),
    ],
)
def test_a_mistake_shows_over_the_last_good_result_until_it_is_mended(watching, file, text, told):
    watching.step()
    good, before = watching["report"], file.read_text()
    file.unlink() if text is None else file.write_text(text)
    watching.step()
    assert told in watching["mistake"]
    assert told in watching.said[-1]
    assert watching["report"] == good
    file.write_text(before)
    assert watching.saves.pending
    watching.step()
    assert watching["mistake"] == ""
    assert sweep.load("game").hit_mean[0] == 3.5


def test_a_sheet_that_the_config_gains_is_watched_and_lock_files_are_not(watching):
    watching.step()
    Path("data").mkdir()
    Path("data/new.csv").write_text("name,attack\nImp,1\nImp,2\n")
    GAME.write_text(CONFIG.replace("cards.csv", "data/new.csv"))
    watching.step()
    assert "is also at" in watching["mistake"]
    for name in ("~$new.csv", ".~lock.new.csv#", "new.csv~"):
        Path("data", name).write_text("x")
    assert not watching.saves.pending
    threading.Timer(0.05, Path("data/new.csv").write_text, ["name,attack\nImp,7\n"]).start()
    assert watching.saves.wait(60)
    while "<b>9.5</b>" not in watching["report"]:
        watching.saves.wait(0.1)
        watching.step()
    attack(2)
    assert not watching.saves.pending


def test_a_half_written_file_is_waited_for(watching, monkeypatch):
    monkeypatch.setattr(saves, "SHRUNK_SECONDS", 60)
    watching.step()
    CARDS.write_text("name,att")
    threading.Timer(0.2, attack, [20]).start()
    watching.step()
    assert "<b>22.5</b>" in watching["report"]
    assert not any(parts.get("mistake") for parts in watching.log)


def test_a_long_run_shows_rough_figures_first_and_a_stop_or_a_save_ends_it(watching, monkeypatch):
    monkeypatch.setattr(watcher, "LONG_SECONDS", 100)
    monkeypatch.setattr(watcher, "MAX_ROUGH_TRIALS", 50)
    monkeypatch.setattr(pacing, "TELL_SECONDS", 0.05)
    monkeypatch.setattr(pacing, "WARM_UP_SECONDS", 0)
    GAME.write_text(CONFIG.replace("method: exact", "trials: 1000000000"))

    def when_under_way(act):
        watching.on_show = lambda parts: "under way: " in parts.get("status", "") and act()

    when_under_way(lambda: watching.orders.given.append(Order("stop")))
    watching.step()
    watching.step()
    assert "Stopped" in watching["status"]
    when_under_way(lambda: GAME.write_text(CONFIG))
    watching.order("run")
    assert "Rough figures</b> 1 cell, 50 trials" in watching["report"]
    assert "Rough figures. The full run is under way: 0%" in watching["status"]
    assert not Path("results/game.parquet").exists()
    watching.step()
    assert "Rough" not in watching["report"] + watching["status"]
    assert "<b>3.5</b>" in watching["report"]
