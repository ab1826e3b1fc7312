"""Pushes a distribution of states through the graphs, line by line."""
