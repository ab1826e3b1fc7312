"""Puts back what a cell's set-up left, for each game that starts from it."""

from sweep.engines.native.library.machine import Word, barrier, ctx, move_words
from sweep.engines.native.library.memory import allocate


def keep_start() -> Word:
    """Keep a copy of the part of the arena that games can change."""
    ctx.changing = (ctx.top - ctx.dirty) >> 3 if ctx.dirty < ctx.top else 0
    ctx.changed, ctx.pristine = ctx.dirty, allocate(ctx.changing)
    move_words(ctx.pristine, ctx.changed, ctx.changing)
    ctx.first_top, ctx.first_steps, ctx.first_long_loop = ctx.top, ctx.steps, ctx.long_loop


def restart() -> Word:
    barrier()  # the arena is about to be reused, for other kinds of thing
    if ctx.changing:
        move_words(ctx.changed, ctx.pristine, ctx.changing)
    ctx.top, ctx.steps, ctx.long_loop = ctx.first_top, ctx.first_steps, ctx.first_long_loop
