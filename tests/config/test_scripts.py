from pathlib import Path

import pytest

from sweep.config.config import Stored
from sweep.config.load import parse_config
from sweep.errors import ConfigError
from sweep.model.models import Script
from tests.config.support import load_files

PLAY = "def play(rng, players):\n    return {'x': players}\n"


def test_a_model_and_its_helpers_are_read_and_not_run(tmp_path):
    files = {
        "game.py": f"import math, cards\nraise SystemExit\n{PLAY}    from kit.deep import board\n",
        "cards.py": "import game\n",
        "kit/__init__.py": "from . import dice\n",
        "kit/dice.py": "",
        "kit/deep/board.py": "from ..tiles import TILES\n",
        "kit/tiles.py": "TILES = 'é'\n",
    }
    on_disk = {f"models/{name}": text for name, text in {**files, "unused.py": ""}.items()}
    script = load_files(tmp_path, on_disk, "models/game.py:play").model.script
    assert script == Script("game.py", "play", files, str(tmp_path / "models"))


@pytest.mark.parametrize(
    "source",
    [
        "def play(rng, players, spare=1, *, other=2): ...",
        "def play(rng, **inputs): ...",
        "from elsewhere import play",
        "play = make()",
        "def play(dice, players): ...",
        "@wraps\ndef play(anything): ...",
        "\ufeff" + PLAY.replace("\n", "\r\n"),
        "# coding: latin-1\n# é\n".encode("latin-1") + PLAY.encode(),
    ],
)
def test_a_function_that_may_work_is_accepted(tmp_path, source):
    assert load_files(tmp_path, {"game.py": source}).warnings == ()


@pytest.mark.parametrize(
    ("source", "python", "said"),
    [
        (PLAY, "game", "`game.py:play` to call"),
        (PLAY, "gam.py:play", "did you mean `game.py`?"),
        (PLAY, "game.py:plya", "did you mean `play`?"),
        ("def play(rng, player): ...", "game.py:play", "game.py:1:15: play() takes `player`"),
        ("x = 1\ndef play(:", "game.py:play", "game.py:2:10"),
        (b"\n\n\n# \xe9", "game.py:play", "not UTF-8"),
    ],
)
def test_a_bad_model_is_refused(tmp_path, source, python, said):
    with pytest.raises(ConfigError) as caught:
        load_files(tmp_path, {"game.py": source}, python)
    assert said in str(caught.value)


def test_a_dial_outside_the_signature_gets_a_warning(tmp_path):
    (warning,) = load_files(tmp_path, {"game.py": "def play(rng): ..."}).warnings
    assert "nothing uses the dial `players`" in warning.message


def test_exact_is_refused(tmp_path):
    with pytest.raises(ConfigError, match=r"--method.*sampled, but not solved exactly"):
        load_files(tmp_path, {"game.py": PLAY}, method="exact")


def test_a_stored_config_never_reads_the_disk(tmp_path):
    config = load_files(tmp_path, {"game.py": PLAY})
    stored = Script("game.py", "play", {"game.py": f"# older\n{PLAY}"})
    assert parse_config(config.resolved, config.file, stored=Stored(stored)).model.script == stored
    with pytest.raises(ConfigError, match="source is not at hand"):
        parse_config(config.resolved, config.file)


def test_an_import_matches_case_on_a_disk_that_does_not(tmp_path, monkeypatch):
    files = {
        "game.py": f"from cards import Deck\nimport Cards.hand\n{PLAY}",
        "cards/__init__.py": "from .deck import Deck",
        "cards/deck.py": "class Deck: ...",
        "cards/hand.py": "",
    }

    def in_any_case(method):
        def call(path, *args, **named):
            if path.is_relative_to(tmp_path):
                path = tmp_path / str(path.relative_to(tmp_path)).lower()
            return method(path, *args, **named)

        return call

    with monkeypatch.context() as patch:
        for name in ("is_file", "open"):
            patch.setattr(Path, name, in_any_case(getattr(Path, name)))
        assert (tmp_path / "game.py").write_text("") == 0 and (tmp_path / "GAME.py").is_file()
        sources = load_files(tmp_path, files).model.sources
    assert list(sources) == ["cards/__init__.py", "cards/deck.py", "game.py"]


def test_packages_come_from_imports_and_not_from_words():
    sources = {
        "game.py": "import os.path, kit.a as b\n# import scipy\ndef f():\n  from numpy import pi",
        "kit/a.py": "from . import c",
        "broken.py": "import pandas as",
    }
    assert Script("game.py", "play", sources).packages() == {"os", "kit", "numpy"}
