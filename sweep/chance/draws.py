"""Random arrays for a search's own choices. NumPy's generators may change between its versions."""

from math import prod

import numpy as np
from numpy.typing import NDArray

from sweep.chance.stream import GAMMA, dial_word, fold, mix, seed_word

_BLOCK = 1 << 14


class Draws:
    """SplitMix64, on a stream of its own for each seed and purpose."""

    def __init__(self, seed: int, purpose: str) -> None:
        self._key = np.uint64(fold(seed_word(seed), dial_word("search", purpose)))
        self._made, self._ready = 0, np.zeros(0, np.uint64)

    def below(self, limit: int | NDArray[np.integer], *shape: int) -> NDArray[np.int64]:
        """Whole numbers from 0 to below the limit, which broadcasts to the shape."""
        return (self._words(shape) % np.asarray(limit, np.uint64)).astype(np.int64)

    def uniform(self, *shape: int) -> NDArray[np.float64]:
        return (self._words(shape) >> 11) / 2.0**53

    def steps(self, reach: NDArray[np.integer], *shape: int) -> NDArray[np.int64]:
        """Steps either way, of 1 to `reach`. Each order of size is about as likely as the next."""
        most = np.maximum(reach >> self.below(np.frexp(np.maximum(reach, 1))[1], *shape), 1)
        return (1 + self.below(most, *shape)) * (2 * self.below(2, *shape) - 1)

    def _words(self, shape: tuple[int, ...]) -> NDArray[np.uint64]:
        count = prod(shape)
        if count > len(self._ready):
            numbers = self._made + np.arange(1, max(count, _BLOCK) + 1, dtype=np.uint64)
            self._made += len(numbers)
            self._ready = mix(self._key + numbers * np.uint64(GAMMA))
        words, self._ready = self._ready[:count], self._ready[count:]
        return words.reshape(shape)
