"""Cuts cells into tasks, and puts their results back in order."""
