"""The caps on steps and on loops, counted as `rules/runtime/` counts them.

A replay to reach one of these could take hours, so the trial leaves its line for the sampler.
"""

from sweep.chance.caps import BULK, MAX_DEPTH, QUICK_SCAN, STUCK_STEPS
from sweep.engines.native.library.machine import Boxed, Word, ctx, isa, pick, rarely, trap
from sweep.engines.native.words import ADDRESSED, LIST, TUPLE


def step(line: Word) -> Word:
    ctx.steps += 1
    if ctx.steps > ctx.step_limit:
        ctx.out_of_steps = pick(ctx.long_loop, ctx.long_loop, line)
        trap()


def poll() -> Word:
    if ctx.step_limit < 0:
        trap()


def nest(change: Word) -> Word:
    ctx.depth += change
    if ctx.depth > MAX_DEPTH // 2:  # deeper, CPython's own stack may have a say
        trap()


def steps_taken() -> Word:
    return ctx.steps


def items_scanned() -> Word:
    return ctx.scanned


def watch_steps(before: Word, line: Word) -> Word:
    if rarely(ctx.steps - before > ctx.half_steps):
        ctx.long_loop = line


def watch_scans(before: Word, line: Word) -> Word:
    if rarely(ctx.scanned - before > ctx.most_scans):
        ctx.out_of_scans = line
        trap()


def is_scalar(x: Boxed) -> Word:
    return not isa(x, ADDRESSED)


def stuck(before: Word, scalars: Word) -> Word:
    if scalars and ctx.steps - before > STUCK_STEPS:
        trap()


def scan() -> Word:
    ctx.scanned += 1


def is_long(items: Boxed) -> Word:
    return isa(items, LIST | TUPLE) and rarely(items.size > BULK)


def skim(items: Boxed, start: Word, stop: Word) -> Word:
    """Count a quick pass over that slice of a long list."""
    if is_long(items):
        ctx.scanned += (_within(items, stop) - _within(items, start)) // QUICK_SCAN


def _within(items: Word, end: Word) -> Word:
    position = pick(end < 0, end + items.size, end)
    return pick(position < 0, 0, pick(position > items.size, items.size, position))
