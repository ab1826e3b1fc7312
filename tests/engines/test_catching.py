"""What the native engine may leave to a replay, and exact may decline, still means what it does in
CPython: `try`, `is` on equal values, and `==` between classes."""

import textwrap

import pytest

from sweep.engines.interface import Declined
from tests.engines.conformance import engine, on_cpython
from tests.engines.native.agreement import compare
from tests.engines.play.support import mean, written
from tests.marks import slow_if
from tests.models import build
from tests.rules.support import failure, played, problems

PROGRAMS = {
    "each way out of a try": """
        log = []
        def attempt(k):
            for turn in range(3):
                try:
                    for inner in (0, 1):
                        if k == 0 and inner: return "early"
                    if k == 1: break
                    if k == 2 and not turn: continue
                    log.append(6 // (k - 3))
                except ZeroDivisionError:
                    return "caught"
                else:
                    log.append("else")
                finally:
                    log.append(turn)
            try: return [][0]
            finally: return "last"
        x = [attempt(k) for k in (n - 1, n + 1)], log
    """,
    "a container that an iterator fills": """
        from collections import Counter, deque
        def pairs():
            yield 1, 2
            raise ValueError
        d, counts, queue, seen = {}, Counter(), deque([1]), set()
        try: d.update(pairs())
        except ValueError: pass
        try: seen.update(map(lambda k: 6 // (k - n), (1, 2, 3)))
        except ZeroDivisionError: pass
        counts.update(k for k in "aaab" if counts[k] < n)
        d.update(zip("ab", (len(d) for _ in "ab")))
        queue.extend(k for k in (n, 2, 2) if k not in queue)
        queue += (k for k in (3, 3) if k not in queue)
        x = d, dict(counts), list(queue), sorted(seen)
    """,
    "the script's own exceptions": """
        class GameError(Exception): pass
        class Bust(GameError):
            def __init__(self, total): self.total = total
        class Won(GameError):
            def __init__(self, seat):
                super().__init__(f"seat {seat}")
        def play():
            try:
                if n == 1: raise Bust(22)
                raise (Won(n) if n == 2 else KeyError) from None
            except Bust as bust:
                bust.total += 1
                raise
        try: play()
        except (GameError, LookupError) as e:
            x = type(e).__name__, e.args, getattr(e, "total", 0)
    """,
    "Python's everyday exceptions": """
        import random, statistics
        from collections import deque
        from dataclasses import dataclass
        from enum import Enum
        class Suit(Enum): RED = 1
        @dataclass(frozen=True)
        class Card: cost: int = 0
        def change(): Card().cost = 1
        def check(): assert n > 5
        x = []
        for act in (
            lambda: [].pop(), lambda: {}[n], lambda: n % 0, lambda: int("x"), lambda: None + n,
            lambda: [].remove(1), lambda: set().remove(1), lambda: set().pop(), lambda: max([]),
            lambda: next(iter([])), lambda: {}.popitem(), lambda: deque().popleft(), change, check,
            lambda: random.choice([]), lambda: random.sample([1], 2), lambda: random.randint(2, 1),
            lambda: random.randrange(0), lambda: Suit(n), lambda: Suit["x"], lambda: [None][0].cost,
            lambda: statistics.mean([]), lambda: 10.0**400, lambda: print([][n]),
        ):
            try: act()
            except Exception as e: x.append(type(e).__name__)
    """,
    "a module's exceptions": """
        import statistics
        from dataclasses import FrozenInstanceError
        try: x = statistics.stdev([1] * n)
        except FrozenInstanceError: x = 1
        except statistics.StatisticsError: x = 2
    """,
    "what an error leaves and says": """
        from collections import deque
        class Late(Exception):
            def __init__(self, turn, by=2): self.turn = turn
        def dealt():
            yield n
            raise Late(n)
        def check(): assert n > 5, "few"
        x, things = [], [Late(1), {"turn": 2}]
        for act in (lambda: x.extend(dealt()), check, lambda: set().remove(n)):
            try: act()
            except Exception as e: x.append(e.args)
        for act in (lambda: deque([1])[:1], lambda: things[n % 2]["turn"]):
            try: x.append(act())
            except TypeError: x.append(None)
    """,
    "only an error ends the loop": """
        pile, x = list(range(200)), 0
        try:
            while True: x += pile.pop()
        except IndexError: x += n
    """,
    "a copy of a defaultdict's factory": """
        import collections, copy, functools
        start = [n]
        twin = copy.deepcopy(collections.defaultdict(functools.partial(list, start)))
        start.append(2)
        x = twin[0]
    """,
    "is": """
        suits, pair = ["cups", "coins", "wands"], (n, 1000.5)
        alias = pair
        x = suits[n - 1] is suits[0], n is 2, alias is pair, alias[1] is pair[1], (n > 1) is 1
    """,
    "__eq__ with another class": """
        from collections import namedtuple
        class Pawn:
            def __init__(self, x): self.x = x
            def __eq__(self, other): return self.x == other.x
        class Trap:
            def __init__(self, x): self.x = x
        Square = namedtuple("Square", "x")
        x = Pawn(n) == Trap(1), Trap(2) != Pawn(n), Pawn(n) in [Trap(3)], [Square(1)].count(Pawn(n))
    """,
}


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
@pytest.mark.parametrize("name", slow_if(lambda name: "everyday" in name, PROGRAMS))
def test_the_sampling_engines_give_what_cpython_does(name):
    program = "n = die(3)" + textwrap.dedent(PROGRAMS[name])
    expected = on_cpython(program)
    play = engine("python", f"{program}\noutcome = x")[0].player()
    assert {repr(play({}, state)["outcome"]) for state in range(20)} == expected.keys()
    assert compare(*build(f"{program}\nx = [{', '.join(expected)}].index(x)"), 6).finished == 6


def test_the_commonest_errors_are_caught_natively():
    rules = """
        import random
        class Bust(Exception): pass
        def act(k, pile):
            if k == 0: raise Bust(k)
            if k == 1: return 6 // (die(2) - 1)
            if k == 2: return 3 + die([1, "miss", None])
            if k == 3: return pile.pop() + pile[-2] + pile.pop(1)
            if k == 4: return {1: 2}[die(2)] + pile.index(4) + random.choice(pile[2:])
            return int(die(["1", "army"])) + next(left) + random.randrange(die(2) - 1)
        x, left = 0, iter([1])
        for k in range(6):
            try: x += act(k, pool(die(5) - 1, 4))
            except Bust: x += 10
            except (LookupError, StopIteration): x += 100
            except (TypeError, ValueError): x += 1000
            except ZeroDivisionError: x += 10000
    """
    seen = compare(*build(rules), 60)
    assert (seen.finished, seen.replayed) == (60, 0)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("while True: pass", "no end after"),
        ("x = [0] * 10**7", "at most 1,000,000 items"),
        ("x = 9**9**9", "at most 1000 bits"),
        ("f()", "at most 100 deep"),
        ("x = list(A())", "can't loop over an instance"),
    ],
)
def test_neither_a_cap_nor_a_limit_of_the_language_can_be_caught(line, words):
    start = "class A:\n    def __getitem__(self, at): return [1][at]\ndef f(): f()\ndef g():"
    found = failure(f"{start}\n try:\n  {line}\n except: pass\n finally: return\ng()", steps=999)
    assert words in found.message


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("m = map(int, 'a1')\ntry: next(m)\nexcept ValueError: next(m, 0)", "used again after"),
        ("try: x = {'hp': 1}.hp\nexcept AttributeError: x = 0", "write ['hp']"),
        ("class A: pass\ntry: x = {str(A()), str(A())}\nexcept: pass", "give A a `__repr__`"),
    ],
)
def test_what_python_would_do_otherwise_fails(text, words):
    assert words in failure(text).message


def test_an_error_that_no_handler_takes_keeps_its_line_and_words():
    found = failure("try:\n    x = [].pop()\nexcept KeyError: pass\nfinally: x = 1")
    assert (found.line, found.message) == (2, "can't pop from an empty list")
    found = failure("class Bust(Exception): pass\ntry: pass\nfinally: raise Bust('at', 22)")
    assert (found.line, found.message) == (3, "Bust: at 22")


def test_exact_declines_a_try_and_best_play_follows_it(tmp_path):
    rules = "try: outcome = [1][die(2) - 1]\nexcept IndexError: outcome = 0"
    with pytest.raises(Declined, match="line 1: exact can't follow a `try`"):
        engine("exact", rules)
    assert mean(written(tmp_path, f"{rules}\nx = choose([outcome, 0.5])")) == 0.75


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("def f(): return choose([1, 2])\ntry: f()\nexcept: pass", "can't choose within a `try`"),
        ("def f():\n try: yield 1\n except: pass", "a `yield` within `try`"),
        ("try: pass\nexcept: pass\nraise", "a bare `raise`"),
    ],
)
def test_what_a_try_cannot_hold_is_refused(text, words):
    (problem,) = problems(text)
    assert words in problem.message


@pytest.mark.parametrize("error", ["KeyError('a')", "ValueError('a', 1)", "Bust(2)", "Exception"])
def test_an_exception_reads_as_in_cpython(error):
    text = "class Bust(Exception):\n    def __init__(self, n): pass\n"
    text += f"try: raise {error}\nexcept Exception as e: x = str(e), repr(e), f'{{e}}'"
    exec(text, variables := {})
    assert played(text)["x"] == variables["x"]


def test_a_handler_may_yield():
    text = "def f():\n try: x = [].pop()\n except IndexError: yield 1\n yield 2\nx = list(f())"
    assert played(text)["x"] == [1, 2]
