"""The COSMOGRAIL light curves of HE 0435−1223, or a simulated look-alike without a network."""

from typing import NamedTuple

import numpy as np

from tdtutor.files.datasets import Unavailable, fetch
from tdtutor.files.light_curves import read_light_curves
from tdtutor.measure.curves import LightCurve
from tdtutor.measure.simulate import simulate

SOURCE = "COSMOGRAIL light curves of HE 0435−1223, Bonvin et al. 2017"
PUBLISHED_DELAYS = {"B": (8.8, 0.8), "C": (1.1, 0.7), "D": (13.8, 0.9)}
"""Days after image A, with errors (Bonvin et al. 2017)."""


class Campaign(NamedTuple):
    """Epochs in MJD, shape ``(n,)``; magnitudes and errors of images A to D, shape ``(4, n)``."""

    t: np.ndarray
    magnitudes: np.ndarray
    errors: np.ndarray
    simulated: bool


def load() -> Campaign:
    """The real curves where they can be had, and otherwise the look-alike."""
    try:
        curves, simulated = read_light_curves(fetch("lenses/HE0435_Bonvin2016.rdb")), False
    except Unavailable:
        curves, simulated = look_alike(), True
    magnitudes, errors = np.swapaxes([(curve.magnitude, curve.error) for curve in curves], 0, 1)
    return Campaign(curves[0].t, magnitudes, errors, simulated)


def look_alike(seed: int = 0) -> list[LightCurve]:
    """A damped random walk at the published delays, with seasons, noise and slow microlensing."""
    return simulate(
        seed,
        [delay for delay, _ in PUBLISHED_DELAYS.values()],
        seasons=13,
        season_length=238.0,
        cadence=3.5,
        amplitude=0.25,
        length_scale=700.0,
        microlensing=0.1,
        noise=0.011,
    )
