"""Engines turn a model and its cells into outcomes.

An engine may decline a model, with a reason and a line. It may never give another answer.
"""
