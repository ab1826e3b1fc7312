import errno
import io
import os
import re
import sys

import pandas as pd
import pytest
from typer.testing import CliRunner

from sweep.cli.app import build
from sweep.errors import SweepError
from tests.table.test_damage import spoil
from tests.views.tables import CASES, COIN, config_file, dictated, played, sweep, true_republic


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


def invoke(*words):
    return CliRunner().invoke(build(), list(map(str, words)), catch_exceptions=False)


def test_show_joins_every_where(tmp_path):
    table = dictated(tmp_path, "dials: {a: 1..9}")
    said = invoke("show", table, "--where", "a > 3", "--where", "a < 6").stdout
    assert [line.split()[0] for line in said.splitlines()[2:-1]] == ["4", "5"]


def test_trace_joins_every_where(tmp_path):
    config = config_file(tmp_path, COIN)
    said = invoke(
        "trace", config, "--where", "turns == 1 or turns ≥ 6 # rare", "--where", "not won"
    )
    joined = invoke("trace", config, "--where", "(turns == 1 or turns >= 6) and (not won)")
    assert said.stdout == joined.stdout
    assert re.search(r"Recorded:\n  won = False\n  turns = [16]\n", said.stdout)
    with pytest.raises(SweepError, match="no trial"):
        invoke("trace", config, "--trials", "50", "--where", "won", "--where", "not won")


def test_an_error_in_a_trace_points_into_the_where_that_has_it(tmp_path):
    with pytest.raises(SweepError, match=r"--where:1:5: .*\n 1 \| 2 < truns\n"):
        invoke("trace", config_file(tmp_path, COIN), "--where", "won", "--where", "2 < truns")


class Failing(io.StringIO):
    def __init__(self, number):
        super().__init__()
        self.number = number

    def write(self, text):
        raise OSError(self.number, os.strerror(self.number))


def status_with(stream, monkeypatch, *words):
    with monkeypatch.context() as patch, pytest.raises(SystemExit) as end:
        patch.setattr(sys, "stdout", stream)
        patch.setattr(sys, "stderr", stream)
        build()(list(words))
    return end.value.code


@pytest.mark.parametrize("number", [errno.EPIPE, errno.EINVAL], ids=["posix", "windows"])
def test_a_closed_pipe_changes_no_status_and_stops_no_work(workdir, monkeypatch, number):
    config_file(workdir, COIN + "trials: 9\ntargets: {want: {won_rate: {min: 0.1}}}")
    (workdir / "model.py").write_text("def play(rng):\n    print(1)\n    return {'x': rng.die(6)}")
    (workdir / "model.yaml").write_text("model: {python: 'model.py:play', record: {x: number}}")
    for command in [
        "run game.yaml --out t.parquet --engine python --jobs 1",
        "check game.yaml --engine python --jobs 1",
        "trace game.yaml",
        "reproduce t.parquet",
        "show t.parquet",
        "rank t.parquet --out rank.csv",
        "export t.parquet t.csv",
        "report t.parquet",
        "schema",
        "new --list",
        "new mine --from monster_hunt",
        "trace model.yaml",
    ]:
        assert status_with(Failing(number), monkeypatch, *command.split()) == 0, command
    assert all((workdir / name).exists() for name in ("rank.csv", "t.csv", "t.html"))


def test_output_that_is_lost_to_a_full_disk_is_still_an_error(tmp_path, monkeypatch):
    with pytest.raises(OSError, match=os.strerror(errno.ENOSPC)):
        status_with(Failing(errno.ENOSPC), monkeypatch, "show", str(dictated(tmp_path, "")))


@pytest.mark.parametrize("command", ["show", "rank", "export t.xlsx", "report", "reproduce"])
def test_every_command_tells_of_damage(workdir, command):
    table = played(workdir, COIN + "trials: 9\ntargets: {want: {won_rate: {min: 0.1}}}")
    name, *rest = command.split()
    spoil(table, b"turns_p25", b"2urns_p25")
    with pytest.raises(SweepError, match="damaged"):
        invoke(name, table, *rest)
