import json
from pathlib import Path

import jsonschema
import pytest
import yaml

from sweep.cli.configs import new, schema
from sweep.config import examples
from sweep.config.load import load_config
from sweep.errors import SweepError, UsageError
from tests.config.support import MODEL, ROOT, SHIPPED, rows

SCHEMA = (ROOT / "configs/schema.json").read_text(encoding="utf-8")
VALIDATOR = jsonschema.Draft202012Validator(json.loads(SCHEMA))
EXAMPLES = sorted(path.stem for path in ROOT.glob("configs/*.yaml"))


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def python_example(tmp_path, monkeypatch):
    folder = tmp_path / "shipped"
    folder.mkdir()
    (folder / "duel.yaml").write_text("name: duel\nmodel: {python: duel.py:go, record: {x: flag}}")
    (folder / "duel.py").write_text("import cards\ndef go(rng): ...\n")
    (folder / "cards.py").write_text("ACE = 1\n")
    monkeypatch.setattr(examples, "examples_folder", lambda: folder)


def files():
    return {path.name: path.read_bytes() for path in Path("configs").iterdir()}


def as_an_editor_sees(text):
    return json.loads(json.dumps(yaml.safe_load(text)))


def test_the_committed_schema_is_current(capsys):
    schema()
    assert capsys.readouterr().out == SCHEMA, "run: sweep schema > configs/schema.json"
    VALIDATOR.check_schema(VALIDATOR.schema)


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_the_schema_accepts_every_shipped_config(path):
    VALIDATOR.validate(as_an_editor_sees(path.read_text(encoding="utf-8")))


@pytest.mark.parametrize("slip", ["trails: 5", "method: best", "dials: {a: {from: 1}}"])
def test_the_schema_catches_slips(slip):
    assert VALIDATOR.is_valid(as_an_editor_sees(MODEL))
    assert not VALIDATOR.is_valid(as_an_editor_sees(MODEL + slip))


@pytest.mark.parametrize("example", EXAMPLES)
def test_a_new_config_is_the_example_under_its_own_name_wired_to_the_schema(example):
    new("my game", example)
    config = load_config("configs/my game.yaml")
    assert config.name == "my game"
    assert rows(config) == rows(load_config(ROOT / f"configs/{example}.yaml"))
    assert config.written.startswith("# yaml-language-server: $schema=schema.json\n")
    assert Path("configs/schema.json").read_text(encoding="utf-8") == SCHEMA


def test_a_python_example_brings_its_files(python_example):
    new("mine", "duel")
    new("other.yaml", "duel")
    config = load_config("configs/other.yaml")
    assert (config.name, list(config.model.script.sources)) == ("other", ["cards.py", "other.py"])


@pytest.mark.parametrize("file", ["mine.yaml", "mine.py", "cards.py"])
def test_no_file_is_overwritten(python_example, file):
    Path("configs").mkdir()
    Path("configs", file).write_text("my work")
    with pytest.raises(UsageError, match=file):
        new("mine", "duel")
    assert files() == {file: b"my work"}


def test_the_examples_are_listed_when_asked_or_when_none_is_given(capsys):
    new()
    listing = capsys.readouterr().out
    assert all(f"\n  {example} " in listing for example in EXAMPLES)
    new(list_examples=True)
    assert capsys.readouterr().out == listing
    with pytest.raises(UsageError, match="peoples_republic"):
        new("mine")


@pytest.mark.parametrize(
    ("name", "example", "said"),
    [
        ("mine", "people_republic", "did you mean `peoples_republic`"),
        ("mine", "../tests/cases/heist", "there is no example"),
        ("../mine", "peoples_republic", "can't name a config"),
    ],
)
def test_a_bad_request_writes_nothing(name, example, said):
    with pytest.raises(UsageError, match=said):
        new(name, example)
    assert not list(Path().iterdir())


def test_a_place_that_cannot_be_written_is_reported():
    Path("configs").write_text("a file")
    with pytest.raises(SweepError, match="can't write configs"):
        new("mine", "peoples_republic")


def test_a_new_config_gets_its_own_rules_and_sheets(tmp_path, monkeypatch):
    folder = tmp_path / "shipped"
    folder.mkdir()
    tables = "tables: {a: duel.csv, b: {file: foes.csv}}\n"
    (folder / "duel.yaml").write_text(tables + "model: {rules: r.py, record: {x: flag}}")
    for name, content in {
        "r.py": b"x = True",
        "duel.csv": b"n\r\n\xe9",
        "foes.csv": b"n\n1",
    }.items():
        (folder / name).write_bytes(content)
    monkeypatch.setattr(examples, "examples_folder", lambda: folder)
    new("mine", "duel")
    names = [path.name for path in load_config("configs/mine.yaml").files]
    assert names == ["mine.yaml", "mine.py", "mine.csv", "mine_foes.csv"]
    assert files()["mine.csv"] == b"n\r\n\xe9"
