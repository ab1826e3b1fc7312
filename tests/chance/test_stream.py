import random

import pytest

from sweep.chance.bag import Bag
from sweep.chance.dice import Chance
from sweep.chance.stream import STREAM_VERSION, Stream, trial_state
from tests.chance import reference
from tests.chance.reference import Reference
from tests.models import build

MIXED = [("b", 1), "skull", 2.5, None, -1, ("b", "a"), "Skull", 2.5, (3,)]


def key_of(seed=0, **dials):
    _, cells = build("x = 0", **{name: [value] for name, value in dials.items()})
    return int(cells.keys(seed)[0])


def test_the_generator_gives_splitmix64s_published_outputs():
    # From the test `reference` in rand_xoshiro/src/splitmix64.rs (github.com/rust-random/rngs),
    # whose authors produced them with Vigna's splitmix64.c.
    stream = Stream(1477776061723855037)
    words = [stream.word() for _ in range(50)]
    assert words[:3] == [1985237415132408290, 2979275885539914483, 13511426838097143398]
    assert words[-1] == 15419692541594102413


def test_trial_t_starts_from_output_t_of_the_key():
    assert trial_state(1477776061723855037, 0) == 1985237415132408290
    assert trial_state(1477776061723855037, 49) == 15419692541594102413
    assert trial_state(4915336131160432768, 10**12) == 5324284365818600916


def test_below_rejects_the_words_that_would_bias_it():
    stream = Stream(0)
    assert [stream.below(2**63 + 1) for _ in range(2)] == [243808509735772839, 8954805688390271222]
    assert stream.state == 4 * reference.GAMMA % 2**64


@pytest.mark.parametrize("n", [1, 2, 6, 2**32, 3 * 2**61, 2**63 + 1, 2**64])
def test_below_follows_the_docs(n):
    ours, theirs = Stream(n % 1000), Reference(n % 1000)
    assert [ours.below(n) for _ in range(200)] == [theirs.below(n) for _ in range(200)]
    assert ours.state == theirs.state


@pytest.mark.parametrize(
    ("seed", "dials", "tagged", "key"),
    [
        (0, {}, {}, 6411164536965567958),
        (
            0,
            {"players": 4, "board": "classic"},
            {"players": "int:4", "board": "text:classic"},
            4915336131160432768,
        ),
        (
            -7,
            {"p": 0.5, "coop": True},
            {"p": "float:0x1.0000000000000p-1", "coop": "bool:1"},
            17170311885008104111,
        ),
        (1, {"größe": "groß"}, {"größe": "text:groß"}, 5502885901962024221),
    ],
)
def test_cell_keys_are_pinned(seed, dials, tagged, key):
    assert STREAM_VERSION == 1
    assert key_of(seed, **dials) == reference.key(seed, **tagged) == key


def test_a_whole_float_has_the_key_of_its_int():
    assert key_of(n=2.0) == key_of(n=2)
    assert key_of(n=-0.0) == key_of(n=0)


def test_the_key_tells_types_names_and_seeds_apart():
    keys = [key_of(n=1), key_of(n=True), key_of(n="1"), key_of(m=1), key_of(1, n=1), key_of()]
    assert len(set(keys)) == len(keys)


def test_the_key_ignores_the_order_of_the_dials_but_not_which_has_which_value():
    assert key_of(a=1, b=2) == key_of(b=2, a=1) != key_of(a=2, b=1)


@pytest.mark.parametrize(
    ("call", "value"),
    [
        (lambda c: c.die(6), 6),
        (lambda c: c.die([0, 0, 1, "skull"]), "skull"),
        (lambda c: c.randint(-5, 100), 88),
        (lambda c: c.chance(0.88), False),
        (lambda c: c.chance(0.89), True),
        (lambda c: c.pool(13, 6), [2, 3, 3, 4, 5, 5, 5, 5, 5, 5, 5, 6, 6]),
        (lambda c: c.roll(3, 6), 13),
        (lambda c: c.roll(4, 6, highest=3), 16),
        (lambda c: c.roll(2, 20, lowest=1), 14),
        (lambda c: c.shuffled([1, 2, 3, 4, 5]), [3, 4, 1, 2, 5]),
        (lambda c: c.draw(Bag("aabbbcd"), 3), ["a", "b", "d"]),
    ],
)
def test_chance_functions_are_pinned(call, value):
    assert call(Chance(Stream(0))) == value


@pytest.mark.parametrize(
    "call",
    [
        *(f"die({sides})" for sides in (1, 20, 3 * 2**60, MIXED)),
        *(f"randint({a}, {b})" for a, b in ((3, 3), (-4, 9), (10**30, 10**30 + 5))),
        *(f"chance({p})" for p in (0, 0.3, 1)),
        *(f"pool({n}, 6)" for n in (0, 1, 12, 13, 40)),
        *(f"pool({n}, 2)" for n in (32, 33)),
        *(f"pool(3, {sides})" for sides in (1, 2**16, 2**16 + 1, 2**32 + 1, MIXED)),
        *(f"roll(5, 6, {keep}={n})" for keep in ("highest", "lowest") for n in (0, 2, 9)),
        *("roll(0, 6)", "roll(30, 10)", "roll(9, [0.1, 1e16, -1e16, 0.7])"),
        *(
            "die({'a': 3, 'b': 0, 'c': 0.5, 'd': 1})",
            "pool(4, {2: 1, 1: 3})",
            "roll(3, {2: 1, 1: 3})",
        ),
        *("shuffled([])", "shuffled([1])", "shuffled(range(30))"),
    ],
)
def test_chance_functions_follow_the_docs(call):
    ours, theirs = Chance(Stream(7)), Reference(7)
    for _ in range(30):
        assert eval(f"ours.{call}") == eval(f"theirs.{call}")
        assert ours.stream.state == theirs.state


@pytest.mark.parametrize("kinds", [MIXED, range(60)])
def test_a_bag_that_is_filled_and_drawn_follows_the_docs(kinds):
    ours, theirs, plan = Chance(Stream(7)), Reference(7), random.Random(1)
    bag, tokens = Bag(), []
    for _ in range(200):
        more = plan.choices(kinds, k=plan.choice([0, 0, 1, 3, 40]))
        bag.extend(more)
        tokens += more
        n = plan.randint(0, len(tokens))
        assert ours.draw(bag, n) == theirs.draw(tokens, n)
        assert (list(bag), len(bag), ours.stream.state) == (tokens, len(tokens), theirs.state)
