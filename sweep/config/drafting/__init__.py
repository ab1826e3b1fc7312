"""Drafts a config for a script, from a reading of it alone. The designer checks its guesses."""
