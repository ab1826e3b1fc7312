"""Following an error's fix gives a valid config, and no error goes without such a test."""

import ast
import re
import sys
from pathlib import Path

import pytest

from sweep.config.config import Overrides
from sweep.config.load import load_config
from sweep.config.yaml.compose import SYNTAX_FIXES
from sweep.config.yaml.scalars import AMBIGUITIES
from sweep.errors import ConfigError, Problem
from tests.config.fixes import CASES, EXEMPT
from tests.config.support import MODEL, ROOT, load, problems

PACKAGE = ROOT / "sweep/config"
EDIT = re.compile("«(.*?)→(.*?)»", re.DOTALL)


def loaded(folder, case):
    text, *others = re.split(r"^== (\S+)\n", case, flags=re.MULTILINE)
    sets = re.findall(r"^--set (.*)", text, re.MULTILINE)
    text = re.sub(r"(?m)^--set .*", "", text) + ("" if "model:" in text else f"\n{MODEL}")
    for name, content in [("game.yaml", text), *zip(others[::2], others[1::2], strict=True)]:
        (folder / name).write_bytes(content.encode("utf-8", "surrogateescape"))
    return load_config(folder / "game.yaml", Overrides(sets=tuple(sets)))


def first_fix(folder, case):
    with pytest.raises(ConfigError) as caught:
        loaded(folder, EDIT.sub(r"\1", case))
    return caught.value.problems[0].fix


@pytest.mark.parametrize(("words", "case"), CASES, ids=lambda text: ascii(text[:30]))
def test_following_the_fix_gives_a_valid_config(tmp_path, words, case):
    fix = first_fix(tmp_path, case)
    assert words in fix
    code = re.findall("`(.*?)`", fix)
    mended = re.sub(r"\$(\d)", lambda n: code[int(n[1]) - 1], EDIT.sub(r"\2", case))
    assert len(loaded(tmp_path, mended).cells) > 0


def makes_a_problem(node):
    match node:
        case (
            ast.Call(ast.Name("Problem"))
            | ast.Call(ast.Attribute(_, "error"), [_, _])
            | ast.Call(ast.Attribute(_, "add"), [_, _, _])
        ):
            return True
    return False


def test_every_error_has_a_case(tmp_path, monkeypatch):
    reached, make = set(), Problem.__init__

    def noting(*args, **named):
        frame = sys._getframe(1)
        for caller in (frame, frame.f_back):  # the second, for `Node.error` and `Problems.add`
            reached.add((Path(caller.f_code.co_filename), caller.f_lineno))
        make(*args, **named)

    monkeypatch.setattr(Problem, "__init__", noting)
    fixes = {first_fix(tmp_path, case) for _, case in CASES}
    assert set(SYNTAX_FIXES.values()) <= fixes
    sites = {
        f"{path.name}:{node.lineno}: {ast.unparse(node)}": any(
            (path, line) in reached for line in range(node.lineno, node.end_lineno + 1)
        )
        for path in PACKAGE.rglob("*.py")
        if path.name != "advice.py"  # it only warns
        for node in ast.walk(ast.parse(path.read_bytes()))
        if makes_a_problem(node)
    }
    untested = [site for site, hit in sites.items() if not hit]
    lacking = [site for site in untested if not any(words in site for words in EXEMPT)]
    assert lacking == [], "add a case for each to tests/config/fixes.py"
    assert [words for words in EXEMPT if not any(words in site for site in untested)] == []


# Each kind of ambiguous text, and the rewrite that each phrase of a fix asks for.
AMBIGUOUS = ["yes", ".nan", "1,000", "7-9", "1,000, true", "7 8", "p\u200b", "“p”", "2 * 3"]
REWRITES = {
    "`true` or `false`": "true",
    "a real number": "7.5",
    "as 1000": "1000",
    "a space after the comma": "7, 8",
    "a range as `3..6`": "3..6",
    "a list as `[a, b]`": "[a, b]",
    "a list as `[3, 4, 5]`": "[3, 4, 5]",
    "type it afresh": "p",
    "straight quotes": '"p"',
    "its result": "6",
    "put it in quotes": "'{}'",
}
PLACES = [
    "dials:\n  a: {}",
    "dials:\n  a:\n    - {}",
    "dials:\n  a:\n    - 1\n    - {}",
    "dials:\n  a:\n    - {}\n    - word",
    "dials:\n  a:\n    - false\n    - {}",
    "dials:\n  a: 1\n  b:\n    by: a\n    values:\n      1: {}",
    "dials:\n  a:\n    options:\n      first: {}",
    "constants:\n  c: {}",
    "constants:\n  c:\n    - {}",
    "constants:\n  c:\n    key: {}",
    "constants:\n  c:\n    {}: 1",
]


def test_every_ambiguity_has_an_example():
    for kind in AMBIGUITIES:
        assert any(re.fullmatch(kind.pattern, text) for text in AMBIGUOUS), kind.message


@pytest.mark.parametrize("place", PLACES)
def test_each_rewrite_of_ambiguous_text_works_wherever_it_is_offered(place):
    for text in AMBIGUOUS:
        if place.endswith(": 1") and (text[0].isalpha() or "*" in text):
            continue  # as a key, it is text
        fix = problems(place.format(text))[0].fix
        offered = [new.format(text) for words, new in REWRITES.items() if words in fix]
        assert offered or "the same type" in fix or "of its own" in fix
        for new in offered:
            assert len(load(place.format(new)).cells) > 0
