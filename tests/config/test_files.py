import codecs

import pytest

from sweep.config.load import load_config
from sweep.errors import ConfigError
from tests.config.support import ROOT, column, load, meaning, pointed, refusal

CLEAN = (ROOT / "tests/cases/peoples_republic.yaml").read_text(encoding="utf-8")
SAVED = {
    "bom": codecs.BOM_UTF8 + CLEAN.encode(),
    "notepad": codecs.BOM_UTF16_LE + CLEAN.replace("\n", "\r\n").encode("utf-16-le"),
    "big-endian": codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
    "utf-32": CLEAN.encode("utf-32"),
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "markers": f"%YAML 1.2\n---\n{CLEAN}...\n".encode(),
    "empty-second-document": f"---\n{CLEAN}---\n".encode(),
    "no-last-newline": CLEAN.rstrip().encode(),
    "tab-after-colon": CLEAN.replace("trials: ", "trials:\t").encode(),
    "no-break-indents": CLEAN.replace("\n  ", "\n\u00a0\u00a0").encode(),
}


def loaded(folder, data, name="game.yaml"):
    (folder / name).write_bytes(data)
    return load_config(folder / name)


@pytest.mark.parametrize("how", SAVED)
def test_a_file_reads_as_the_clean_one_however_it_was_saved(tmp_path, how):
    assert meaning(loaded(tmp_path, SAVED[how])) == meaning(load(CLEAN))


@pytest.mark.parametrize("trail", ["  ", "\t"])
def test_trailing_spaces_change_nothing(trail):
    config, clean = load(CLEAN.replace("\n", f"{trail}\n")), load(CLEAN)
    assert [config.cells.inputs(i) for i in range(197)] == [
        clean.cells.inputs(i) for i in range(197)
    ]
    assert (config.trials, config.model.records) == (100_000, clean.model.records)


def test_a_yml_file_with_spaces_and_accents_names_its_table(tmp_path):
    folder = tmp_path / "mes jeux d'été"
    folder.mkdir()
    assert loaded(folder, CLEAN.encode(), "dé pipé.yml").name == "dé pipé"


@pytest.mark.parametrize("encoding", ["cp1252", "mac_roman", "utf-16-le"])
def test_a_config_and_its_rules_are_read_in_any_usual_encoding(tmp_path, encoding):
    rules = "x = len('Épée géante')\n"
    (tmp_path / "r.py").write_bytes(rules.encode(encoding))
    text = "description: Rüstung für Bären\nmodel: {rules: r.py, record: {x: number}}"
    config = loaded(tmp_path, text.encode(encoding))
    assert (config.description, config.model.sources) == ("Rüstung für Bären", {"r.py": rules})


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (b"PAR1\x15\x04", "is a table"),
        (b"{\\rtf1 model}", "rich text"),
        (b"#" * 1_000_001, "larger than 1,000,000 bytes"),
        (b"# nothing\n", "the config is empty"),
        (b"a,b\n1,2\n", "this is not a config"),
    ],
    ids=["table", "rtf", "huge", "empty", "csv"],
)
def test_another_kind_of_file_is_named(tmp_path, data, said):
    with pytest.raises(ConfigError, match=said):
        loaded(tmp_path, data)


def test_a_missing_file_suggests_its_neighbour(tmp_path):
    (tmp_path / "game.yaml").touch()
    with pytest.raises(ConfigError, match=r"did you mean `game\.yaml`"):
        load_config(tmp_path / "game")
    with pytest.raises(ConfigError, match="is a folder"):
        load_config(tmp_path)


def test_anchors_and_merge_keys():
    config = load("""
        constants:
          base: &base {cost: 1, hp: 2}
          extra: &extra {hp: 9, speed: 3}
          knight: {cost: 5, <<: [*base, *extra]}
        dials:
          a: &few [1, 2]
          b: *few
    """)
    assert config.cells.constants["knight"] == {"cost": 5, "hp": 2, "speed": 3}
    assert column(config, "b") == [1, 2, 1, 2]


@pytest.mark.parametrize(
    ("text", "at", "said"),
    [
        ("dials:\n\tplayers: 3", "\tplayers", "a tab in the indentation"),
        ("model:\n  rules: |\n    if 1:\n\tx = 1\n\ty = 1", "\tx", "and on 1 more of the lines"),
        ("seed: 1\nseed: 2", "seed: 2", "the one on line 1"),
        ("constants: {a: {b: 1, 'b': 2}}", "'b'", "appears twice"),
        ("dials:\n  a: [1, 2\n  b: 3", "[1, 2", "close the list"),
        ("dials:\n  a: 1\n   b: 3", ": 3", "indent"),
        ("dials:\n  a: {from:1, to: 3, from: 1}", "from:1", "space after the colon"),
        ("```yaml\nseed: 1", "```", "Markdown"),
        ("description: 'open", "'open", "close the quotes"),
        ("require:\n  - !big", "!big", "YAML tag"),
        ("constants: {a: !!python/object/apply:os.getcwd []}", "!!python", "YAML tag"),
        ("constants: {a: *b}", "*b", "has no anchor"),
        ("constants: {a: &a [1, *a]}", "*a", "inside what it refers to"),
        ("constants: {a: &a {<<: *a}}", "*a", "inside what it refers to"),
        ("seed: 1\n---\nseed: 2", "seed: 2", "a second YAML document"),
        ("description: a\x1b[2J", "\x1b", "U+001B"),
        ('description: "\\ud800"', '"', "half of a character"),
        ('description: "\\UFFFFFFFF"', "", "escapes"),
        ("constants: {a: " + "[" * 5000 + "]" * 5000 + "}", "[", "nest at most 40"),
    ],
    ids=lambda value: value[:24],
)
def test_bad_yaml_is_refused_at_its_place(text, at, said):
    problem = refusal(text)
    assert said in str(problem)
    assert pointed(problem).startswith(at)


def test_exploding_aliases_are_refused():
    levels = [f"  a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 12)]
    text = "\n".join(["constants:", "  a0: &a0 [1]", *levels])
    assert "at most 200,000 values" in refusal(text).message


def test_aliases_cannot_nest_past_the_limit():
    levels = [f"  a{n}: &a{n} [*a{n - 1}]" for n in range(1, 100)]
    assert "nest at most" in refusal("\n".join(["constants:", "  a0: &a0 1", *levels])).message


def test_rules_may_be_indented_with_tabs(tmp_path):
    rules = "x = 0\nfor i in range(3):\n\tif i:\n\t\tx += i\n\n\tx += 1\n"
    block = "".join(f"    {line}\n" for line in rules.splitlines())
    path = tmp_path / "tabs.yaml"
    path.write_text(f"model:\n  rules: |  # pasted\n{block}  record: {{x: number}}\n")
    assert load_config(path).model.rules.snippet.text == rules
