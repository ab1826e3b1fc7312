"""A person in a seat."""

import re
import signal
import subprocess
import sys

import pytest

from sweep.config.load import load_config
from sweep.errors import SweepError, UsageError
from sweep.seat.menu import HINT, UNDO, Menu
from sweep.seat.one_game import play
from sweep.trace.trial import trace
from tests.engines.play.support import written

pytestmark = pytest.mark.usefixtures("workdir")

STONES = """
    stones, seat = 6, 0
    while stones:
        print("left", stones)
        stones -= choose([n for n in (1, 2, 3) if n <= stones], seat)
        x, seat = 1 - seat, 1 - seat
"""


def played(path, *typed, seat=0, trial=0):
    """What the person is told, up to the end of the game or of the input."""
    lines, left = [], list(typed)

    def ask():
        if not left:
            raise EOFError
        return left.pop(0)

    try:
        play(load_config(path), seat, trial, ask, lines.append)
    except EOFError:
        lines.append("left early")
    return "\n".join(lines).partition("\n")[2]


def face_down(folder, rules, **keys):
    return written(folder, rules, model={"face_up": False}, **keys)


@pytest.mark.parametrize(
    ("texts", "typed", "meant"),
    [
        (["roll", "hold"], "2", 1),
        (["roll", "hold"], " HOLD\r", 1),
        (["roll", "hold"], "U", UNDO),
        (["roll", "hold"], "?", HINT),
        *(
            (["roll", "hold"], bad, None)
            for bad in ("", "0", "3", "-1", "ro", "#", "²", "9" * 5000)
        ),
        (["(2, 'red')", "(2, 'blue')"], "2 blue", 1),
        (["2", "3", "5"], "2", 0),
        (["2", "3", "5"], "#2", 1),
        (["2", "3", "5"], "1", None),
        (["u", "d", "?"], "u", 0),
        (["u", "d", "?"], "?", 2),
        (["u", "d", "?"], "#u", UNDO),
        (["a", "A"], "A", 1),
        (["Ab", "aB"], "ab", None),
        (["copper", "copper"], "copper", 0),
    ],
)
def test_what_typing_means(texts, typed, meant):
    assert Menu(texts, False).read(typed) == meant


def test_a_menu_shows_how_to_type_what_clashes():
    menu = Menu(["10", "9", "u"], True)
    assert menu.lines() == ["  #1  9", "  #2  10", "  #3  u"]
    assert "#1 to #3; #u undoes, ? asks" in menu.help()


def test_a_solved_rival_punishes_a_slip_which_can_be_undone(tmp_path):
    told = played(written(tmp_path, STONES), "u", "7", "1", "u", "?", "2", "?")
    assert "There is nothing to undo" in told
    assert "You choose 1\nleft 5\nSeat 1 chooses 1\nleft 4\n" in told
    assert "would choose 2\n  1 is worth 0\n  2 is worth 1\n  3 is worth 0\n" in told
    took = int(re.findall(r"Seat 1 chooses (\d)", told)[-1])
    assert re.findall(r"would choose (\d)", told)[-1] == str(4 - took)
    assert played(written(tmp_path, STONES), "2", str(4 - took)).endswith("Recorded:\n  x = 1")


def test_it_has_the_dice_of_that_trial_and_without_prints_shows_the_variables(tmp_path):
    rules = "def turn(face):\n  return face * choose([1, -1], think=0)\nx = turn(die(sides))"
    path, traced = written(tmp_path, rules, constants={"sides": 1000}), []
    trace(load_config(path), 7, None, traced.append)
    face = re.search(r"face = (\d+)", "\n".join(traced))[1]
    told = played(path, "?", "-1", trial=7)
    assert told.startswith(f"\n  face = {face}\nType") and told.endswith(f"x = -{face}")
    assert "would pick at random" in told


SECRETS = """
    import random
    class Unit:
        def __init__(self, hp):
            self.hp = hp
    known = [Unit(1), Unit(2)]
    rival = reveal(die(1000), to=1)
    units = [Unit(die(1000)) for _ in range(2)] + known
    random.shuffle(units)
    print("the rival has", rival)
    if rival % 2:
        reveal({"a": 1, "b": known[1]}, to=0)
    else:
        reveal({"b": known[1], "a": 1}, to=[0, 1])
    known[1].hp = rival
    for _ in range(rival % 3):
        choose([1, 2], 1, think=0, secret=True)
    choose([known[0]], 1, think=0)
    x = choose(units, think=0).hp
"""


def test_face_down_nothing_hidden_changes_what_is_shown(tmp_path):
    path = face_down(tmp_path, SECRETS)
    (told,) = {played(path, "9", trial=trial) for trial in range(6)}
    assert [line for line in told.split("\n") if not line.startswith("Type")] == [
        "",
        "You see {'a': 1, 'b': Unit#2(hp=2)}",
        "Seat 1 chooses Unit#1",
        "Last seen: Unit#2(hp=2)",
        *(f"  {n}  Unit#{n}" for n in (1, 2, 3, 4)),
        "left early",
    ]
    assert re.search(r"printed:\nthe rival has (\d+)\n\nRecorded:\n  x = \1$", played(path, "2"))


@pytest.mark.parametrize("think", [0, 1])
def test_advice_owes_nothing_to_a_hunch_that_peeks(tmp_path, think):
    rules = "reveal(None)\ncard = die(50)\nx = choose(range(1, 51), think=n, hunch=card) == card"
    path = face_down(tmp_path, rules + "\nprint('card', card)", constants={"n": think})
    games = [played(path, "?", "1", trial=trial) for trial in range(5)]
    pairs = [re.search(r"would choose (\d+).*card (\d+)", x, re.DOTALL).groups() for x in games]
    assert sum(advice == card for advice, card in pairs) < 2


def test_advice_and_a_trace_give_the_mix_of_a_solved_game(tmp_path):
    rules = """
        a, b = [choose(["left", "right"], seat, secret=True) for seat in (0, 1)]
        x = (a == b) * (3 if a == "left" else 1)
    """
    path, traced = face_down(tmp_path, rules), []
    assert "\n  it takes left 25%, right 75%\n" in played(path, "?", seat=1)
    trace(load_config(path), 0, None, traced.append)
    assert "seat 0 takes 'left' 25%, 'right' 75%" in "\n".join(traced)


def test_a_thinker_follows_a_person_who_leaves_the_hunch(tmp_path):
    rules = """
        reveal(die(2))
        mine = choose(["l", "r"], 0, think=0, hunch="l")
        choose(["a", "b"], 0, think=0, secret=True)
        x = choose(["l", "r"], 1, think=5) != mine
    """
    assert "Seat 1 chooses r\n\nRecorded" in played(face_down(tmp_path, rules), "r", "b")


def test_face_down_a_failure_is_told_only_when_it_ends_the_game(tmp_path):
    rules = "reveal(None)\ncard = die([77])\nx = {0: 1}[card * choose([0, 1], think=2)]"
    told = played(face_down(tmp_path, rules), "?", "0")
    assert "can't choose here" in told and "77" not in told and told.endswith("x = 1")
    with pytest.raises(SweepError, match=r"the game failed: .*77"):
        played(face_down(tmp_path, rules), "1")


def test_the_keys_of_a_dict_do_not_give_its_values_away(tmp_path):
    rules = "hand = {'ace': die([77])}\nreveal(('suits', hand.keys()))\nx = choose([1], think=0)"
    lines = []
    with pytest.raises(SweepError, match="to reveal these keys would show all"):
        play(load_config(face_down(tmp_path, rules)), 0, 0, input, lines.append)
    assert "77" not in "".join(lines)


def test_where_there_is_no_seat_to_take(tmp_path):
    with pytest.raises(UsageError, match=r"seat 2 never chooses.*\(0, 1\)"):
        played(written(tmp_path, STONES), seat=2)
    with pytest.raises(UsageError, match="--set n=1"):
        played(written(tmp_path, STONES + "    x *= n", dials={"n": [1, 2]}))
    (path := tmp_path / "dice.yaml").write_text("model: {rules: x = die(6), record: {x: number}}")
    with pytest.raises(UsageError, match="no rules here call `choose`"):
        played(path)


def command(folder):
    rules = "x = choose(['\\x1b[2J', 'b'], think=0) == 'b'\nprint('\\x1b]0;')"
    return [sys.executable, "-m", "sweep", "play", str(written(folder, rules)), "--seat", "0"]


@pytest.mark.slow
@pytest.mark.parametrize(("typed", "last"), [(b"\xff\n1\r\n", b"x = False"), (b"", b"the end.")])
def test_it_reads_a_pipe_and_writes_nothing(workdir, typed, last):
    words = command(workdir)
    before = set(workdir.rglob("*"))
    done = subprocess.run(words, input=typed, capture_output=True, check=True)
    assert done.stdout.strip().endswith(last) and b"\x1b" not in done.stdout
    assert (done.stderr, set(workdir.rglob("*"))) == (b"", before)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="it can't send Ctrl-C to one process")
def test_ctrl_c_leaves_cleanly(workdir):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command(workdir), **pipes) as process:
        next(line for line in process.stdout if b"2  'b'" in line)
        process.send_signal(signal.SIGINT)
        assert (process.wait(), process.stderr.read()) == (130, b"")
