"""The runs of `sweep watch`, a step at a time, with a dict for its page."""

import os
import threading
from contextlib import closing
from html import unescape
from pathlib import Path

import pytest

import sweep
from sweep.runner.session import Options
from sweep.watch import pacing, saves, watcher
from sweep.watch.display import Display

CONFIG = """\
tables: {cards: {file: cards.csv, key: name}}
model: {rules: rules.py, record: {hit: number}}
method: exact
"""
GAME, RULES, CARDS = map(Path, ("game.yaml", "rules.py", "cards.csv"))


class Page(dict):
    def __init__(self):
        self.log, self.said, self.on_show = [], [], lambda parts: None

    def show(self, **parts):
        parts = {name: unescape(str(html)) for name, html in parts.items()}
        self.update(parts)
        self.log.append(parts)
        self.on_show(parts)


@pytest.fixture
def watching(workdir, tmp_path_factory, monkeypatch):
    monkeypatch.setattr(watcher, "GRACE_SECONDS", 0)
    monkeypatch.setattr(saves, "QUIET_SECONDS", 0)
    monkeypatch.setattr(saves, "SHRUNK_SECONDS", 0)
    monkeypatch.setattr(watcher, "LONG_SECONDS", 1000)
    GAME.write_text(CONFIG)
    RULES.write_text("hit = die(4) + cards['Imp']['attack']")
    attack(1)
    page = Page()
    with closing(saves.Saves()) as page.saves:
        display, options = Display(page, page.said.append), Options(jobs=1, engine="python")
        scratch = tmp_path_factory.mktemp("scratch")
        page.step = watcher.Watcher(GAME, options, page.saves, display, scratch).step
        yield page


def attack(value):
    """Save the sheet as many editors do: under another name first."""
    Path("draft").write_text(f"name,attack\nImp,{value}\n")
    os.replace("draft", CARDS)


def kept():
    return [sweep.load(path).hit_mean[0] for path in sorted(Path("results/history").glob("*"))]


def test_each_save_writes_the_table_and_says_what_moved(watching):
    watching.step()
    assert "<b>3.5</b>" in watching["report"]
    assert "moved" not in watching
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
    assert kept() == []


@pytest.mark.parametrize("edited_first", [False, True])
def test_only_a_table_that_the_watch_did_not_write_goes_to_history(watching, edited_first):
    sweep.run(GAME)
    for value in (2 if edited_first else 1, 3, 4):
        attack(value)
        watching.step()
    assert kept() == [3.5]
    sweep.run(GAME, set="cards.Imp.attack=10")
    attack(5)
    watching.step()
    assert sorted(kept()) == [3.5, 6.5, 12.5]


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


def test_a_long_run_shows_rough_figures_first_and_a_newer_save_ends_it(watching, monkeypatch):
    monkeypatch.setattr(watcher, "LONG_SECONDS", 100)
    monkeypatch.setattr(watcher, "MAX_ROUGH_TRIALS", 50)
    monkeypatch.setattr(pacing, "TELL_SECONDS", 0.05)
    monkeypatch.setattr(pacing, "WARM_UP_SECONDS", 0)
    GAME.write_text(CONFIG.replace("method: exact", "trials: 1000000000"))
    watching.on_show = lambda parts: (
        "<progress" in parts.get("status", "")
        and ("report" in watching and GAME.write_text(CONFIG))
    )
    watching.step()
    assert "Rough figures</b> 1 cell, 50 trials" in watching["report"]
    assert "Rough figures. The full run is under way: 0%" in watching["status"]
    assert not Path("results/game.parquet").exists()
    watching.step()
    assert "Rough" not in watching["report"] + watching["status"]
    assert "<b>3.5</b>" in watching["report"]
