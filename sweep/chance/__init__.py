"""The random stream, and the dice and bags that spend it."""
