"""Julian dates, and what float32 does to them. It needs no JAX, so the readers can use it."""

import numpy as np
from numpy.typing import ArrayLike

MJD_ZERO = 2_400_000.5
QUARTERS = (0.2, 0.25, 0.75, 0.8)
"""A quarter and three quarters of a day, as they are and as float32 prints them."""


def is_julian(t: np.ndarray) -> np.ndarray:
    """Which times are full Julian dates, from 1858 to 2132."""
    return np.abs(t - 2.45e6) < 5e4


def refuse_float32(name: str, t: ArrayLike) -> None:
    """Refuse Julian dates that are float32, or once were: it rounds them to quarters of a day."""
    given, exact = np.asarray(t), np.asarray(t, float)
    dates = np.unique(exact[is_julian(exact)])
    fractions = set(np.round(dates % 1, 6))
    on_quarters = fractions <= {0, 0.5, *QUARTERS} and not fractions.isdisjoint(QUARTERS)
    # An even grid, or one time of day, may fall on quarters by design.
    rounded = on_quarters and len(fractions) > 1 and np.ptp(np.diff(dates)) > 1e-6
    if rounded or (dates.size and given.dtype.itemsize <= 4 and given.dtype.kind == "f"):
        raise ValueError(
            f"{name} holds Julian dates that float32 has rounded to a quarter of a day; go back "
            "to the original times, and keep them in float64 or subtract a zero point first"
        )
