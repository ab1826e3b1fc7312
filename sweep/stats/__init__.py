"""Histograms, and the statistics and intervals that come from them."""
