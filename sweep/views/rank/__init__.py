"""Ranks settings against the targets, and puts the ranking in words."""
