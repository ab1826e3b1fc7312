"""`sweep new`, `sweep schema` and a config's refusal, as typed at a terminal."""

import json
import subprocess
import sys


def sweep(folder, *arguments):
    command = [sys.executable, "-m", "sweep", *arguments]
    return subprocess.run(
        command, cwd=folder, capture_output=True, text=True, errors="replace", timeout=120
    )


def test_a_new_config_passes_check_and_is_never_overwritten(tmp_path):
    assert sweep(tmp_path, "new", "mine", "--from", "peoples_republic").returncode == 0
    assert "197 cells" in sweep(tmp_path, "check", "configs/mine.yaml").stdout
    again = sweep(tmp_path, "new", "mine", "--from", "ability_scores")
    assert again.returncode == 2
    assert "left as it is" in again.stderr


def test_schema_prints_json_alone(tmp_path):
    assert json.loads(sweep(tmp_path, "schema").stdout)["required"] == ["model"]


def test_a_bad_config_exits_with_2_and_no_traceback(tmp_path):
    (tmp_path / "game.yaml").write_text("dials:\n  players: 3-6\n")
    refused = sweep(tmp_path, "check", "game.yaml")
    assert refused.returncode == 2
    assert "game.yaml:2:12: `3-6` looks like a range" in refused.stderr
    assert "Traceback" not in refused.stderr
