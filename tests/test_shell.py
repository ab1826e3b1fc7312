"""The commands that sweep and its manual offer arrive intact, whatever the shell."""

import re
import shlex
import sys
from pathlib import Path, PureWindowsPath

import pytest

from sweep.config.yaml.scalars import spell
from sweep.shell import arguments, command
from tests.runs import cli, game, rows
from tests.shells import PAGES, SHELLS, commands, portable, received

PLAIN = [
    *["w='2d6+1'", "w='long  sword'", "w='it''s'", "w={a: [1, 2]}", "n=3,4", "w == 'sword'"],
    *["results/game(1).parquet", "C:/my games/a.yaml", "Łódź", "🎲 ‘a’ –b", "a#b", "#a", "@a"],
    *["*", "?", "[a]", "{a,b}", "~", "=ls", "^a^", "-a.b", "-1", "007", "1.10", "1e3", "1kb"],
    *["a&mkdir ran", "a;mkdir ran", "a|mkdir ran", "a>ran", "(mkdir ran)", "'&mkdir ran&'"],
]
ACTIVE = [
    *['w="long sword"', 'a"&mkdir ran&"', "$(mkdir ran)", "`mkdir ran`", "”;mkdir ran;“", "„"],
    *["$x", "$env:x", "%x%", "50%", "!x!", "Charge!!", "--%", "a b\\", "a\\\\b", "\\x41"],
    *["a\nmkdir ran", "\t\r\x1b", "\xa0\u202e", "\udcff", "\U000e0001"],
]


@pytest.mark.parametrize("shell", SHELLS)
def test_any_text_arrives_intact_and_none_of_it_runs(shell, tmp_path):
    # Alone, and all together: a shell may pair a character with one in another word.
    cases = [*([text] for text in ACTIVE), PLAIN, PLAIN + ACTIVE]
    got = received(shell, [command(*words) for words in cases], tmp_path)
    assert [arguments(words) for words in got] == cases
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("shell", SHELLS)
def test_the_manuals_commands_arrive_intact(shell, tmp_path):
    offered = {line for page in PAGES for line in commands(page) if portable(line)}
    words = sorted({word for line in offered for word in re.findall(r'"[^"]*"|\S+', line)})
    lines = [" ".join(["sweep", *(word for word in words if "%" not in word)])]
    lines += [f"sweep {word}" for word in words if "%" in word]
    assert received(shell, lines, tmp_path) == [shlex.split(line)[1:] for line in lines]


def test_usual_commands_are_easy_to_read():
    assert command("show", PureWindowsPath(r"results\a.parquet")) == "sweep show results/a.parquet"
    typed = command("trace", Path("my game.yaml"), "--set", f"w={spell('2d6+1')}", "--trial", 3)
    assert typed == """sweep trace "my game.yaml" --set "w='2d6+1'" --trial 3"""
    assert command("new", "$5") == r'sweep --escaped new "\x245"'


def test_a_file_is_not_taken_for_a_flag_or_the_home_folder():
    assert shlex.split(command(Path("-a.yaml"), Path("~/a"))) == ["sweep", "./-a.yaml", "./~/a"]


def test_only_the_words_after_the_flag_hold_escapes():
    assert arguments([r"a\x41", "--escaped", r"a\x41", r"\q\Uffffffff"]) == [
        r"a\x41",
        "aA",
        r"\q\Uffffffff",
    ]


def test_on_windows_only_a_path_from_the_home_folder_is_expanded(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    home, *others = arguments(["~/game.yaml", "~won", "*", "%PATH%"])
    assert (Path(home), others) == (Path.home() / "game.yaml", ["~won", "*", "%PATH%"])


@pytest.mark.slow
def test_each_hint_does_what_it_says(workdir):
    def follow(hint):
        return cli(*shlex.split(hint)[1:])

    config = "game(1) $x.yaml"
    values = ["2d6+1", "it's: a, b", 'the "$5" card!', "a\tb"]
    Path(game("x = len(w) // 0", dials={"w": values})).rename(config)
    ran = cli("run", config, "--jobs", 1)
    assert follow(ran.stdout.partition("Next:")[2].splitlines()[1]).returncode == 0

    table = rows("results/game(1) $x.parquet")
    titles = ["'2d6+1'", "'it''s: a, b'", """'the "$5" card!'""", r'"a\tb"']
    for row, title in zip(table, titles, strict=True):
        assert follow(row["error"].partition("replay: ")[2]).stdout.startswith(
            f"Trial 0 of w={title} "
        )

    several = ["trace", config, "--set", "w='a!', b"]
    example = cli(*several).stderr.partition("For example, add: ")[2]
    assert cli(*several[:2], *shlex.split(example)).stdout.startswith("Trial 0 of w='a!' ")

    made = cli("new", "R&D $1", "--from", "ability_scores").stdout
    assert follow(made.partition("Next: ")[2]).returncode == 0
