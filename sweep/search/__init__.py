"""Chooses which cells of a large grid to play, and how many trials each gets.

It must choose alike on every machine. So it uses only arithmetic and square roots, adds floats in
a fixed order, gives BLAS only whole numbers that it adds exactly, and never reads a clock.
"""
