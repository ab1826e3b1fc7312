"""Runs one line from one state, in every way that chance allows."""
