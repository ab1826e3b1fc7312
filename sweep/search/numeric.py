"""Arithmetic whose every bit is the same on every machine."""

import numpy as np

from sweep.stats.bins import Floats

_ROOTS = 4


def total(values: Floats) -> Floats:
    """The sum along the last axis, from left to right."""
    return values.cumsum(axis=-1)[..., -1]


def near_log(values: Floats) -> Floats:
    """Within 2% of the natural logarithm from 1/250 to 250, and rising everywhere."""
    for _ in range(_ROOTS):
        values = np.sqrt(values)
    return (values - 1 / values) * 2.0 ** (_ROOTS - 1)


def near_exp(values: Floats) -> Floats:
    """The inverse of `near_log`."""
    half = values / 2.0**_ROOTS
    found = half + np.sqrt(half * half + 1)
    for _ in range(_ROOTS):
        found = found * found
    return found


def eliminated(system: Floats) -> Floats:
    """[A B], with A positive definite, made upper triangular by Gaussian elimination."""
    system = system.copy()
    for at in range(len(system) - 1):
        system[at + 1 :, at:] -= system[at + 1 :, at, None] * (system[at, at:] / system[at, at])
    return system


def solved(systems: Floats) -> Floats:
    """Each x with Ax = b, from stacked [A b] with A positive definite, by Gauss-Jordan."""
    systems = systems.copy()
    for at in range(systems.shape[-2]):
        row = systems[..., at, at:] / systems[..., at, at, None]
        systems[..., at:] -= systems[..., at, None] * row[..., None, :]
        systems[..., at, at:] = row
    return systems[..., -1]
