"""What this folder's part of the native library adds to `library/machine.py`."""

from typing import Any

from sweep.engines.native.library.machine import Operation
from sweep.engines.paused.game import Game

game: Any = Game  # `game.seat` is that field of the running `Game`, and an array is its address

# What `ctx.traits` says of a class: a key holds its instances by their attributes alone; so does
# a seat's sight; nothing in them changes once the game has begun.
BY_VALUE, TOKEN, STILL, VIEW = 1, 2, 4, 8

watched = Operation()  # a constant: `PausedRules.watched`
face_down = Operation()  # a constant
hook_call = Operation("inttoptr i64 $0 to ptr; call i64 $a(i64 $1, i64 $2, i64 $3, i64 $4)")
load_bytes = Operation("inttoptr i64 $0 to ptr; load i64, ptr $a, align 1")
store_bytes = Operation("inttoptr i64 $0 to ptr; store i64 $1, ptr $a, align 1")
context = Operation("ptrtoint ptr %ctx to i64")
