"""A dict as the config, the report as an object, and a real kernel."""

import html
import re
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml

import sweep
from sweep.config.load import load_config, load_mapping
from sweep.runner.notes.progress import Progress
from sweep.runner.reproduce import reproduce
from tests.runs import TIMEOUT
from tests.shells import ROOT

pytestmark = pytest.mark.usefixtures("workdir")

RULES = """
    total = roll(n, 6)
    high = total > 6
"""
DICE = {
    "model": {"rules": RULES, "record": {"total": "number", "high": "flag"}},
    "dials": {"n": range(1, 4)},
    "method": "exact",
}


def test_a_dict_runs_and_its_table_reproduces():
    table = sweep.run(DICE, set={"n": [1, 2]})
    assert table["total_mean"].tolist() == pytest.approx([3.5, 7])
    assert reproduce(Path("results/untitled.parquet"), False, Progress(True))[0]
    assert DICE["model"]["rules"] == RULES
    assert len(sweep.trials(DICE, trials=5, engine="python")) == 15


def test_a_dicts_values_keep_their_types():
    words = ["no", "007", "1e3", "3-5", "a, b", "null", "", " x", "# y", "Wait...", "é\tz", "a: b"]
    constants = {"words": words, "small": 1e-5, "big": 1e20, "none": None, "by": {1: (2, True)}}
    constants |= {"faces": range(3), "odd": range(1, 6, 2), "array": np.arange(2), "p": "35%"}
    dials = {"n": "1..2", "word": words[:6]}
    cells = load_mapping(DICE | {"constants": constants, "dials": dials}).cells
    lists = {"by": {1: [2, True]}, "faces": [0, 1, 2], "odd": [1, 3, 5], "array": [0, 1]}
    assert cells.constants == constants | lists | {"p": 0.35}
    assert list(cells.dials["word"].values) == words[:6]


@pytest.mark.parametrize("name", ["peoples_republic", "heist", "card_race"])
def test_a_dict_of_a_files_yaml_is_the_same_config(name, monkeypatch):
    monkeypatch.chdir(ROOT / "configs")
    file = Path(f"{name}.yaml")
    given, loaded = load_mapping(yaml.safe_load(file.read_bytes())), load_config(file)
    assert given.cells.constants == loaded.cells.constants
    assert given.cells.keys(0).tolist() == loaded.cells.keys(0).tolist()
    assert given.model.figures == loaded.model.figures


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"constants": {"f": print}}, r"config\['constants'\]\['f'\] can't be"),
        ({"constants": {"board": {(0, 1): 2}}}, "a tuple for a key"),
        ({"trails": 5}, "did you mean `trials`"),
        ({"name": "../up"}, "can't name a table"),
    ],
)
def test_a_bad_dict_is_told_where(more, message):
    with pytest.raises(sweep.SweepError, match=message):
        sweep.run(DICE | more)


def test_a_report_is_of_the_rows_that_it_is_given():
    model = {"rules": RULES + "    hit = {'a': high}", "record": {"total": "number"}}
    model["record"]["hit"] = {"kind": "flag", "per": "card"}
    table = sweep.run(DICE | {"model": model})
    report = sweep.report(table[table.n > 1][::-1])
    report.save("some.html")
    page = Path("some.html").read_text(encoding="utf-8")
    assert "2 cells, exact." in page
    assert re.findall("<b>(.*?)</b>", report.body)[:2] == ["10.5", "7"]
    assert html.unescape(report._repr_html_().split('srcdoc="')[1].split('"')[0]) == page
    assert sweep.report(table).body == sweep.report("untitled").body
    for bad in (table[:0], table[["n", "total_mean"]], table.drop(columns="n"), None):
        with pytest.raises(sweep.SweepError):
            sweep.report(bad)


@pytest.mark.slow
def test_a_real_kernel_shows_a_bar_and_then_the_report(monkeypatch):
    from jupyter_client.manager import run_kernel

    monkeypatch.setenv("PYTHONPATH", str(Path(sweep.__file__).parents[1]))
    monkeypatch.setenv("IPYTHONDIR", str(Path("ipython").absolute()))
    monkeypatch.setenv(
        "PATH", str(Path(sys.executable).parent), prepend=":;"[sys.platform == "win32"]
    )
    Path("slow.py").write_text(
        "import time\ndef play(rng):\n    time.sleep(0.01)\n    return {'x': 4}"
    )
    config = {"model": {"python": "slow.py:play", "record": {"x": "number"}}, "trials": 100}
    code = f"import sweep\nsweep.report(sweep.run({config}, jobs=1))"
    heard = []
    with run_kernel(startup_timeout=TIMEOUT) as kernel:
        reply = kernel.execute_interactive(code, timeout=TIMEOUT, output_hook=heard.append)
    assert reply["content"]["status"] == "ok", reply["content"]
    shown = [one for one in heard if one["msg_type"] not in ("status", "execute_input")]
    first, *updates, result = shown
    assert [one["msg_type"] for one in (first, result)] == ["display_data", "execute_result"]
    assert {one["msg_type"] for one in updates} == {"update_display_data"}
    bars = [one["content"]["data"]["text/html"] for one in (first, *updates)]
    assert all(bar.startswith("<progress") for bar in bars[:-1])
    assert bars[-1] == ""
    assert "100 trials, with 95% intervals" in result["content"]["data"]["text/html"]
