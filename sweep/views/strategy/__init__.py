"""Explains a solved cell: `sweep strategy`."""
