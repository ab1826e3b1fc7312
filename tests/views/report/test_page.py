import json

import numpy as np
import pandas as pd
import pytest

import sweep
from sweep.views.report import excerpt
from sweep.views.results import Results
from sweep.views.terminal.show import show
from tests.views.tables import dictated, played, true_republic
from tests.views.test_show import printed

PARTS = ["answer", "heat", "trend", "spread", "effects", "cells", "source"]
DICE = """\
model:
  rules: |
    total = roll(dice, sides)
    high = total > 5
  record: {total: number, high: flag}
dials: {dice: 1..2, sides: [4, 6]}
trials: 400
"""


def traces(page, chart, **having):
    found = page.eval_on_selector(f"#{chart} .plot", "plot => plot.data")
    return [trace for trace in found if having.items() <= trace.items()]


def choose(page, chart, **choices):
    for name, choice in choices.items():
        page.select_option(f'#{chart} select[name="{name}"]', label=str(choice))


def parts(page):
    return page.eval_on_selector_all("section:not([hidden])", "all => all.map(one => one.id)")


def rows(page, part="cells"):
    script = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent.trim()))"
    return page.eval_on_selector_all(f"#{part} tbody tr", script)


def heat(page):
    return np.array(traces(page, "heat", type="heatmap")[0]["z"], float)


def pivoted(frame, measure, x, y, **held):
    """The heat map that pandas makes, with NaN where there is no cell."""
    some = frame[(frame[list(held)] == pd.Series(held)).all(axis=1)] if held else frame
    grid = some.pivot(index=y, columns=x, values=measure)
    return grid.reindex(index=sorted(set(frame[y])), columns=sorted(set(frame[x]))).to_numpy(float)


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_the_page_leads_with_the_answer_and_fits_a_phone(report, tmp_path):
    page = report(true_republic(tmp_path), width=360)
    assert parts(page) == PARTS
    assert page.inner_text("#answer h2").startswith("One of 12 settings meets")
    assert page.locator(".setting dd").all_inner_texts() == ["3", "4"]
    assert [row[:2] for row in rows(page, "set-up")] == [
        list(pair) for pair in ("35", "45", "53", "63")
    ]
    assert rows(page, "runners-up")[0][-1] == "misses by 0.0082"
    assert "gains_per_reform <= total_gains" in page.text_content("#source pre")
    assert fits(page)


def test_the_heat_map_follows_its_controls_and_leaves_pruned_cells_blank(report, tmp_path):
    table = true_republic(tmp_path)
    page, frame = report(table), pd.read_parquet(table)
    leader = {"ministries_per_player": 3, "gains_per_ministry": 4}
    expected = pivoted(frame, "balance_coop_rate", "gains_per_reform", "players", **leader)
    assert np.isnan(expected).any()
    np.testing.assert_array_equal(heat(page), expected)

    held = {"players": 5, "ministries_per_player": 1}
    choose(page, "heat", Measure="balance_defect_rate", Rows="gains_per_ministry", **held)
    expected = pivoted(
        frame, "balance_defect_rate", "gains_per_reform", "gains_per_ministry", **held
    )
    np.testing.assert_array_equal(heat(page), expected)

    choose(page, "heat", Columns="ministries_per_player", gains_per_reform=8, players=3)
    assert "No cell has these values" in page.inner_text("#heat .caption")


def test_a_square_of_the_heat_map_sets_the_other_charts_dials(report, tmp_path):
    page = report(played(tmp_path, DICE))
    area = page.locator("#heat .nsewdrag")
    box = area.bounding_box()
    area.click(position={"x": box["width"] * 0.75, "y": box["height"] * 0.75}, force=True)
    page.wait_for_selector('#spread button:text("Add this cell")')
    held = [page.input_value(f'#spread select[name="{dial}"]') for dial in ("dice", "sides")]
    assert held == ["2", "6"]


def test_the_trend_has_the_tables_figures_intervals_and_band(report, tmp_path):
    table = played(tmp_path, DICE + "targets: {want: {high_rate: {min: dice / 10, max: 0.6}}}")
    page, frame = report(table), pd.read_parquet(table)
    lines = traces(page, "trend", meta="figures")
    for line, (sides, cells) in zip(lines, frame.groupby("sides"), strict=True):
        assert (line["name"], line["x"], line["y"]) == (str(sides), [1, 2], list(cells.high_rate))
        assert line["error_y"]["array"] == list(cells.high_rate_hi - cells.high_rate)
        assert line["error_y"]["arrayminus"] == list(cells.high_rate - cells.high_rate_lo)
    (band,) = traces(page, "trend", meta="band")
    assert band["x"] == [0.5, 1.5, 1.5, 0.5, None, 1.5, 2.5, 2.5, 1.5, None]
    assert band["y"] == [0.1, 0.1, 0.6, 0.6, None, 0.2, 0.2, 0.6, 0.6, None]

    choose(page, "trend", Measure="total_p95", Against="sides", dice=2)
    (line,) = traces(page, "trend")
    assert (line["x"], line["y"]) == ([4, 6], list(frame.total_p95[frame.dice == 2]))


def test_a_long_trend_is_thinned_and_has_a_ribbon_for_its_intervals(report, tmp_path):
    table = played(tmp_path, DICE.replace("1..2", "1").replace("[4, 6]", "1..1500"), trials=5)
    page, frame = report(table), pd.read_parquet(table)[::2]
    ribbon, line = traces(page, "trend")
    assert line["y"] == list(frame.total_mean)
    assert ribbon["y"] == [*frame.total_mean_lo, *frame.total_mean_hi[::-1]]
    assert page.locator("#trend .js-fill").bounding_box()["height"] > 100
    assert "One value of sides in 2 is drawn." in page.inner_text("#trend .caption")


def test_chosen_distributions_are_overlaid_exactly_or_at_least(report, tmp_path):
    table = played(tmp_path, DICE)
    page, frame = report(table), pd.read_parquet(table).set_index(["dice", "sides"])
    choose(page, "spread", dice=2, sides=6)
    page.click("#spread >> text=Add this cell")
    page.click("#spread .chosen >> text=dice = 1, sides = 4")
    chosen = [frame.loc[cell] for cell in [(2, 4), (2, 6)]]
    drawn = [(trace["x"], trace["y"]) for trace in traces(page, "spread")]
    assert drawn == [(list(cell.total_values), list(cell.total_probs)) for cell in chosen]

    assert page.inner_text("#spread .caption") == "All have dice = 2."

    choose(page, "spread", **{"Chance of": "at least"})
    for trace, cell in zip(traces(page, "spread"), chosen, strict=True):
        tails = [cell.total_probs[cell.total_values >= value].sum() for value in trace["x"]]
        assert trace["y"] == pytest.approx(tails)
        assert trace["y"][trace["x"].index(6)] == pytest.approx(cell.high_rate)


def test_the_table_sorts_filters_and_turns_pages(report, tmp_path):
    table = true_republic(tmp_path)
    page, frame = report(table), pd.read_parquet(table)
    page.get_by_label("Filter players").fill("4..5")
    page.get_by_label("Filter balance_coop_rate").fill("<0.9")
    for _ in range(2):
        page.click("#cells th button:has-text('balance_coop_rate')")
    page.click("#cells >> text=Next")
    rates = frame.query("4 <= players <= 5 and balance_coop_rate < 0.9").balance_coop_rate
    assert page.inner_text("#cells .count") == f"16 to 30 of {len(rates)}"
    expected = sorted(rates, reverse=True)[15:30]
    assert [float(row[4]) for row in rows(page)] == pytest.approx(expected, abs=5e-5)
    page.get_by_label("Filter verdict").fill("MEETS")
    assert page.inner_text("#cells .count").endswith(f"of {rates.between(0.35, 0.7).sum()}")


def test_no_dials_gives_the_figures_and_the_distribution(report, tmp_path):
    page = report(played(tmp_path, "model: {rules: x = 7, record: {x: number}}\ntrials: 1"))
    assert parts(page) == ["answer", "spread", "cells", "source"]
    assert page.inner_text(".extremes b") == "7 ±?"
    assert [(trace["x"], trace["y"]) for trace in traces(page, "spread")] == [([7], [1])]


def test_thirds_lose_their_sixteen_digits_in_the_answer(tmp_path):
    model = "model: {rules: 'x = {n / 3: n for n in (1, 4)}', record: {x: {kind: number, per: p}}}"
    body = sweep.report(played(tmp_path, f"{model}\nmethod: exact")).body
    assert ("p = 0.333333<" in body, "p = 1.33333<" in body) == (True, True)


def test_one_dial_has_a_trend_that_shows_tiny_rates(report, tmp_path):
    rates = [1.8e-11, 1e-14, 6e-8]
    page = report(dictated(tmp_path, "dials: {style: [c, a, b]}", won_rate=rates))
    assert parts(page) == ["answer", "trend", "spread", "cells", "source"]
    assert traces(page, "trend")[0]["y"] == rates
    assert page.locator("#trend .xtick").all_text_contents() == ["c", "a", "b"]
    assert page.locator(".extremes b").all_inner_texts() == ["1.8e-11", "1e-14", "6e-08"]
    assert "logarithmic" in page.inner_text("#trend .caption")


def test_six_dials_are_ranked_by_how_far_they_move_the_measure(report, tmp_path):
    dials = ", ".join(f"{name}: 0..1" for name in "abcdef")
    model = "model: {rules: x = a + 5 * b - 9 * c + 4 * d * e, record: {x: number}}"
    table = played(tmp_path, f"{model}\ndials: {{{dials}}}\ntrials: 2")
    page = report(table, width=390)
    assert page.locator(".extremes b").all_inner_texts() == ["-9", "10"]
    assert traces(page, "effects")[0]["x"] == [9, 5, 2, 2, 1, 0]
    assert page.locator("#effects .ytick").all_text_contents() == list("cbdeaf")
    held = {"a": 1, "b": 0, "c": 1, "f": 1}
    choose(page, "heat", Columns="d", Rows="e", **held)
    np.testing.assert_array_equal(heat(page), [[-8, -8], [-8, -4]])
    assert fits(page)


def test_failed_cells_are_marked_and_explained(report, tmp_path):
    page = report(played(tmp_path, DICE.replace("total > 5", "1 / (dice * sides - 4) > 0")))
    assert "1 cell failed" in page.inner_text("#errors")
    assert "division by zero" in rows(page)[0][-1]
    assert np.isnan(heat(page)).tolist() == [[True, False], [False, False]]
    (marks,) = traces(page, "heat", name="lost")
    assert (marks["x"], marks["y"]) == ([0], [0])


@pytest.mark.parametrize("targets", ["", "targets: {want: {won_rate: {min: 0.5}}}"])
def test_a_sweep_in_which_every_cell_failed_still_has_a_page(report, tmp_path, targets):
    page = report(
        dictated(tmp_path, f"dials: {{a: 1..2, b: 1..2}}\n{targets}", error=["no end"] * 4)
    )
    assert page.inner_text("#answer h2").startswith("No ")
    assert page.inner_text("#errors") == "4 cells failed: no end"


def test_users_text_stays_text(report, tmp_path):
    texts = [
        "</script><script>alert(1)</script>",
        "<img src=x onerror=alert(2)>",
        '<a href="x">link</a>',
        "{{ 6 * 7 }} %{x} &amp;",
        "__proto__",
    ]
    words = json.dumps(texts)
    config = f"""\
description: {json.dumps(" ".join(texts))}
model:
  rules: |
    said = constructor if n else words[constructor]
  record: {{said: {words}}}
constants: {{words: {{}}}}
dials: {{constructor: {words}, n: 0..2}}
targets: {{want: {{{json.dumps(f"said_{texts[1]}_rate")}: {{min: 0.5}}}}, adjust: [n]}}
trials: 5
"""
    page = report(played(tmp_path, config))
    assert page.inner_text(".description") == " ".join(texts)
    assert page.inner_text(".setting dd") == texts[1]
    assert [row[0] for row in rows(page)[::3]] == texts
    assert page.text_content("#source pre") == config
    for chart in ("heat .ytick", "trend .legendtext", "spread .xtick"):
        assert page.locator(f"#{chart}").all_text_contents()[2:] == texts[2:]
    page.locator("#heat .nsewdrag").hover(force=True)
    assert texts[2] in page.text_content("#heat .hovertext")
    assert page.locator("main img, main a, main script").count() == 0


@pytest.mark.slow
def test_a_hundred_thousand_cells_stay_usable_and_the_page_says_what_it_left_out(report, tmp_path):
    random = np.random.default_rng(1).random
    figures = {name: random(100_000) for name in ("won_rate", "turns_mean", "turns_sd")}
    lists = {"turns_values": [[1, 2, 3]] * 100_000, "turns_probs": [[0.5, 0.3, 0.2]] * 100_000}
    table = dictated(tmp_path, "dials: {a: 1..100, b: 1..20, c: 1..50}", **figures, **lists)
    page, frame = report(table), pd.read_parquet(table)
    assert (tmp_path / "report.html").stat().st_size < 15_000_000
    assert "turns_sd" in page.inner_text("#left-out")
    assert "distributions of 33,333 cells" in page.inner_text("#left-out")
    choose(page, "heat", Measure="turns_mean", Rows="b")
    page.locator('#heat input[name="c"]').fill("41")
    np.testing.assert_array_equal(heat(page), pivoted(frame, "turns_mean", "a", "b", c=42))
    page.click("#cells th button:has-text('won_rate')")
    assert rows(page)[0][:3] == [str(frame[dial][frame.won_rate.argmin()]) for dial in "abc"]


def test_a_thinned_page_keeps_a_full_grid_through_the_leader(report, tmp_path, monkeypatch):
    monkeypatch.setattr(excerpt, "MAX_CELLS", 30)
    config = "dials: {a: 1..20, b: 1..5}\ntargets: {want: {won_rate: {min: 0.33, max: 0.33}}}"
    table = dictated(tmp_path, config, won_rate=np.arange(100) / 100)
    page, frame = report(table), pd.read_parquet(table)
    assert page.locator(".setting dd").all_inner_texts() == ["7", "4"]
    assert "25 of the 100 cells, at evenly spaced values of a." in page.inner_text("#left-out")
    np.testing.assert_array_equal(
        heat(page), pivoted(frame[frame.a % 4 == 3], "won_rate", "a", "b")
    )


@pytest.mark.slow
def test_the_page_says_what_the_seats_play_for(report, tmp_path):
    rules = "n = choose([1, 2])"
    config = json.dumps(
        {"model": {"rules": rules, "face_up": True, "aim": "n < 2", "record": {"n": "number"}}}
    )
    header = report(played(tmp_path, config)).inner_text("header")
    assert "for the aim n < 2." in header and "face down" not in header


@pytest.mark.slow
def test_a_game_with_secrets_says_so_and_gives_each_cells_gap(report, tmp_path):
    rules = "won = choose([0, 1], secret=True) == choose([0, 1], 1)"
    model = {"rules": rules, "face_up": False, "aim": {"versus": "won"}, "record": {"won": "flag"}}
    page = report(table := played(tmp_path, json.dumps({"model": model, "method": "exact"})))
    assert "played face down" in page.inner_text("header")
    shown = (page.locator(f"#cells {tag}:visible").all_inner_texts() for tag in ("th", "td"))
    found = {name.strip(): float(text) for name, text in zip(*shown, strict=True)}
    assert found == pytest.approx({"won_rate": 0.5, "aim_gap": 0}, abs=1e-6)

    rare = sweep.load(table).assign(won_rate=2e-8, won_rate_lo=2e-8, won_rate_hi=2e-8)
    assert "<b>2e-08</b>" in sweep.report(rare.assign(aim_gap=0.0)).body
    assert "<b>about 0</b>" in sweep.report(rare.assign(aim_gap=1e-7)).body
    assert "about 0" in "".join(printed(show(Results.of_frame(rare.assign(aim_gap=1e-7)), ())))
