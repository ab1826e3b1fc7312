"""`sweep odds`: one expression, solved or sampled with no file."""
