"""`rules: FILE.py`."""

import os
from pathlib import Path

import pytest

from sweep.config.load import load_config
from sweep.errors import ConfigError
from sweep.runner.check.forecast import forecast
from sweep.runner.notes.progress import Progress
from sweep.runner.reproduce import reproduce
from sweep.runner.session import Options
from sweep.trace.trial import trace
from tests import runs

pytestmark = pytest.mark.usefixtures("workdir")

RULES = Path("game/code/duel.py")


def game(rules, encoding="utf-8", named="code\\duel.py"):
    RULES.parent.mkdir(parents=True, exist_ok=True)
    RULES.write_bytes(rules.encode(encoding))
    text = f"dials: {{n: 2}}\ntrials: 3\nmodel:\n  rules: {named}\n  record: {{x: number}}\n"
    Path("game/game.yaml").write_text(text)
    return "game/game.yaml"


def run(config, **options):
    return runs.run(config, engine="python", jobs=1, **options)


def test_an_edit_of_the_rules_is_an_edit_of_the_config():
    def outcome(rules, encoding="utf-8"):
        summary = run(game(rules, encoding))
        return runs.rows()[0]["x_mean"], summary.reused, bool(summary.moved_to)

    assert outcome("if n:\n\tx = n\n") == (2, 0, False)
    assert outcome("if n:\r\n\tx = n\r\n", "utf-8-sig") == (2, 1, False)
    assert outcome("x = n + 1", "utf-16") == (3, 0, True)
    os.remove(RULES)
    assert reproduce(runs.TABLE, False, Progress(quiet=True))[0]


def test_errors_and_warnings_name_the_file_and_its_own_lines():
    with pytest.raises(ConfigError) as caught:
        load_config(game("# é\r\n\r\nx = nn\r\n", "utf-8-sig"))
    assert str(caught.value).startswith(f"{RULES}:3:5: ")
    assert " 3 | x = nn\n" in str(caught.value)
    replaced, dropped = load_config(game("n = 1; n = 2\nx = n\nx + 1")).warnings
    assert f"on line 1 of {RULES}" in replaced.message
    assert str(dropped.place) == f"{RULES}:3:1"


@pytest.mark.parametrize("method", ["sample", "exact"])
def test_a_failure_names_the_file_and_reproduces(method):
    run(game("x = 1\nx = [x][n]"), method=method)
    assert runs.rows()[0]["error"].startswith("code/duel.py, line 2")
    os.remove(RULES)
    assert reproduce(runs.TABLE, False, Progress(quiet=True))[0]


def test_a_failure_in_a_condition_names_the_line_of_the_config():
    config = Path(game("x = 0\n" * 9))
    config.write_text(config.read_text().replace("number", "{kind: number, when: 1 / x > 0}"))
    run(config)
    assert runs.rows()[0]["error"].startswith("line 5, trial 0")
    lines = []
    assert not trace(load_config(config), 0, None, lines.append)
    assert "failed: line 5" in lines[-1]


def test_trace_and_check_name_the_file():
    config, lines = load_config(game("x = 1\nx = [x][n]")), []
    assert not trace(config, 0, None, lines.append)
    assert "The lines are those of code/duel.py." in lines
    assert " 1 | x = 1       x = 1" in lines
    assert "The trial failed: code/duel.py, line 2: " in lines[-1]
    assert "code/duel.py, line 2" in forecast(config, Options(engine="python"))[1][0]


@pytest.mark.parametrize(
    ("named", "said"),
    [
        ("code/dule.py", "did you mean `duel.py`"),
        ("code/duel.py", "is empty"),
        ("code/duel.py:play", "write `python:`"),
    ],
)
def test_a_bad_name_is_refused_at_its_place_in_the_config(named, said):
    with pytest.raises(ConfigError, match=r"game\.yaml:4:10") as caught:
        load_config(game("\n", named=named))
    assert said in str(caught.value)


def test_rules_that_only_end_in_py_are_rules():
    assert load_config(game("", named='"x = n  # from duel.py"')).model.rules_file is None
