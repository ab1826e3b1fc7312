"""`sweep watch` itself, with its page open in a browser."""

import re
import signal
from contextlib import contextmanager
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import sweep
from sweep.views.digits import figure
from tests.runs import TIMEOUT, posix_only, started
from tests.views.report.conftest import watched_page
from tests.views.report.test_page import choose, heat, pivoted, rows
from tests.views.report.test_using import chips, ranges

CONFIG = """\
tables: {cards: {file: cards.xlsx, key: name}}
model:
  rules: |
    hit = roll(n, 6) + cards[card].attack
    kill = hit > 7
    each = {name: roll(n, 6) for name in cards}
  record: {hit: number, kill: flag, each: {kind: number, per: foe}}
dials: {n: 1..3, card: {each: cards}}
method: exact
"""


def save_sheet(imp):
    book = openpyxl.Workbook()
    for row in [("Name", "Attack"), ("Imp", imp), ("Ogre <b>", 4)]:
        book.active.append(row)
    Path("~$cards.xlsx").write_text("Excel's lock")
    book.save("A1B2C3")
    Path("A1B2C3").replace("cards.xlsx")


@pytest.fixture
def config(workdir, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(sweep.__file__).parents[1]))
    save_sheet(imp=1)
    Path("game.yaml").write_text(CONFIG)
    return Path("game.yaml")


@contextmanager
def watch():
    """Gives the page's address."""
    with started("watch", "game.yaml", "--no-open", "--jobs", 1) as process:
        yield process.stdout.readline().split()[3]
        process.send_signal(signal.SIGINT)
        assert (process.wait(TIMEOUT), process.stderr.read()) == (130, "")


@pytest.fixture
def page(browser):
    with watched_page(browser, "http://127.0.0.1:") as page:
        yield page


def moved(page, old, new):
    page.wait_for_selector(f"#moved .gist:has-text('from version {old} to {new}.')")
    return [[" ".join(cell.split()) for cell in row] for row in rows(page, "moved")]


@pytest.mark.slow
@posix_only
def test_the_open_page_follows_saves_and_a_restart_and_keeps_its_place(page, config):
    def check(first_mean):
        """The filter leaves the rows of two dice, and the sort puts the Imp's second."""
        page.wait_for_selector(f"#cells tr:nth-child(2) td:nth-child(3) :text-is('{first_mean}')")
        table = sweep.load("game")
        expected = pivoted(table, "kill_rate", "n", "card")
        assert heat(page).tolist() == expected.tolist()
        means = table.hit_mean[table.n == 2].sort_values(ascending=False)
        assert [row[2] for row in rows(page)] == list(map(figure, means))

    def as_left():
        return {
            "in place": abs(page.locator("#spread").bounding_box()["y"]) < 3,
            "chips": chips(page),
            "zoom": ranges(page, "spread")[0],
            "focus": page.evaluate("document.activeElement.name"),
            "value": page.input_value("[name=Value]"),
            "config open": page.is_visible("#source pre"),
        }

    with watch() as address:
        page.goto(address)
        choose(page, "heat", Measure="kill_rate")
        page.get_by_label("Filter n", exact=True).fill("2")
        page.dblclick("[name='Sort hit_mean']")
        page.click("#source summary")
        page.click("#spread .chosen button")
        page.evaluate(
            "Plotly.relayout(document.querySelector('#spread .plot'), 'xaxis.range', [4, 9])"
        )
        page.fill("[name=Value]", "8")
        page.locator("#spread").evaluate("part => part.scrollIntoView()")
        check(8)
        left = as_left()
        assert left["in place"]

        save_sheet(imp=2)
        check(9)
        assert ["hit_mean n = 2, card = Imp", "+1 8 → 9"] in moved(page, 1, 2)
        assert "Imp: attack 1 → 2" in page.inner_text("#moved")
        assert as_left() == left

        config.write_text(CONFIG.replace("hit > 7", "hit > <i>"))
        assert "kill = hit > <i>" in page.inner_text("#live-mistake pre")
        check(9)
        assert as_left() == left

    page.wait_for_selector(".state:has-text('has stopped')")
    config.write_text(re.sub(", each: .*}", "}", CONFIG).replace("roll(n, 6)", "roll(n, 8)"))
    with watch() as address:
        check(11)
        assert ["hit_mean n = 2, card = Imp", "+2 9 → 11"] in moved(page, 2, 3)
        assert (page.inner_text("#live-mistake"), page.url) == ("", address)
        assert page.locator("#per-0").count() == 0
        assert as_left() == left
        page.reload()
        check(11)
        assert as_left() == left | {"focus": None}


@pytest.mark.slow
@posix_only
def test_values_are_tried_and_versions_looked_at_compared_and_downloaded(page, config):
    def tried(value, *steps):
        for menu, step in zip(("What", "Which", "Part"), steps, strict=False):
            page.select_option(f"#try [name={menu}]", step)
        page.fill("#try input", value)
        page.keyboard.press("Enter")

    def shows(table):
        return heat(page).tolist() == pivoted(table, "hit_mean", "n", "card").tolist()

    def downloaded(name):
        with page.expect_download() as coming:
            page.click(f"#downloads >> text={name}")
        coming.value.save_as(coming.value.suggested_filename)

    with watch() as address:
        page.goto(address)
        page.wait_for_selector(".state.done")
        first, sheet = sweep.load("game"), Path("cards.xlsx").read_bytes()

        tried("9", "cards", "Ogre <b>", "attack")
        assert ["hit_mean n = 1, card = Ogre <b>", "+5 7.5 → 12.5"] in moved(page, 1, 2)
        flagged = sweep.run(config, set="cards.Ogre <b>.attack=9", out="set.parquet", quiet=True)
        assert shows(flagged) and not shows(first)
        assert page.inner_text("#tried .chip") == "cards.Ogre <b>.attack = 9"
        tried("1..<i>", "n")
        assert "n=1..<i>" in page.inner_text("#refusal")

        page.click("#tried .chip")
        moved(page, 2, 3)
        assert shows(first)
        assert (config.read_text(), Path("cards.xlsx").read_bytes()) == (CONFIG, sheet)
        save_sheet(imp=0)
        moved(page, 3, 4)
        spans = page.locator("#versions dd:first-of-type").all_inner_texts()
        assert spans == ["3.5 to 14.5", "4.5 to 14.5", "4.5 to 19.5", "4.5 to 14.5"]

        page.click("[name='Version 2']")
        assert "Imp: attack 0 → 1" in page.inner_text("#way-back")
        assert shows(flagged)
        page.select_option("[name=From]", "4")
        assert ["hit_mean n = 1, card = Ogre <b>", "+5 7.5 → 12.5"] in moved(page, 4, 2)
        downloaded("Workbook")
        means = pd.read_excel("game-2.xlsx", engine="openpyxl").hit_mean
        assert list(means) == pytest.approx(list(flagged.hit_mean))
        downloaded("Report")
        report = Path("game-2.html").read_text(encoding="utf-8")
        assert "attack 4 → 9" in report and address[-20:] not in report

        page.set_viewport_size({"width": 700, "height": 800})
        assert page.locator("#bench").bounding_box()["height"] < 160
        page.click("#to-latest")
        page.wait_for_selector("#way-back", state="detached")
        assert shows(sweep.load("game"))
