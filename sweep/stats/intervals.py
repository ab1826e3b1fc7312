"""95% intervals, from arithmetic and square roots alone, which every machine rounds alike."""

import numpy as np

from sweep.stats.bins import Floats, Ints

Z = 1.959963984540054  # the normal distribution's 97.5th percentile

# That percentile of Student's t, by degrees of freedom from 0.
_T = (
    np.inf,
    *(12.7062047362, 4.3026527297, 3.1824463053, 2.7764451052, 2.5705818356, 2.4469118511),
    *(2.3646242516, 2.3060041352, 2.2621571628, 2.2281388520, 2.2009851601, 2.1788128297),
    *(2.1603686565, 2.1447866879, 2.1314495456, 2.1199052992, 2.1098155778, 2.1009220402),
    *(2.0930240544, 2.0859634473, 2.0796138447, 2.0738730679, 2.0686576104, 2.0638985616),
    *(2.0595385528, 2.0555294386, 2.0518305165, 2.0484071418, 2.0452296421, 2.0422724563),
)
# Beyond those, its series in 1 / freedom (Abramowitz and Stegun, 26.7.5), good to 1e-7.
_Z2 = Z * Z
_T_SERIES = (
    Z,
    Z * (_Z2 + 1) / 4,
    Z * ((5 * _Z2 + 16) * _Z2 + 3) / 96,
    Z * (((3 * _Z2 + 19) * _Z2 + 17) * _Z2 - 15) / 384,
    Z * ((((79 * _Z2 + 776) * _Z2 + 1482) * _Z2 - 1920) * _Z2 - 945) / 92160,
)
# The normal quantiles that leave 2.5%, half of that, a quarter of it, ...
_JOINT_Z = (
    *(Z, 2.2414, 2.4977, 2.7344, 2.9552, 3.1628, 3.3594, 3.5463),
    *(3.7250, 3.8963, 4.0612, 4.2201, 4.3739, 4.5228, 4.6673),
)
_HALVINGS = 16


def student_t(freedom: Ints) -> Floats:
    """How many standard errors a mean's interval reaches each way."""
    series, divisor = np.zeros(len(freedom)), np.maximum(freedom, 1)
    for coefficient in reversed(_T_SERIES):
        series = series / divisor + coefficient
    return np.where(freedom < len(_T), np.take(_T, freedom, mode="clip"), series)


def joint_z(count: Ints) -> Floats:
    """As Z, for bounds of which `count` must hold at once (Bonferroni), rounding that count up."""
    return np.take(_JOINT_Z, np.frexp(count - 1)[1], mode="clip")


def t_beyond(z: Floats, freedom: Ints) -> Floats:
    """At least the quantile of Student's t that matches the normal's z.

    It is Wallace's bound (Annals of Mathematical Statistics, 1959): t² = f (exp(z² / (f - ½)) - 1).
    """
    power = z * z / (np.maximum(freedom, 1) - 0.5)
    grown = power / (2**_HALVINGS - power)  # just over exp(power / 2 ** _HALVINGS) - 1
    for _ in range(_HALVINGS):
        grown *= 2 + grown
    return np.where(freedom > 0, np.sqrt(freedom * grown), np.inf)


def wilson(hits: Floats, n: Floats, z: Floats | float = Z) -> tuple[Floats, Floats]:
    """Wilson's score interval for a rate, which always holds hits / n."""
    z2 = z * z
    rate, centre = hits / n, hits + z2 / 2
    reach = z * np.sqrt(rate * (n - hits) + z2 / 4)
    low, high = (centre - reach) / (n + z2), (centre + reach) / (n + z2)
    return np.clip(low, 0.0, rate), np.clip(high, rate, 1.0)
