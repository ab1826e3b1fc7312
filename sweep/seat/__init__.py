"""A person takes one seat of a game, in the terminal."""
