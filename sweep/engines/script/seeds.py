"""Puts every generator that a Python model can reach on the trial's stream."""

import os
import random
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.random import BitGenerator, Generator, RandomState, SeedSequence

from sweep.chance.stream import Stream, mix
from sweep.engines.script.hooks import Hook, hook, own_line
from sweep.errors import RuleError

_SEEDING = int.from_bytes(b"seeding.", "big")
_BIT_GENERATORS = "MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64"
_MAKERS = "default_rng", "RandomState", "SeedSequence", *_BIT_GENERATORS
SHARED = _RANDOM, _NUMPY = vars(random)["_inst"], vars(np.random.mtrand)["_rand"]
_SEED = random.Random.seed


class Seeding:
    """A generator, from one seeding to the next. `fixed` is the text of its seed, if that is."""

    def __init__(self, generator: Any, line: str = "", fixed: str | None = None) -> None:
        self.generator, self.line, self.fixed = generator, line, fixed
        self.start, self.end = _state(generator), None

    @property
    def now(self) -> Any:
        return self.end or _state(self.generator)

    @property
    def drawn(self) -> bool:
        return bool(self.now != self.start)


class Generators:
    """A seed is fixed if it comes before all chance, or if `fixed_lines` says so of its line.

    Any other is taken as written, and goes in `doubted`: only other trials can tell what it is.
    """

    def __init__(self, stream: Stream, numpy: bool) -> None:
        self._stream, self._shared = stream, SHARED[: 1 + numpy]
        self.fixed_lines: dict[str, bool] = {}
        self._making = False

        class Reseedable(RandomState):
            def seed(own, seed: Any = None) -> None:
                self._seed(None, own, seed)

        self._reseedable = Reseedable

    def hooks(self) -> list[Hook]:
        return [
            hook(random, "seed", self._seed, _RANDOM),
            hook(random.Random, "seed", self._seed),
            hook(np.random, "seed", self._seed, _NUMPY),
            hook(random, "setstate", self._set_state, _RANDOM),
            hook(random.Random, "setstate", self._set_state, None),
            hook(np.random, "set_state", self._set_state, _NUMPY),
            *(hook(np.random, name, self._make) for name in _MAKERS),
            hook(np.random.bit_generator, "randbits", self._bits),
            hook(os, "urandom", self._bytes, False),  # which more often makes a name than a roll
            hook(random, "_urandom", self._bytes, True),  # for SystemRandom and secrets
        ]

    def begin(self, state: int, early: Sequence[Seeding] = ()) -> None:
        """Start a trial. `early` were seeded by statements that it will not run again."""
        self._stream.state = self._first = state
        self._entropy = Stream(mix(state ^ _SEEDING))
        self._taken, self._system = 0, False
        self.doubted: dict[str, str] = {}
        self._fixed: set[str] = set()
        self._instead: dict[object, Any] = {}  # what each fixed seed has become in this trial
        for generator in self._shared:
            _put_shared(generator, state)
        self._latest = {id(generator): Seeding(generator) for generator in self._shared}
        self.spans = list(self._latest.values())
        for span in early:
            if span.line:
                self._reseed(span.generator, span.line, span.fixed)

    def position(self) -> object:
        """Differs after any use of chance."""
        return self._stream.state, self._taken, [span.now for span in self.spans if span.drawn]

    def refuse_fixed(self, importing: bool = False) -> None:
        """Raise RuleError if a fixed seed was drawn on, and may be meant to fix the board."""
        if not (fixed := [span for span in self.spans if span.fixed and span.drawn]):
            return
        if self.doubted and not importing:  # the trial is played again once those are known
            return
        # `random.seed(7)` with `numpy.random.seed(7)` is how one seeds a whole script.
        shared = ({span.fixed for span in fixed if span.generator is one} for one in SHARED)
        sources = {frozenset(seeds) for seeds in shared if seeds}
        lines = {span.line for span in fixed if span.generator not in SHARED}
        other = self._system or self._stream.state != self._first or len(sources) + len(lines) > 1
        if importing or other or any(span.drawn for span in self.spans if not span.fixed):
            where = "as the file is imported" if importing else "beside other chance"
            cause = f"this fixed seed is drawn on {where}, so it may be meant to fix the board"
            raise RuleError(
                f"{fixed[0].line}: {cause}", fix="drop the seed, or write the board out"
            )

    def _is_replaced(self, line: str, seed: Any) -> bool:
        """Whether the trial's stream takes the place of this seed."""
        if seed is None or line in self._fixed or self.fixed_lines.get(line):
            return True
        if line in self.doubted or line in self.fixed_lines:
            return False
        if self.position() == (self._first, 0, []):
            return True
        self.doubted[line] = repr(seed)
        return False

    def _new_seed(self, fixed: str | None, numpy: bool = True) -> Any:
        """A fixed seed that is used again gives the same luck again."""
        word = self._entropy.word()
        word = self._instead.setdefault(fixed, word) if fixed else word
        return divmod(word, 1 << 32) if numpy else word  # the most that all NumPy's take at once

    def _open(self, generator: Any, line: str, fixed: str | None = None) -> None:
        self._latest[id(generator)] = span = Seeding(generator, line, fixed)
        self.spans.append(span)
        if fixed:
            self._fixed.add(line)

    def _close(self, generator: Any) -> Seeding | None:
        if span := self._latest.pop(id(generator), None):
            span.end = span.now
        return span

    def _reseed(self, generator: Any, line: str, fixed: str | None) -> None:
        self._close(generator)
        if generator not in SHARED:
            _put_seed(generator, self._new_seed(fixed, not isinstance(generator, random.Random)))
        elif fixed:  # the first such seed stands for the trial's own
            first = self._instead.setdefault(generator, fixed) == fixed
            _put_shared(generator, self._first if first else self._new_seed(fixed, numpy=False))
        self._open(generator, line, fixed)

    def _seed(self, _: Any, generator: Any, *args: Any, **named: Any) -> None:
        seed = args[0] if args else named.get("a", named.get("seed"))
        if not (line := own_line()):
            if generator not in SHARED:
                _put_seed(generator, seed)
        elif self._is_replaced(line, seed):
            self._reseed(generator, line, None if seed is None else repr(seed))
        else:
            self._close(generator)
            _put_seed(generator, seed)
            self._open(generator, line)

    def _make(self, real: Any, *args: Any, **named: Any) -> Any:
        seed = args[0] if args else named.get("seed", named.get("entropy"))
        made_of = isinstance(seed, (Generator, RandomState, BitGenerator, SeedSequence))
        if made_of or "key" in named or not (line := own_line()):
            return real(*args, **named)
        rest = {name: value for name, value in named.items() if name not in ("seed", "entropy")}
        replaced = self._is_replaced(line, seed)
        fixed = repr(seed) if replaced and seed is not None else None
        self._making = True
        try:
            maker = self._reseedable if real is RandomState else real
            made = maker(self._new_seed(fixed) if replaced else seed, *args[1:], **rest)
        finally:
            self._making = False
        self._open(getattr(made, "bit_generator", made), line, fixed)
        return made

    def _set_state(self, real: Any, shared: Any, *args: Any, **named: Any) -> None:
        """A copy counts as no new chance. A shared generator goes back to what it was then."""
        before = self._close(shared or args[0])
        real(*args, **named)
        self._taken += 1
        if shared and before:
            then = next((span for span in self.spans if span.end == _state(shared)), before)
            self._open(shared, then.line, then.fixed)

    def _bits(self, _: Any, count: int) -> int:
        if self._making:  # the seed that was given overwrites these
            return 0
        return int.from_bytes(os.urandom(count // 8), "little")

    def _bytes(self, real: Any, is_chance: bool, count: int) -> bytes:
        if not own_line():
            return bytes(real(count))
        self._taken, self._system = self._taken + 1, self._system or is_chance
        return b"".join(self._entropy.word().to_bytes(8) for _ in range(0, count, 8))[:count]


def _state(generator: Any) -> object:
    if isinstance(generator, random.Random):
        return hash(generator.getstate())
    if isinstance(generator, SeedSequence):
        return object()  # nothing tells whether it was used, so it always counts as drawn on
    state = generator.get_state(False) if isinstance(generator, RandomState) else generator.state
    parts = [*state["state"].values(), state.get("has_uint32"), state.get("buffer_pos")]
    parts += [getattr(getattr(generator, "seed_seq", None), "n_children_spawned", 0)]
    return hash(tuple(x.tobytes() if isinstance(x, np.ndarray) else str(x) for x in parts))


def _put_shared(generator: Any, word: int) -> None:
    # The extra 1 keeps NumPy from giving the same numbers as `random` for this seed.
    _put_seed(generator, word if generator is _RANDOM else (word >> 32, word & 0xFFFFFFFF, 1))


def _put_seed(generator: Any, seed: Any) -> None:
    if isinstance(generator, random.Random):
        _SEED(generator, seed)
    elif isinstance(generator, RandomState):
        RandomState.seed(generator, seed)
    else:
        type(generator).__init__(generator, seed)
