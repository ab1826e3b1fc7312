import os

import pandas as pd

from tests.views.tables import CASES, config_file, sweep, true_republic


def test_show_filters_sorts_and_picks_columns(tmp_path):
    options = ["--where", "players == 6", "--sort", "-total_gains", "--columns", "total_gains"]
    done = sweep("show", true_republic(tmp_path), *options, env=os.environ | {"COLUMNS": "200"})
    assert done.stdout.splitlines()[2].split() == ["6", "3", "2", "4", "72"]
    assert done.stdout.endswith("48 of 197 cells, exact.\n")


def test_rank_takes_edited_targets_and_writes_the_whole_ranking(tmp_path):
    text = (CASES / "peoples_republic.yaml").read_text(encoding="utf-8")
    edited = config_file(tmp_path, text.replace("min: 0.35", "min: 0.34"))
    done = sweep("rank", true_republic(tmp_path), "--targets", edited, "--out", tmp_path / "r.csv")
    assert "from 0.34 to 0.7" in done.stdout
    ranking = pd.read_csv(tmp_path / "r.csv")
    assert len(ranking) == 12 * 4
    assert ranking.worst_miss[ranking["rank"] == 2].tolist() == [0] * 4


def test_export_refuses_a_bad_name_with_status_2(tmp_path):
    done = sweep("export", true_republic(tmp_path), tmp_path / "out.pdf")
    assert (done.returncode, done.stdout) == (2, "")
    assert "end its name in .csv" in done.stderr


def test_a_report_goes_beside_its_table(tmp_path):
    done = sweep("report", true_republic(tmp_path))
    assert done.stderr == f"Wrote {tmp_path / 'game.html'}\n"
    assert "One of 12 settings meets" in (tmp_path / "game.html").read_text(encoding="utf-8")


def test_a_report_never_replaces_a_config(tmp_path):
    config = config_file(tmp_path, "precious")
    done = sweep("report", tmp_path / "any.parquet", "--out", config)
    assert (done.returncode, config.read_text(encoding="utf-8")) == (2, "precious")
    assert "end its name in .html" in done.stderr
