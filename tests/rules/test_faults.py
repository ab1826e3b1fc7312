"""What the rules are told when they do something impossible."""

import pytest

from sweep.chance.bag import Bag
from sweep.rules.values.describing import display
from sweep.rules.values.sets import Set
from tests.rules.support import failure


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("1 / 0", "division by zero"),
        ("1.5 % 0", "division by zero"),
        ("2.0 ** 5000", "a number is too large"),
        ("(-8) ** 0.5", "no fractional power"),
        ("sqrt(-1)", "sqrt() or log() of a number that has none"),
        ("[1][1]", "no item at that position; positions count from 0"),
        ("[1][2 / 2]", "a position must be a whole number; use // or int()"),
        ("[1]['a']", "a position must be a whole number, not text"),
        ("{'a': 1}['b']", "the dict has no key 'b'"),
        ("{}[(1, zip())]", "the dict has no key a tuple"),
        ("{[1]: 2}", "a list can't be a key or a token"),
        ("[].pop()", "can't pop from an empty list"),
        ("[1].remove(2)", "the item is not in the list"),
        ("[1].index(2)", "the item is not in the list"),
        ("max([])", "max() of nothing; `default=`"),
        ("1 + 'a'", "`+` can't combine a number and text"),
        ("[1] + 1", "`+` can't combine a list and a number"),
        ("None ** 2", "`**` can't combine None and a number"),
        ("pool(2, 6) >= 4", "`>=` can't compare a list and a number"),
        ("[0] * 1.5", "only a whole number of times"),
        ("len(die(6))", "a number has no len()"),
        ("die(6)[0]", "a number has no items"),
        ("Bag('a')[0]", "a Bag has no items"),
        ("1 in die(6)", "`in` can't look inside a number"),
        ("[i for i in 3]", "to count, use range()"),
        ("0; a, b = 1, 2, 3", "there are 2 names to set, but not 2 values"),
        ("0; a, b = 1", "can't share a number between several names"),
        ("(1,); x[0] = 2", "the items of a tuple can't be changed"),
        ("{1: 1}; y = [x.pop(k) for k in x]", "a loop changed its dict's keys"),
        ("Bag().append(1)", "a Bag has no method append()"),
        ("{1}.extend([2])", "a set has no method extend()"),
        ("{1}.add(2, 3)", "a set's add() takes no count"),
        ("{1} | [2]", "make both sets"),
        ("('%' + 'd') % 1", "use an f-string"),
        ("f'{Bag()}'", "outside print(), an f-string can't hold a Bag"),
        ("y; y = 1", "`y` is used before it is set"),
        ("range(4 / 2)", "must be a whole number, not 2.0; use // or int()"),
        ("die(0)", "a die's sides must be at least 1, not 0"),
        ("die([])", "at least one face"),
        ("die('d6')", "a number of sides or a list of faces, not 'd6'"),
        ("roll(-1, 6)", "the number of dice must be at least 0"),
        ("roll(2, ['a'])", "'a' is no number; use pool()"),
        ("roll(2, 6, highest=1, lowest=1)", "not both"),
        ("randint(6, 1)", "put the lower bound first"),
        ("chance(50)", "a probability from 0 to 1, not 50"),
        ("Bag('ab').draw(3)", "can't draw 3 from a bag that holds 2"),
        ("[1].draw()", "only a Bag has draw(), not a list"),
        ("Bag([{'cost': 1}])", "use its name and look them up"),
        ("Bag({'a': -1})", "the count of 'a' must be at least 0"),
        ("Bag([float('nan')])", "a token can't be nan"),
        ("Bag('a').remove('b')", "the bag holds no 'b'"),
    ],
)
def test_a_fault_is_put_in_a_designers_words(text, words):
    error = failure(f"pass\nx = {text}")
    assert words in error.message
    assert error.line == 2


def test_a_fault_names_the_innermost_line():
    text = "def f(n):\n    return [\n        1 // i\n        for i in range(n)\n    ]\nx = f(2)"
    assert failure(text).line == 3


def test_an_endless_loop_is_named_by_its_first_line():
    assert failure("x = 0\nwhile True:\n    x += 1", steps=10).line == 2


def test_a_function_that_hides_a_global_is_told_of_the_fix():
    assert "`global n`" in failure("n = 1\ndef f():\n    n = n + 1\nf()").message


def test_a_printed_value_reads_as_in_python():
    value = [{"b": 1, "a": (2,)}, Set([2, 1]), Set(), Bag("aa"), {1: 2}.values()]
    assert display(value) == "[{'b': 1, 'a': (2,)}, {1, 2}, set(), Bag({'a': 2}), dict_values([2])]"


def test_a_vast_value_is_printed_short():
    value = ()
    for _ in range(200):
        value = (value, value)
    assert len(display({0: value}.values())) < 100
