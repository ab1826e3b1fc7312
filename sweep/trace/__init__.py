"""Narrates one trial, line by line."""
