"""A player's own random numbers. They never come from the trial's stream."""

from sweep.engines.kernels.shared_memory import KernelRecord, blend, record

FRACTIONS = 1 << 53


@record
class Luck(KernelRecord):
    key: int
    count: int


def word(luck: Luck) -> int:
    luck.count += 1
    return blend(blend(luck.key, luck.count), 0)


def below(luck: Luck, n: int) -> int:
    return word(luck) % n


def fraction(luck: Luck) -> float:
    return (word(luck) >> 10) / FRACTIONS
