"""The page's functions of text, in a browser but with no report."""

import math

from tests.views.test_digits import ESTIMATES, FIGURES

TABLE = {
    "dials": [
        {"name": "n", "labels": list("1234"), "numbers": [1, 2, 3, 4], "codes": [0, 1, 2, 3]},
        {"name": "style", "labels": ["bold", "bolder", "timid", "=1+1"], "codes": [0, 1, 2, 3]},
    ],
    "derived": [],
    "measures": [
        {
            "name": "rate",  # shown as 0.578, 0.400, 0.200 and "failed"
            "values": [0.57812, 0.4004, 0.19996, None],
            "low": [0.56, 0.39, 0.18, None],
            "high": [0.59, 0.42, 0.21, None],
        },
        {"name": "exact", "values": [1 / 3, -2.5, 1.8e-11, 0.57812]},
    ],
    "trials": [1000, 100_200, 200, None],
    "errors": [None, None, None, "no end"],
    "gaps": [None] * 4,
}
# The cells that pass, or None where the filter can't be read.
FILTERS = {
    "rate": {
        "0.578": [0],
        "0.578 ±0.018": [0],
        "57.8%": [0],
        "0.58": [0],
        "0.4..0.578": [0, 1],
        "0.2-0.4": [1, 2],
        "0.4 – 0.2": [1, 2],
        "20-40%": [1, 2],
        ">40%": [0],
        "> 1/3": [0, 1],
        "0.4..": [0, 1],
        "..0.4": [1, 2],
        "≥0.4": [0, 1],
        ">0.2 <0.5": [1],
        ">=0.2, <.5": [1, 2],
        "!=0.4": [0, 2],
        "0.9": [],
        "fail": [3],
        **dict.fromkeys(["0,4", ">0,4", ">", "..", "1..2..3", "1/0", "=bold", ">x", "4 5"]),
    },
    "exact": {"1/3": [0], "0.3333": [0], "0.578": [3], "-3--1": [1], "−2.5": [1], "1.8e-11": [2]},
    "n": {"2,4": [1, 3], "!=3": [0, 1, 3], "≠2,3": [0, 3], "=3": [2], "1, 3 to 4": [0, 2, 3]},
    "trials": {"1,000": [0], ">1,000": [1], "100,200": [1, 2], "exact": [3]},
    "style": {
        "BOL": [0, 1],
        "=bold": [0],
        "!=bold": [1, 2, 3],
        "=bold, timid": [0, 2],
        "er,mid": [1, 2],
        "=1+1": [3],
        "sly": [],
        ">3": None,
    },
}
FAMILY = "👨‍👩‍👧"


def test_the_page_spells_figures_as_the_terminal_does(scripts):
    for value, text in FIGURES:
        assert scripts.evaluate("value => figure(value)", value) == text
    for interval, text in ESTIMATES:
        ends = [[None if end in (math.inf, -math.inf) else end] for end in interval]
        spell = "([values, low, high]) => estimate({values, low, high}, 0)"
        assert scripts.evaluate(spell, ends) == text


def test_a_filter_gives_its_rows_or_is_not_read(scripts):
    passing = """([data, name, typed]) => {
        const cells = [0, 1, 2, 3], column = tableColumns(data).find((one) => one.name === name);
        const test = filterOf(column, typed, cells);
        return test && cells.filter(test);
    }"""
    for name, filters in FILTERS.items():
        assert {text: scripts.evaluate(passing, [TABLE, name, text]) for text in filters} == filters


def test_shortened_labels_keep_what_tells_them_apart(scripts):
    def distinct(texts, most):
        return scripts.evaluate("([texts, most]) => distinct(texts, most)", [texts, most])

    decks = [f"Starter deck with {n} wild cards added" for n in (2, 4, 6)]
    assert distinct(decks, 28) == [f"Starter…{n} wild cards added" for n in (2, 4, 6)]
    grid = [f"{'a' * 30}{one}{'b' * 30}{two}{'c' * 30}" for one in "12" for two in "345"]
    for most in (8, 16, 28):
        cut = distinct([*grid, *decks, "a" * 90, "a" * 91], most)
        assert len(set(cut)) == len(cut)
        assert max(map(len, cut)) <= most + len(" (1)")
    assert distinct([FAMILY * 9], 6) == [f"{FAMILY * 3}…{FAMILY * 2}"]
    assert scripts.evaluate("text => wrapped(text, 2)", FAMILY * 3) == [FAMILY * 2, FAMILY]
