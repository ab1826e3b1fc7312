"""Runs each recipe of the cookbook, and checks the answer that the page prints."""

import re
import shlex
from decimal import Decimal
from pathlib import Path

import pytest

import sweep

ROOT = Path(__file__).parent.parent
PAGE = (ROOT / "docs" / "cookbook.md").read_text(encoding="utf-8")
RECIPES = {re.search(r"sweep run (\S+)", part)[1]: part for part in PAGE.split("\n## ")[1:]}


def as_printed(value, printed):
    """A text as it is, and a number to the digits that the page shows."""
    if isinstance(value, str):
        return value == printed
    return Decimal(value).quantize(Decimal(printed)) == Decimal(printed)


def test_every_case_has_a_recipe():
    assert set(RECIPES) == {f"configs/{case.name}" for case in ROOT.glob("tests/cases/*.yaml")}


@pytest.mark.parametrize(("config", "recipe"), RECIPES.items(), ids=RECIPES)
def test_a_recipe_links_to_the_config_that_it_runs(config, recipe):
    assert f"](../{config})" in recipe


@pytest.mark.parametrize(("config", "recipe"), RECIPES.items(), ids=RECIPES)
def test_a_recipe_gives_the_answer_on_the_page(config, recipe, tmp_path):
    words = shlex.split(re.search(r"sweep run \S+(.*)", recipe)[1])
    flags = list(zip(words[::2], words[1::2], strict=True))
    options = {flag.removeprefix("--"): value for flag, value in flags}
    options["set"] = [value for flag, value in flags if flag == "--set"]
    table = sweep.run(ROOT / config, out=tmp_path / "t.parquet", jobs=1, quiet=True, **options)

    lines = [line for line in recipe.splitlines() if line.startswith("| ")]
    head, *rows = (re.findall(r"[^|` ]+", line) for line in lines)
    for printed, (_, found) in zip(rows, table[head].astype(object).iterrows(), strict=True):
        assert all(map(as_printed, found, printed)), (printed, list(found))
