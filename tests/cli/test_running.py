import os
import re
from pathlib import Path

import pytest
from typer.testing import CliRunner

from sweep.cli.app import COMMANDS, build
from sweep.errors import UsageError
from sweep.runner.check import forecast
from sweep.version import VERSION
from tests.runs import CASES, TABLE, cli, game, posix_only, python, rows, scripted, started

pytestmark = pytest.mark.usefixtures("workdir")

FAILS = "x = die(6) // (n - 2)"


def invoke(*words):
    return CliRunner().invoke(build(), list(map(str, words)), catch_exceptions=False)


def test_a_run_ends_with_its_counts_leader_file_and_next_steps():
    config = game(require=["n > 1"], targets={"want": {"x_mean": {"min": 6, "max": 8}}})
    invoke("run", config, "--set", "n=2")
    said = invoke("run", config).stdout
    assert said.startswith("game: 2 cells (1 run, 1 reused), 1 pruned, in ")
    for words in ("x_mean", "n = 2", f"Wrote {TABLE}", "history", f"sweep rank {TABLE}"):
        assert words in said


def test_the_readmes_first_run_ends_with_a_settled_answer():
    root = CASES.parents[1]
    words = re.search(r"start.py (run .*)", (root / "README.md").read_text(encoding="utf-8"))[1]
    command, config, *flags = words.split()
    said = invoke(command, root / config, *flags, "--jobs", 1).stdout
    assert "197 cells" in said
    assert "One of 12 settings meets the targets" in said
    assert re.findall(r"^ +([3-6]) .* (\w+)$", said, re.M) == [(n, "meets") for n in "3456"]


def test_quiet_prints_nothing_and_a_run_never_imports_pandas():
    config = game(targets={"want": {"x_mean": {"max": 8}}}, dials={"n": [1, 2], "unused": [1]})
    assert invoke("run", config, "--quiet", "--set", "n=2").output == ""
    done = python("-X", "importtime", "-m", "sweep", "run", config)
    assert done.returncode == 0
    assert re.search(r"\| +numpy$", done.stderr, re.M)
    assert not re.search(r"\| +pandas$", done.stderr, re.M)


def test_a_failed_cell_gives_status_1_and_its_error_even_when_quiet():
    done = cli("run", game(FAILS), "--quiet")
    assert (done.returncode, done.stdout, len(rows())) == (1, "", 3)
    assert "n=2: line 3, trial 0: " in done.stderr
    assert "sweep trace game.yaml --set n=2 --trial 0" in done.stderr


@pytest.mark.parametrize("flags", [["--trials", "none"], ["--jobs", "0"], ["--nonsense"]], ids=str)
def test_bad_usage_gives_status_2_and_writes_nothing(flags):
    done = cli("run", game(), *flags)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr and "Traceback" not in done.stderr
    assert not Path("results").exists()


def test_a_console_that_is_not_utf8_gets_no_traceback():
    config = game("x = len(n) + die(6)", dials={"n": ["龍", "[red]\x1b[2J"]})
    done = cli("run", config, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert (done.returncode, done.stderr) == (0, "")
    assert "[red]" in done.stdout and "\x1b" not in done.stdout


@posix_only
@pytest.mark.parametrize("words", [["run", "game.yaml"], ["check", "game.yaml"]], ids=str)
def test_a_closed_pipe_gets_no_traceback(words):
    game()
    reader, writer = os.pipe()
    os.close(reader)
    done = cli(*words, stdout=writer)
    os.close(writer)
    assert done.stderr == ""
    assert words[0] != "run" or (done.returncode, len(rows())) == (0, 3)


@posix_only
def test_a_terminal_gets_a_bar_with_the_rate_and_the_time_left():
    ours, theirs = os.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "100"}
    with started("run", game(trials=10**12), stderr=theirs, env=environment):
        os.close(theirs)
        seen = b""
        while not re.search(rb"0/3 cells +[\d,]+ trials/s .* left", seen):
            seen += (more := os.read(ours, 4096))
            assert more
    os.close(ours)


def test_check_tells_the_cells_the_pruning_the_engine_and_a_time_and_writes_nothing():
    said = invoke("check", CASES / "peoples_republic.yaml").stdout
    for words in ("197 cells", "7 by gains_per_reform <= total_gains", "Engine: native"):
        assert words in said
    assert re.search(r"Estimated time: about [\d.]+ ", said)
    assert not [*Path().iterdir()]


@pytest.mark.parametrize("method", ["sample", "exact", "auto"])
def test_check_warns_of_an_unused_dial_and_a_cell_that_fails(method):
    done = invoke("check", game(FAILS, dials={"n": [1, 2], "idle": 1}, method=method))
    assert done.stdout.startswith("In game.yaml, a cell fails: n=2, idle=1: line 3")
    assert done.exit_code == 0 and "valid" not in done.stdout
    warnings = done.stderr
    assert "nothing uses the dial `idle`" in warnings
    assert "a cell fails: n=2, idle=1: line 3" in warnings


def test_check_scales_its_estimate_from_the_models_speed():
    model = "import time\ndef play(rng, n):\n    time.sleep(0.01)\n    return {'x': n}"
    said = invoke("check", scripted(model, trials=10**8), "--jobs", 1).stdout
    # Three million seconds of sleep are 35 days, and a busy machine only adds to that.
    assert int(re.search(r"about ([\d,]+) days on 1 core", said)[1].replace(",", "")) >= 35


def test_check_gives_up_on_a_trial_that_never_ends(monkeypatch):
    monkeypatch.setattr(forecast, "PATIENCE_SECONDS", 0.2)
    config = game("x = n\nwhile x:\n    x = die(6)", limits={"steps": 10**15})
    done = invoke("check", config)
    assert done.exit_code == 0 and "Estimated time: unknown" in done.stdout
    assert done.stdout.startswith("In game.yaml, a cell may hang: n=")


def test_check_tells_of_a_cell_that_hangs_among_sound_ones(monkeypatch):
    monkeypatch.setattr(forecast, "PATIENCE_SECONDS", 1)
    rules = "x = 1\nwhile x and n == 2:\n    x = die(6)"
    config = game(rules, limits={"steps": 10**15}, trials=1)
    said = invoke("check", config, "--engine", "python").stdout
    assert said.startswith("In game.yaml, a cell may hang: n=2: no trial ended in ")


def test_version():
    assert invoke("--version").stdout == f"sweep {VERSION}\n"


@pytest.mark.parametrize("name", [command.__name__ for command in COMMANDS])
def test_each_command_has_an_example_and_the_manual_has_its_flags(name):
    manual = (Path(__file__).parents[2] / "docs/commands.md").read_text(encoding="utf-8")
    section = manual.partition(f"## sweep {name}\n")[2].partition("\n## ")[0]
    said = invoke(name, "--help").stdout
    assert name in invoke("--help").stdout and f"Example: sweep {name}" in said
    assert section
    for flag in set(re.findall(r"^  (--[a-z]+)", said, re.M)):
        assert flag in section


@pytest.mark.parametrize(
    ("out", "said"), [("t.csv", "sweep export"), ("game.yaml", "Parquet"), ("new/", "a folder")]
)
def test_an_output_that_is_plainly_no_table_is_refused(out, said):
    with pytest.raises(UsageError, match=said):
        invoke("run", game(), "--out", out)
    assert os.listdir() == ["game.yaml"]


def test_edited_targets_keep_the_runs_constants_unless_those_were_edited_too():
    targets = {"want": {"x_mean": {"min": "goal"}}}
    invoke("run", game(constants={"goal": 99}, targets=targets), "--set", "goal=9")
    assert invoke("rank", TABLE, "--targets", "game.yaml").stdout.startswith("One of 3 settings")
    edited = game(constants={"goal": 5}, targets=targets)
    assert invoke("rank", TABLE, "--targets", edited).stdout.startswith("2 of 3 settings")


def test_a_trace_gives_the_configs_warnings():
    said = invoke("trace", game("x = n ^ 2"), "--set", "n=1").stderr
    assert "for a power, write `**`" in said
