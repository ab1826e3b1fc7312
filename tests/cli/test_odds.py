import itertools
import re
from collections import Counter
from pathlib import Path

import pytest
from typer.testing import CliRunner

from sweep.cli.app import build
from sweep.errors import UsageError
from tests.runs import python


def odds(*words, charset="utf-8"):
    done = CliRunner(charset).invoke(build(), ["odds", *words], catch_exceptions=False)
    return done.stdout.splitlines()


def chances(lines):
    """The percentages on each row of a table, by its first word."""
    found = {line.split()[0]: re.findall(r"(\S+)%", line) for line in lines if "%" in line}
    return {word: [float(text) / 100 for text in texts] for word, texts in found.items()}


@pytest.mark.parametrize(
    ("text", "sides", "result"),
    [
        ("4d6kh3", [6] * 4, lambda *dice: sum(dice) - min(dice)),
        ("2 D 6 + 3", [6, 6], lambda a, b: a + b + 3),
        ("random.randint(1, 4) + math.floor(d6 / 2)", [4, 6], lambda a, b: a + b // 2),
        ("max(d8, 2d4) - d4", [8, 4, 4, 4], lambda a, b, c, d: max(a, b + c) - d),
        ("3d10cs>=7", [10] * 3, lambda *dice: sum(die >= 7 for die in dice)),
        ("math.ceil(d6 / 2) + len('d6')", [6], lambda a: (a + 1) // 2 + 2),
        ("d2 > 1 and d4", [2, 4], lambda a, b: b * (a > 1)),
    ],
)
def test_each_values_chance_is_that_of_counting_every_roll(text, sides, result, workdir):
    rolls = [result(*dice) for dice in itertools.product(*(range(1, n + 1) for n in sides))]
    lines = odds(text)
    assert lines[0] == f"{text}: exact"
    assert lines[2].startswith(f"mean {sum(rolls) / len(rolls):.4g},")
    assert chances(lines) == {
        str(value): pytest.approx(
            [count / len(rolls), sum(one >= value for one in rolls) / len(rolls)], rel=1e-3
        )
        for value, count in Counter(rolls).items()
    }
    assert list(Path().iterdir()) == []


def test_a_test_has_a_line_for_each_setting():
    assert chances(odds("d20 + bonus >= 15", "--set", "bonus=0,5,20")) == {
        "0": [0.3],
        "5": [0.55],
        "20": [1],
    }
    assert chances(odds("d4!=3")) == {"true": [0.75], "false": [0.25]}
    assert chances(odds("d6 > 1", "--set", "d6=2")) == {"2": [1]}


def test_outcomes_need_not_be_numbers():
    assert chances(odds("die(['a', 'a', 'a', 'b'])")) == {"a": [0.75], "b": [0.25]}
    assert chances(odds("1 if d100 > 1 else None")) == {"1": [0.99], "None": [0.01]}
    assert odds("pool(2, 2)")[4].split()[:3] == ["(1,", "2)", "50%"]


def test_an_endless_tail_shares_one_line():
    lines = odds("d10!")
    assert chances(lines)["21"] == pytest.approx([0.001, 0.01])
    last, rest = re.fullmatch(r"Above (\d+): (\S+)% in all", lines[-1]).groups()
    tens, ones = divmod(int(last), 10)
    assert float(rest) / 100 == pytest.approx(0.1**tens * (1 - ones / 10), rel=0.01)


def test_a_sample_says_so_and_a_plain_console_gets_ascii():
    lines = odds("d4 == 1", "--method", "sample", "--trials", "2000", charset="cp1252")
    assert lines[0].endswith("not exact, but sampled from 2,000 trials")
    _, chance, margin, bar = lines[4].split()
    assert abs(float(chance[:-1]) - 25) < 2 * float(margin[1:]) < 4.2
    assert set(bar) == {"#"}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["3d6!>7"], "means different things"),
        (["4d6kx3"], "dice text looks like"),
        (["1), (2"], "unmatched"),
        (["roll(n, 6)"], r"odds:1:6(?s:.*)--set n=1\.\.5"),
        (["1 // (d6 - n)", "--set", "n=0,3"], "^at n=3: division by zero$"),
        (["{1: d6}"], "^a dict can't be"),
        (["d6", "--set", "n"], "takes NAME=VALUES"),
        ([" "], "give dice text"),
        (["nd6", "--set", "n=2..3"], r"write `roll\(n, 6\)`"),
    ],
)
def test_a_slip_is_told_in_the_users_terms(words, message):
    with pytest.raises(UsageError, match=message):
        odds(*words)


def test_it_imports_no_library_that_it_can_do_without():
    heavy = "{'pandas', 'llvmlite', 'plotly', 'jinja2', 'tornado', 'pyarrow.parquet'}"
    code = "from sweep.cli.app import build; build()(['odds', '4d6kh3'], standalone_mode=False)"
    done = python("-c", f"{code}; import sys; print({heavy} & sys.modules.keys())")
    assert done.stdout.splitlines()[-1] == "set()"
