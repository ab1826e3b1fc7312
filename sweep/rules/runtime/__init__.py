"""Runs the core on CPython, under the caps. This is the definition of the language."""
