"""The time to check and compile rules that have a `def` for each card, by their length."""

import textwrap
import time

from benchmarks.measure import forget_compiled, race, table
from sweep.config.load import parse_config
from sweep.engines.native.sampler import NativeSampler

CARDS = (40, 170, 340)
CARD = """\
def card{n}(p):
    damage = roll({dice}, 6) + gold[p] // {price}
    if damage > {armour}:
        life[1 - p] -= damage // 3
        hand[p].append(damage)
    else:
        gold[p] += max(hand[p], default=0)
    return damage
"""


def rules(cards: int) -> str:
    text = "life, gold, hand, turns = [30, 30], [0, 0], [[], []], 0\n"
    for n in range(cards):
        text += CARD.format(n=n, dice=1 + n % 3, price=2 + n % 4, armour=3 + n % 7)
    text += f"while min(life) > 0 and turns < 200:\n    turns += 1\n    drawn = die({cards})\n"
    return text + "".join(
        f"    if drawn == {n + 1}:\n        card{n}(turns % 2)\n" for n in range(cards)
    )


def row(cards: int) -> list[str]:
    text = (
        f"model:\n  record: {{turns: number}}\n  rules: |\n{textwrap.indent(rules(cards), '    ')}"
    )

    def compiled() -> None:
        forget_compiled()
        config = parse_config(text, "cards.yaml")
        NativeSampler(config.model, config.cells, config.seed, config.limits)

    (seconds,) = race(compiled, rounds=1, clock=time.process_time)
    lines = rules(cards).count("\n")
    return [str(cards), f"{lines:,}", f"{seconds:.1f}", f"{1000 * seconds / lines:.1f}"]


def main() -> None:
    table(["cards", "lines", "CPU s", "ms a line"], map(row, CARDS))
