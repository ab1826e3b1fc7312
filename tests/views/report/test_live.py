"""`sweep watch` itself, with its page open in a browser."""

import signal
from pathlib import Path

import openpyxl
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
  record: {hit: number, kill: flag}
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


@pytest.mark.slow
@posix_only
def test_the_open_page_follows_the_config_and_its_sheet(browser, workdir, monkeypatch):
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
            "top": round(page.locator("#spread").bounding_box()["y"]),
            "chips": chips(page),
            "zoom": ranges(page, "spread")[0],
            "focus": page.evaluate("document.activeElement.name"),
            "value": page.input_value("[name=Value]"),
            "config open": page.is_visible("#source pre"),
        }

    monkeypatch.setenv("PYTHONPATH", str(Path(sweep.__file__).parents[1]))
    config = Path("game.yaml")
    config.write_text(CONFIG)
    save_sheet(imp=1)
    with started("watch", config, "--no-open", "--jobs", 1) as process:
        address = process.stdout.readline().split()[3]
        with watched_page(browser, address) as page:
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

            save_sheet(imp=2)
            check(9)
            assert "Imp: attack 1 → 2" in page.inner_text("#moved")
            assert ["2", "Imp", "hit_mean", "8", "9", "+1"] in rows(page, "moved")
            assert as_left() == left

            config.write_text(CONFIG.replace("hit > 7", "hit > <i>"))
            assert "game.yaml:5:18" in page.inner_text("#live-mistake pre")
            assert "kill = hit > <i>" in page.inner_text("#live-mistake pre")
            check(9)
            assert as_left() == left

            config.write_text(CONFIG.replace("roll(n, 6)", "roll(n, 8)"))
            check(11)
            assert page.inner_text("#live-mistake") == ""
            assert as_left() == left
            assert not Path("results/history").exists()

            process.send_signal(signal.SIGINT)
            page.wait_for_selector(".state:has-text('has stopped')")
            page.close()
        assert (process.wait(TIMEOUT), process.stderr.read()) == (130, "")
