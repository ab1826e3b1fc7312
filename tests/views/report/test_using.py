"""The report as it is used: with a mouse, by touch, by keyboard alone, and in Firefox."""

import json

import pandas as pd
import pytest

import sweep
from sweep.views.digits import figure
from sweep.views.report.page import write_report
from tests.runs import wait_until
from tests.views.report.conftest import watched_page
from tests.views.report.test_page import choose, fits, rows, traces
from tests.views.tables import dictated, played

HEROES = [f"{kind} {rank}" for kind in ("Archer", "Bard", "Necromancer") for rank in "ABCDEF"]
DECKS = [f"Starter deck with {n} wild cards added" for n in (2, 4, 6)]
TRACK = """\
model:
  rules: |
    spins = 1
    while die(sides) > bonus:
        spins += 1
  record: {spins: number}
dials: {sides: [4, 6, 8], bonus: [1, 2]}
method: exact
"""


@pytest.fixture(scope="module")
def track(tmp_path_factory):
    """Its spins are geometric: the chance of at least n is (1 - bonus / sides) ** (n - 1)."""
    return played(tmp_path_factory.mktemp("track"), TRACK)


def at_least(spins, bonus=1):
    return [figure((1 - bonus / sides) ** (spins - 1)) for sides in (4, 6, 8)]


def spot(page, chart, x, y):
    """Where a point of a chart is on the screen, once the chart is in view."""
    area = page.locator(f"#{chart} .nsewdrag")
    area.evaluate("area => area.scrollIntoView({block: 'center'})")
    box, ((left, right), (bottom, top)) = area.bounding_box(), ranges(page, chart)
    across, down = (x - left) / (right - left), (top - y) / (top - bottom)
    return box["x"] + across * box["width"], box["y"] + down * box["height"]


def ranges(page, chart):
    script = "({layout}) => [layout.xaxis.range, layout.yaxis.range]"
    return page.eval_on_selector(f"#{chart} .plot", script)


def shapes(page, chart):
    return page.eval_on_selector(f"#{chart} .plot", "plot => plot.layout.shapes")


def chips(page):
    return page.locator("#spread .chosen button").all_inner_texts()


def focused(page):
    return page.evaluate("document.querySelector(':focus-visible')?.textContent")


def tab_to(page, selector):
    for _ in range(60):
        page.keyboard.press("Tab")
        if page.evaluate("selector => document.activeElement.matches(selector)", selector):
            return
    pytest.fail(f"Tab never reaches {selector}")


@pytest.mark.slow
def test_with_a_mouse_a_square_leads_the_charts_and_a_zoom_stays(report, track):
    page = report(track)
    page.mouse.click(*spot(page, "heat", 2, 1))
    assert page.inner_text("#heat .readout") == "Chosen: sides = 8, bonus = 2, spins_mean: 4"
    [square], [ring] = shapes(page, "heat"), shapes(page, "trend")
    assert (square["x0"], square["y0"]) == (1.5, 0.5)
    assert (ring["xanchor"], ring["yanchor"]) == (8, pytest.approx(4))
    assert chips(page)[-1] == "sides = 8, bonus = 2"
    assert traces(page, "spread")[-1]["y"][:2] == pytest.approx([1 / 4, 3 / 16])

    whole = ranges(page, "spread")[0]
    page.mouse.move(*spot(page, "spread", 5, 0.2))
    page.mouse.down()
    page.mouse.move(*spot(page, "spread", 15, 0.05), steps=3)
    page.mouse.up()
    page.wait_for_selector("#spread .zoom:text('Reset zoom')")
    choose(page, "spread", bonus=1, **{"Chance of": "at least"})
    choose(page, "heat", Measure="spins_sd")
    across, up = ranges(page, "spread")
    assert across == pytest.approx([5, 15], abs=0.2)
    assert up[1] >= 1  # this axis now shows another thing
    page.click("#spread .zoom")
    assert ranges(page, "spread")[0] == whole
    page.mouse.dblclick(*spot(page, "spread", 30, 0.8))
    page.wait_for_selector("#spread .zoom:text('Reset zoom')")
    assert ranges(page, "spread")[0][1] > 2 * whole[1]

    page.dblclick("#spread .chosen button >> nth=0")
    assert chips(page) == ["sides = 6", "sides = 8"]


@pytest.mark.slow
def test_the_keyboard_alone_reads_every_chart_and_keeps_its_focus(report, track):
    page = report(track)
    keys = page.keyboard
    tab_to(page, "#heat .plot")
    keys.press("ArrowRight")
    assert page.inner_text("#heat .readout") == "Chosen: sides = 6, bonus = 1, spins_mean: 6"
    tab_to(page, "#trend .plot")
    for key in ("ArrowRight", "ArrowRight", "ArrowDown"):
        keys.press(key)
    assert page.inner_text("#trend .readout") == "sides = 6, bonus = 2, spins_mean: 3"

    tab_to(page, "[name=Value]")
    keys.type("10")
    assert [row[2] for row in rows(page, "spread")] == at_least(10)
    assert rows(page, "spread")[0][1::2] == [figure(0.75**9 / 4), figure(1 - 0.75**10)]
    tab_to(page, "#spread .chosen button")
    for left in ("sides = 6", "sides = 8, bonus = 1", "Add this cell", "Added"):
        keys.press("Enter")
        assert focused(page) == left

    tab_to(page, "[name='Filter spins_mean']")
    keys.type(">")
    assert page.inner_text("#cells .unread").startswith("Can't read this filter on spins_mean")
    keys.type("=6")
    assert [row[:3] for row in rows(page)] == [["6", "1", "6"], ["8", "1", "8"]]
    assert not page.is_visible("#cells .unread")


@pytest.mark.slow
@pytest.mark.parametrize("screen", [(375, 667), (844, 390)], ids=["upright", "sideways"])
def test_on_a_phone_a_tap_reads_a_point_and_a_swipe_scrolls(report, track, screen):
    page = report(track, *screen, touch=True)
    choose(page, "spread", **{"Chance of": "at least"})
    still = ranges(page, "spread")
    for sides, spins in [(8, 10), (4, 5)]:
        chance = (1 - 1 / sides) ** (spins - 1)
        page.touchscreen.tap(*spot(page, "spread", spins, chance))
        tip = page.wait_for_selector(f"#spread .hovertext:has-text('sides = {sides}')")
        assert tip.text_content().endswith(f"spins ≥ {spins}: {figure(chance)}")
        assert [row[2] for row in rows(page, "spread")] == at_least(spins)
        page.wait_for_timeout(350)  # or the next tap would make a double one

    x, y = spot(page, "spread", 30, 0.3)
    before, device = page.evaluate("scrollY"), page.context.new_cdp_session(page)
    for step in range(9):
        kind = "touchMove" if step else "touchStart"
        points = [{"x": x - 2 * step, "y": y - 15 * step}]
        device.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    device.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    wait_until(lambda: page.evaluate("scrollY") > before + 50)
    assert ranges(page, "spread") == still

    page.wait_for_timeout(1000)  # a tap would only stop the scroll
    page.touchscreen.tap(*spot(page, "heat", 1, 1))
    page.wait_for_selector("#heat .readout:has-text('sides = 6, bonus = 2')")
    assert fits(page)


@pytest.mark.slow
@pytest.mark.parametrize("width", [360, 1280])
def test_every_name_is_on_its_axis_and_long_ones_leave_the_verdicts_in_view(
    report, tmp_path, width
):
    config = f"""\
dials: {{hero: {json.dumps(HEROES)}, deck: {json.dumps(DECKS)}, map: [{"W" * 50}]}}
targets:
  want: {{won_rate: {{min: 0.5}}, turns_mean: {{max: 9}}}}
  across: [deck]
  adjust: [map]
"""
    page = report(dictated(tmp_path, config, won_rate=[0.5] * 54, turns_mean=[3] * 54), width)
    boxes = "all => all.map(one => one.getBoundingClientRect().toJSON())"
    verdicts = page.eval_on_selector_all("#answer .verdict", boxes)
    assert len(verdicts) == 3 + 5
    assert all(box["right"] <= width for box in verdicts)
    choose(page, "trend", Against="hero", **{"A line for each": "deck"})
    for columns, names, decks in [("deck", "y", "x"), ("hero", "x", "y")]:
        choose(page, "heat", Columns=columns)
        assert page.locator(f"#heat .{names}tick").all_text_contents() == HEROES
        labels = page.locator(f"#heat .{decks}tick").all_text_contents()
        assert all(f"{n} wild" in label for n, label in zip("246", labels, strict=True))
    assert page.locator("#trend .xtick").all_text_contents() == HEROES
    assert len(set(page.locator("#trend .legendtext").all_text_contents())) == 3
    assert fits(page)


@pytest.mark.slow
def test_a_wide_map_of_one_measure_names_it_and_marks_the_target(report, tmp_path):
    config = """\
    model: {rules: "won = die(100) <= a + 10 * b", record: {won: flag}}
    dials: {a: 1..50, b: 1..2}
    method: exact
    targets: {want: {won_rate: {min: 0.3, max: 0.32}}}
    """
    page = report(played(tmp_path, config))
    assert page.inner_text("#heat h3") == "won_rate"
    [dots], [outline] = (traces(page, "heat", meta=meta) for meta in ("inside", "outline"))
    marked = {(x + 1, y + 1) for x, y in zip(dots["x"], dots["y"], strict=True)}
    assert marked == {(20, 1), (21, 1), (22, 1), (10, 2), (11, 2), (12, 2)}
    assert outline["x"].count(None) == 2 * 8  # the edges of two strips of three squares


@pytest.mark.slow
def test_the_report_draws_in_a_notebooks_frame(browser, track):
    with watched_page(browser, "about:", offline=True) as page:
        page.set_content(sweep.report(sweep.load(track))._repr_html_())
        frame = page.frame_locator("iframe")
        frame.locator("[name=Value]").fill("10")
        assert frame.locator(".chances td:nth-child(3)").all_inner_texts() == at_least(10)


@pytest.mark.slow
def test_the_report_works_in_firefox(firefox, track, tmp_path):
    from selenium.webdriver import ActionChains

    def find(selector):
        return firefox.find_element("css selector", selector)

    def texts(selector):
        return [one.text for one in firefox.find_elements("css selector", selector)]

    write_report(track, tmp_path / "report.html")
    firefox.set_window_size(1280, 2400)  # tall, since a scroll may land after the pointer has moved
    firefox.get((tmp_path / "report.html").as_uri())
    find("body[data-ready]")
    means = pd.read_parquet(track).pivot(index="bonus", columns="sides", values="spins_mean")
    drawn = firefox.execute_script("return arguments[0].data[0].z", find("#heat .plot"))
    assert drawn == means.to_numpy().tolist()

    find("[name=Value]").send_keys("10")
    assert texts(".chances td:nth-child(3)") == at_least(10)
    area = find("#heat .nsewdrag")
    ActionChains(firefox).move_to_element_with_offset(area, 0, 20).pause(0.2).click().perform()
    find("#spread .passing")
    assert find("#heat .readout").text == "Chosen: sides = 6, bonus = 2, spins_mean: 3"
    find("[name='Filter sides']").send_keys("4,8")
    assert texts("#cells td:first-child") == ["4", "4", "8", "8"]
