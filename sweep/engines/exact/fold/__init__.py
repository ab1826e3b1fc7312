"""Folds a stretch of the rules over the faces of its dice, so that no hand is ever listed.

The stretch is run once, with an unknown for how many dice show each face. That leaves a formula,
which is then worked out one unknown at a time. Whatever is beyond it, the lines do as usual.
"""
