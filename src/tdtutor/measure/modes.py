"""Split a delay's posterior into modes, and say whether one of them is a detection."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks

from tdtutor.measure.importance import Weighted
from tdtutor.measure.search import Scan

VALLEY = 2.0
"""The dip in log density that parts two modes."""
DOMINANT = 0.9
"""The probability that the main mode must hold."""
FAVOURED = 3.0
"""The least log Bayes factor over unrelated curves: odds of 20 to 1."""
FAVOURED_FAR = 5.0
"""The same beyond a quarter of the span, where few features overlap and can match by chance."""
RESOLVED = 50.0
"""The least effective number of samples for which the other tests mean anything."""


class Mode(NamedTuple):
    """One peak of a delay's posterior: its median and standard deviation in days, its share of
    the probability, and the valleys on either side."""

    median: float
    std: float
    probability: float
    low: float
    high: float

    def holds(self, delays: np.ndarray) -> np.ndarray:
        return (self.low <= delays) & (delays <= self.high)


class Delay(NamedTuple):
    """How much later one image is than the reference, in days.

    Attributes:
        median: Of the main mode if the delay is detected, and otherwise of the whole posterior.
        std: Likewise. Unless the delay is detected, neither is a measurement.
        doubt: Why the delay is not detected, in words; empty if it is.
        modes: The modes with 1% or more of the probability, the main one first.
        log_bayes_factor: The log evidence for one quasar, less that for unrelated curves.
        density: The log posterior over the whole window, approximately.
    """

    median: float
    std: float
    doubt: str
    modes: list[Mode]
    log_bayes_factor: float
    density: Scan

    @property
    def detected(self) -> bool:
        return not self.doubt

    def refined(self, median: float, std: float) -> "Delay":
        """The same verdict, with a better measurement of the main mode."""
        main = self.modes[0]._replace(median=median, std=std)
        return self._replace(median=median, std=std, modes=[main, *self.modes[1:]])


def judge(
    posterior: Weighted, density: Scan, log_bayes_factor: float, cadence: float, span: float
) -> Delay:
    """Summarise the last delay of the ``posterior``, for curves with this cadence and span."""
    delays = posterior.x[:, -1]
    main, *others = find_modes(density, delays, posterior.weight, cadence)
    # Where shifted seasons fall into each other's gaps, the posterior can be a plateau: one mode,
    # but set by the calendar and not by any feature that the curves share.
    widest = max(cadence, np.clip(0.1 * abs(main.median), 5.0, 15.0))
    needed = FAVOURED if abs(main.median) < span / 4 else FAVOURED_FAR
    room = density.delays[-1] - abs(main.median)
    doubts = {
        "the sampling did not converge": posterior.effective_size < RESOLVED,
        "too little evidence against unrelated curves": log_bayes_factor < needed,
        "no mode dominates": main.probability < DOMINANT,
        "the main mode is a broad range and not a peak": main.std > widest,
        "the main mode lies at the edge of the window": room < 3 * main.std,
    }
    doubt = next((words for words, holds in doubts.items() if holds), "")
    median, std = summarise(delays, posterior.weight) if doubt else (main.median, main.std)
    modes = [main, *(mode for mode in others if mode.probability >= 0.01)]
    return Delay(median, std, doubt, modes, float(log_bayes_factor), density)


def summarise(delays: np.ndarray, weight: np.ndarray) -> tuple[float, float]:
    """The median and the standard deviation of weighted samples."""
    median = np.quantile(delays, 0.5, weights=weight, method="inverted_cdf")
    return float(median), float(np.sqrt(np.cov(delays, aweights=weight, ddof=0)))


def find_modes(density: Scan, delays: np.ndarray, weight: np.ndarray, blur: float) -> list[Mode]:
    """The modes that hold any of the weighted samples, most probable first.

    The valleys are those of the log ``density`` once it is blurred over ``blur`` days, so that the
    teeth which the sampling cuts into one peak do not count as modes of their own.
    """
    low, high = density.delays[[0, -1]]
    edges = np.linspace(low, high, max(int(2 * (high - low) / blur), 8) + 1)
    cumulative = np.r_[0.0, np.cumsum(np.exp(density.cells()))]
    mass = gaussian_filter1d(np.diff(np.interp(edges, density.delays, cumulative)), 2.0)
    height = np.log(np.maximum(mass, 1e-12))
    tops = find_peaks(np.pad(height, 1, constant_values=-100), prominence=VALLEY)[0] - 1
    cuts = [edges[a + np.argmin(height[a:b])] for a, b in pairwise(tops)]
    bounds, basin = [low, *cuts, high], np.searchsorted(cuts, delays)
    modes = [
        Mode(*summarise(delays[basin == i], weight[basin == i]), float(share), *bounds[i : i + 2])
        for i, share in enumerate(np.bincount(basin, weight))
        if share > 1e-12
    ]
    return sorted(modes, key=lambda mode: -mode.probability)
