"""The player that thinks, and the worlds that fit what its seat has seen."""
