"""The report on paper and on a phone, and with levels and awkward labels."""

import shutil
import subprocess
from collections import Counter
from xml.etree import ElementTree

import numpy as np
import pytest

import sweep
from tests.views.report.conftest import do_without
from tests.views.report.test_page import choose, fits, rows, traces
from tests.views.report.test_using import chips, ranges
from tests.views.tables import played

pytestmark = pytest.mark.slow

FACTIONS = [
    "The Free Cities of the Coast",
    "Order of the Silver Hand",
    "Nomads of the Burning Steppe",
    "The Undying Court of Ravens",
    "Guild of Clockwork Artificers",
    "Wardens of the Deep Forest",
]
GAME = f"""\
model:
  rules: |
    score = die(10) + might[faction]
    won = score > wall
    thirds = score / 3
    wins = {{name: score > 3 + 2 * might[name] for name in list(might)[:3]}}
    share = {{n / 3: score > n for n in (1, 4)}}
  record:
    won: flag
    thirds: number
    wins: {{kind: flag, per: side}}
    share: {{kind: flag, per: part}}
constants:
  might: {dict(zip(FACTIONS, range(6), strict=True))}
dials:
  faction: {{each: might}}
  wall: 2..7
  gold: [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000]
  stage: [Level 1, Level 2, Level 10]
method: exact
targets:
  levels: {{easy: {{won_rate: 62%..88%}}, hard: {{won_rate: 15%..35%}}}}
  across: [faction]
  adjust: [wall]
"""
BLUE, ORANGE = (0x00, 0x72, 0xB2), (0xD5, 0x5E, 0x00)
DOTS_AN_INCH = 144


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return played(tmp_path_factory.mktemp("levels"), GAME)


def poppler(program, *words):
    if not shutil.which(program):
        do_without("install poppler-utils")
    return subprocess.run([program, *map(str, words)], capture_output=True, check=True).stdout


def printed_words(pdf):
    """Each word that lies on the paper, with its page and the height of its middle."""
    sheets = ElementTree.fromstring(poppler("pdftotext", "-bbox", pdf, "-")).iterfind(".//{*}page")
    return [
        (word.text, number, (float(word.get("yMin")) + float(word.get("yMax"))) / 2)
        for number, sheet in enumerate(sheets, 1)
        for word in sheet
        if float(word.get("xMax")) <= float(sheet.get("width"))
    ]


def pixels(pdf, page):
    image = poppler("pdftoppm", "-r", DOTS_AN_INCH, "-f", page, "-l", page, pdf)
    _, size, _, data = image.split(b"\n", 3)
    return np.frombuffer(data, np.uint8).reshape(*map(int, size.split()[::-1]), 3).astype(int)


def test_paper_has_each_charts_last_tick_the_rankings_marks_and_every_column(
    report, table, tmp_path
):
    page, pdf = report(table), tmp_path / "report.pdf"
    page.check("[name='More columns']")
    first_row, on_screen = rows(page)[0], page.locator("#trend .plot").bounding_box()["width"]
    # This runs after the page's own listener, which redraws the charts.
    page.evaluate("""addEventListener("beforeprint", () => window.lastTicks ??= [
        ...document.querySelectorAll("section:not([hidden]):has(.plot:not([hidden]))")
    ].map((part) => [part.querySelector("h2").textContent,
                     [...part.querySelectorAll(".xtick")].at(-1).textContent,
                     part.querySelector(".xtitle").textContent]))""")
    page.pdf(path=pdf, format="A4")
    words, last_ticks = printed_words(pdf), page.evaluate("lastTicks")

    def height_of(phrase, page=None):
        size = len(phrase := phrase.split())
        starts = (n for n in range(len(words)) if [w[0] for w in words[n : n + size]] == phrase)
        return [words[n][1:] for n in starts if page in (None, words[n][1])]

    assert len(last_ticks) == 5
    for title, tick, axis in last_ticks:
        [(sheet, top)] = height_of(title)
        ticks, titles = ([y for _, y in height_of(text, sheet) if y > top] for text in (tick, axis))
        assert any(0 < below - y < 30 for y in ticks for below in titles), title

    [(sheet, _)] = height_of("Side by side")
    image = pixels(pdf, sheet)
    for name, colour in ((FACTIONS[0], BLUE), (FACTIONS[2], ORANGE)):
        lines = image[[round(y * DOTS_AN_INCH / 72) for _, y in height_of(name, sheet)]]
        assert (abs(lines - colour).max(axis=2) < 10).sum() >= 6

    [(sheet, _)] = height_of("Cell by cell")
    found = Counter(word for word, number, _ in words if number >= sheet)
    assert not Counter(" ".join(first_row).split()) - found
    assert page.locator("#trend .plot").bounding_box()["width"] == on_screen


def test_each_level_has_its_own_marks_and_band(report, table):
    page, frame = report(table), sweep.load(table)
    choose(page, "heat", gold=1, stage="Level 1")
    frame = frame.query("gold == 1 and stage == 'Level 1'")
    [squares] = traces(page, "heat", mode="text")
    levels = [
        "✓ easy" if 0.62 <= rate <= 0.88 else "✓ hard" if 0.15 <= rate <= 0.35 else ""
        for rate in frame.won_rate
    ]
    assert [text.partition("<br>")[2] for text in squares["text"]] == levels
    assert set(levels) == {"✓ easy", "✓ hard", ""}
    bands = [sorted(set(band["y"]) - {None}) for band in traces(page, "trend", meta="band")]
    assert bands == [[0.62, 0.88], [0.15, 0.35]]
    assert len(set(chips(page))) == len(chips(page))
    assert traces(page, "sheet-0", meta="trend") == []


def test_a_reload_keeps_the_menus_and_a_zoom_ends_when_nothing_is_in_it(report, table):
    page = report(table)
    choose(page, "trend", Against="stage", wall=7)
    page.evaluate(
        "Plotly.relayout(document.querySelector('#trend .plot'), 'yaxis.range', [0, 0.5])"
    )
    page.reload()
    page.wait_for_selector("body[data-ready]")
    assert page.input_value("#trend [name=Against]") == "stage"
    assert ranges(page, "trend")[1] == [0, 0.5]
    choose(page, "trend", wall=2)
    assert ranges(page, "trend")[1][1] >= 1


def test_labels_are_readable_on_a_phone(report, table):
    def boxes(part):
        return [one.bounding_box() for one in page.locator(part).all()]

    page = report(table, width=360)
    assert page.locator("#answer .wider").count() == 0
    assert page.locator("#cells .wider").count() == 1
    assert page.locator("#per-1 .name").all_inner_texts() == ["0.3333", "1.333"]
    for _ in range(4):
        page.press("#spread .plot", "ArrowRight")
    assert page.input_value("[name=Value]") == "1.333"
    page.get_by_label("Filter faction").fill("Coast")
    page.get_by_label("Filter wall").fill("2")
    page.get_by_label("Filter gold").fill("1")
    page.dblclick("[name='Sort stage']")
    assert [row[3] for row in rows(page)] == ["Level 10", "Level 2", "Level 1"]

    for dial, count in (("gold", 5), ("faction", 6)):
        choose(page, "trend", Against=dial)
        ticks, [frame] = boxes("#trend .xtick text"), boxes("#trend .plot")
        edges = [x for tick in ticks for x in (tick["x"], tick["x"] + tick["width"])]
        edges = [frame["x"], *edges, frame["x"] + frame["width"]]
        assert (len(ticks), edges) == (count, sorted(edges))
        assert boxes("#trend .nsewdrag")[0]["height"] > 200
    assert fits(page)
