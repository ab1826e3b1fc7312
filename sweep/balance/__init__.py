"""`sweep balance`: the fewest and smallest edits with which a sheet meets its targets."""
