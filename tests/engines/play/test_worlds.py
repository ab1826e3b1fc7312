"""A thinker's worlds match the true odds, as found by listing every game that the seat can't tell
from the real one. The listing plays the rules as written, and shares nothing with the sampler."""

from collections import Counter
from itertools import combinations

import pytest

import sweep
from sweep.chance.dice import Chance
from sweep.config.load import load_config
from sweep.engines.kernels.compiled import run
from sweep.engines.paused.game import OFFER, REAL, WORLD, Game
from sweep.engines.play.paused_cells import PausedModel
from sweep.engines.play.sitting import Sitting
from sweep.engines.play.thinking.replays import Story, Worlds
from sweep.engines.play.thinking.worlds import begin, move_on
from sweep.rules.runtime.guard import compile_guarded
from sweep.rules.runtime.interpreter import Runtime
from tests.engines.play.support import Fork, Scripted, written
from tests.marks import slow_if

# In each, seat 0 comes to think about `hidden`. A rival with `think=1` may have done anything.
GAMES = {
    "whist with voids": """
        deck = Bag([(suit, rank) for suit in range(3) for rank in range(3)])
        hands = [reveal(deck.draw(3), to=seat) for seat in range(3)]
        table = []
        for seat in (1, 2):
            legal = [card for card in hands[seat] if table and card[0] == table[0][0]]
            table.append(choose(legal or hands[seat], seat, think=1))
            hands[seat].remove(table[-1])
        hidden = (tuple(hands[1]), tuple(hands[2]))
    """,
    "a deck-builder with reshuffles": """
        deck, pile = shuffled([0, 1, 1, 2]), []
        for turn in range(3):
            hand = []
            for _ in range(2 + (turn == 1)):
                if not deck:
                    deck, pile = shuffled(pile), []
                hand.append(deck.pop())
            if turn < 2:
                choose(hand, 1, think=1)
                pile += hand
        hidden = tuple(sorted(hand))
    """,
    "a draft with secret picks": """
        cards = Bag(range(6))
        packs = [cards.draw(3), cards.draw(2)]
        taken = []
        for pack in packs:
            taken.append(choose(pack, 1, think=1, secret=True))
            pack.remove(taken[-1])
        reveal(packs[1], to=0)
        reveal(taken[0] > taken[1])
        hidden = tuple(taken)
    """,
    "a secret number of draws": """
        deck = Bag([1, 1, 2, 3, 3])
        def draw():
            return deck.draw()
        hand = [draw() for _ in range(die([0, 1, 1, 3]))]
        reveal(draw())
        reveal(sum(hand) < 5)
        hidden = tuple(sorted(hand))
    """,
    "a sum of dice": """
        hidden = (die(4), die(4), die(4))
        reveal(sum(hidden))
    """,
    "a code with clues that codes far apart fit": """
        hidden = (die(6), die(6), die(6), die(6))
        reveal(die(2) + 10)
        a, b, c, d = hidden
        for clue in (a + 2 * b + 3 * c + d, a * b + 5 * d + c, 3 * a + b + c * d):
            reveal(10 + clue % 7)
    """,
    "a rival that plays at random, and a bot": """
        hand = Bag([1, 2, 3, 4, 5]).draw(die(3))
        choose(hand, 1, think=0)
        choose([False, True], 1, think=0, hunch=len(hand) == 2 or 1 in hand)
        hidden = tuple(hand)
    """,
}
ENDING = "\n        reveal(None, to=1)\n        x = choose([0, 1], 0, think=1) + len(hidden)\n"


class Arrived(Exception):
    pass


class Watched(Scripted):
    """Lists what seat 0 sees, and weighs the path."""

    def reveal(self, value, to):
        self.sights += [repr(value)] * (to in (None, 0))
        return False

    def next(self, seat, count):
        self.weight /= count if seat is None else 1
        return super().next(seat, count)

    def _chosen(self, question):
        if question.seat == 0:
            raise Arrived
        unknown = question.games == 0 or question.secret
        option = question.hunch
        if option is None:
            option = self.next(None if unknown else question.seat, len(question.options))
            # To have been able to play a card is as likely with two of it as with one.
            self.weight /= 1 if unknown else question.options.count(question.options[option])
        self.sights += [repr(question.options[option])] * (not question.secret)
        return option


def true_odds(config):
    """For each thing that seat 0 may have seen, the odds of each value of `hidden`."""
    chance, found, paths = Watched(), {}, [()]
    code, runtime = compile_guarded(config.model.played.core), Runtime(10**6, chance)
    chance._draw = lambda bag, n: hand_of(chance, bag, n)
    while paths:
        path = paths.pop()
        chance.script, chance.sights, chance.weight = list(reversed(path)), [], 1.0
        try:
            runtime.run(code, variables := {})
        except Fork as fork:
            paths += [(*path, branch) for branch in range(fork.args[1])]
        except Arrived:
            found.setdefault(tuple(chance.sights), Counter())[variables["hidden"]] += chance.weight
    return found


def hand_of(chance, bag, n):
    """Each set of positions once, as every order of a hand would take too long."""
    hands = list(combinations(list(bag), n))
    hand = list(hands[chance.next(None, len(hands))])
    for token in hand:
        bag.remove(token)
    return hand


def seen_by(config, state, sitting):
    """Play a real game up to seat 0's choice, and give what that seat saw."""
    made, stop = [], sitting.begin(state)
    while sitting.game.seat != 0:
        assert stop == OFFER
        option = sitting.advice(False).option
        made += [option] * bool(sitting.game.games)
        stop = sitting.take(option)

    class Real(Chance):
        def reveal(self, value, to):
            sights.extend([repr(value)] * (to in (None, 0)))
            return False

        def _chosen(self, question):
            if question.seat == 0:
                raise Arrived
            option = made.pop(0) if question.games else question.hunch
            option = self.stream.below(len(question.options)) if option is None else option
            sights.extend([repr(question.options[option])] * (not question.secret))
            return option

    sights, chance = [], Real()
    chance.stream.state = state
    with pytest.raises(Arrived):
        Runtime(10**6, chance).run(config.model.played.guarded, {})
    return tuple(sights)


def distance(odds, counts):
    a, b = sum(odds.values()), sum(counts.values())
    return sum(abs(odds[x] / a - counts[x] / b) for x in {*odds, *counts}) / 2


def first_world(w: Worlds, game: Game, story: Story, hopeless: int) -> None:
    """A kernel. If fresh deals are `hopeless`, the world comes from the chain."""
    w.hopeless, w.stumped = hopeless, 0
    for event in range(1, w.count + 1):
        w.fails[event] = 0
    begin(w, game, story)
    move_on(w, game)


@pytest.mark.parametrize("name", slow_if(lambda x: "clues" in x or "whist" in x, GAMES))
def test_the_first_world_has_the_true_odds_whatever_the_truth(name, tmp_path):
    rules = GAMES[name]
    path = written(tmp_path, rules.rstrip() + ENDING, "[x, -x, x]", model={"face_up": False})
    config = load_config(path)
    odds, cell = true_odds(config), PausedModel(config.model, config.limits).cell({})
    sitting = Sitting(cell, cell.setting(True))
    game, search, worst = sitting.game, sitting.table.search, {}
    for state in range(1, 5):
        truth = odds[seen_by(config, state, sitting)]
        game.save(REAL)
        for hopeless in (0, 1):
            counts = Counter()
            for number in range(1000):
                game.restore(REAL)
                search.luck.key = number
                run(first_world, search.worlds, game, search.story, hopeless)
                game.restore(WORLD)
                counts[game.variable("hidden")] += 1
            worst[state, hopeless] = distance(truth, counts)
    assert max(worst.values()) < 0.07, worst  # noise alone gives about 0.04


@pytest.mark.slow
def test_a_checksum_of_many_secrets_fails_the_cell_and_is_not_peeked_at(tmp_path):
    rules = """
        bits = [die(2) - 1 for _ in range(40)]
        code = 0
        for bit in bits:
            code = (code * 48271 + bit) % 1_000_003
        reveal(code)
        x = choose([0, 1], think=10) == bits[7]
    """
    table = sweep.run(written(tmp_path, rules, model={"face_up": False}, trials=5))
    assert "seat 0 can't think fairly here" in table["error"][0]


@pytest.mark.slow
def test_cards_that_voids_give_away_are_no_checksum(tmp_path):
    """Late in each of these deals, a seat can tell who holds four cards that it hasn't seen."""
    rules = """
        deck = Bag([(suit, rank) for suit in range(4) for rank in range(13)])
        hands = [reveal(deck.draw(13), to=seat) for seat in range(4)]
        lead, x = reveal(die(4) - 1), 0
        while hands[0]:
            cards = []
            for seat in [(lead + n) % 4 for n in range(4)]:
                same = [card for card in hands[seat] if cards and card[0] == cards[0][0]]
                cards.append(choose(same or hands[seat], seat, think=1))
                hands[seat].remove(cards[-1])
            ranks = [(suit == 0, suit == cards[0][0], rank) for suit, rank in cards]
            lead = (lead + ranks.index(max(ranks))) % 4
            x += 1 - lead % 2
    """
    config = load_config(written(tmp_path, rules, "[x, -x, x, -x]", model={"face_up": False}))
    cell = PausedModel(config.model, config.limits).cell({})
    sitting = Sitting(cell, cell.setting(True))
    for state in (744386, 815657, 1021551):
        sitting.decisions(state, made := [])
        assert len(made) == 52


@pytest.mark.slow
@pytest.mark.parametrize("seat", range(2))
def test_the_other_half_of_a_deck_is_no_checksum(tmp_path, seat):
    rules = f"""
        deck = Bag(range(26))
        hands = [reveal(deck.draw(13), to=seat) for seat in range(2)]
        found = choose(range(26), {seat}, think=1) == hands[{1 - seat}][0]
        x = [found, -found][{seat}]
    """
    path = written(tmp_path, rules, record={"found": "flag"}, model={"face_up": False}, trials=200)
    assert sweep.run(path, jobs=1)["found_rate"][0] == 1


@pytest.mark.slow
def test_a_total_after_open_dice_gives_no_card_away(tmp_path):
    rules = """
        hand = Bag(range(1, 41)).draw(5)
        for _ in range(4):
            reveal(die(6))
        reveal(sum(hand))
        x = int(choose(range(1, 41), think=1) in hand)
    """
    table = sweep.run(written(tmp_path, rules, model={"face_up": False}, trials=400), jobs=1)
    assert table["x_mean"][0] == pytest.approx(0.15, abs=0.05)  # by dealing in plain Python


@pytest.mark.slow
def test_a_noisy_signal_fails_the_cell_and_is_not_peeked_at(tmp_path):
    rules = """
        import random
        worth = random.random()
        reveal(worth + random.gauss(0, 1))
        x = choose([True, False], think=10) == (worth > 0.5)
    """
    table = sweep.run(written(tmp_path, rules, model={"face_up": False}, trials=1), jobs=1)
    assert "seat 0 can't think fairly here" in table["error"][0]


@pytest.mark.slow
def test_a_card_that_is_only_named_in_a_guess_is_still_unseen(tmp_path):
    rules = """
        groups = [Bag(range(6)), Bag(range(10, 16)), Bag(range(20, 29))]
        envelope = [group.draw() for group in groups]
        rest = shuffled([card for group in groups for card in group])
        hands = [sorted(rest[6 * seat : 6 * seat + 6]) for seat in range(3)]
        reveal(hands[0], to=0)
        for turn in range(9):
            guess = reveal([die(6) - 1, 9 + die(6), 19 + die(9)])
            for seat in (1, 2):
                if reveal([card for card in guess if card in hands[seat]][:1]):
                    break
        x = int(choose(range(20, 29), think=1) == envelope[2])
    """
    table = sweep.run(written(tmp_path, rules, model={"face_up": False}, trials=1000), jobs=1)
    assert table["x_mean"][0] == pytest.approx(0.387, abs=0.04)  # by counting the deals that fit
