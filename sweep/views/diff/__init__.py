"""Compares two tables: what was edited, and which figures really moved."""
