"""A game that can stop, be copied and go on. `game.py` is all that an algorithm may use."""
