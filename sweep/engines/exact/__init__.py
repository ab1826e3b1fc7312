"""The exact engine: pushes a distribution over the live variables through the rules."""
