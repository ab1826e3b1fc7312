"""Rewrites the rules so that they keep no more of chance's results than they read."""
