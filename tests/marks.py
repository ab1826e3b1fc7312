"""Keeps the costliest cases of a test out of the quick suite."""

import pytest


def slow_if(is_slow, cases):
    """The cases, for `parametrize`."""
    return [pytest.param(x, marks=[pytest.mark.slow] * bool(is_slow(x))) for x in cases]
