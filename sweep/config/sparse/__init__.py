"""Works with some cells of a grid that is too large to list."""
