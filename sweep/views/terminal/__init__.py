"""Rows, distributions and tables of text in a terminal."""
