"""Runs a sweep: chooses engines, shares out the work, and keeps what is finished."""
