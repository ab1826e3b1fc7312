"""The random stream. Stored tables depend on every bit of it, so it must never change.

The generator is SplitMix64 (Steele, Lea and Flood, 2014, with the constants of Vigna's
splitmix64.c). Trial t of a cell starts from output t of the generator seeded with the cell's key.
"""

import hashlib
from typing import Any, TypeVar

STREAM_VERSION = 1

GAMMA = 0x9E3779B97F4A7C15
MIX_1 = 0xBF58476D1CE4E5B9
MIX_2 = 0x94D049BB133111EB
MASK = (1 << 64) - 1

Words = TypeVar("Words", bound=Any)


def mix(z: Words) -> Words:
    """SplitMix64's output function, of one 64-bit int or of a uint64 array."""
    z = (z ^ z >> 30) * MIX_1 & MASK
    z = (z ^ z >> 27) * MIX_2 & MASK
    return z ^ z >> 31  # type: ignore[no-any-return]


def trial_state(key: int, trial: int) -> int:
    """Where the stream starts for one trial of the cell with this key."""
    return mix((key + (trial + 1) * GAMMA) & MASK)


def seed_word(seed: int) -> int:
    """The key of a cell with no dials."""
    return _digest(f"seed:{seed}")


def dial_word(name: str, value: bool | int | float | str) -> int:
    """What one dial's value adds to a cell's key. 2.0 is 2, but true is not 1."""
    if isinstance(value, bool):
        tagged = f"bool:{int(value)}"
    elif isinstance(value, str):
        tagged = f"text:{value}"
    elif isinstance(value, int) or value.is_integer():
        tagged = f"int:{int(value)}"
    else:
        tagged = f"float:{value.hex()}"
    return _digest(f"{name}={tagged}")


def fold(key: Words, word: Words) -> Words:
    """The key after one more dial. Dials are folded in the order of their names."""
    return mix((key + GAMMA & MASK) ^ word)  # type: ignore[no-any-return]


def _digest(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode("utf-8", "surrogatepass")).digest()[:8], "big")


class Stream:
    """SplitMix64, and unbiased whole numbers from it."""

    __slots__ = ("state",)

    def __init__(self, state: int = 0) -> None:
        self.state = state

    def word(self) -> int:
        """The next 64 bits."""
        self.state = state = (self.state + GAMMA) & MASK
        return mix(state)

    def below(self, n: int) -> int:
        """One of 0 to n - 1, for n up to 2**64, by Lemire's multiply-and-reject method (2019)."""
        product = self.word() * n
        if product & MASK < n:
            uneven = (1 << 64) % n
            while product & MASK < uneven:
                product = self.word() * n
        return product >> 64
