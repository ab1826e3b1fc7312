"""How seats choose: best play, play with secrets, and thinking. All stand on the paused game."""
