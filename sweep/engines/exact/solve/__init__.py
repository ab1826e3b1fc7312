"""Decides how far to follow a cell, and reads its figures off the games that ended."""
