"""Measures sweep beside its peers. Timings are noisy, so each figure is a ratio within one run."""
