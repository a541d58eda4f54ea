"""Densities in one dimension, and their modes."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import jax
import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import gaussian_filter1d
from scipy.special import softmax


@dataclass(frozen=True, eq=False, repr=False)
class Density:
    """A histogram with cells of any width.

    Attributes:
        edges: Ascending boundaries of the cells.
        masses: Probability of each cell; they add up to one.
    """

    edges: np.ndarray
    masses: np.ndarray

    @property
    def centres(self) -> np.ndarray:
        """Centres of the cells."""
        return (self.edges[:-1] + self.edges[1:]) / 2

    @property
    def density(self) -> np.ndarray:
        """Probability per unit length in each cell."""
        return self.masses / np.diff(self.edges)

    @property
    def mean(self) -> float:
        """The mean. With several modes it may lie far from all of them."""
        return float(np.sum(self.masses * self.centres))

    @property
    def std(self) -> float:
        """The standard deviation."""
        squares = (self.centres - self.mean) ** 2 + np.diff(self.edges) ** 2 / 12
        return float(np.sqrt(np.sum(self.masses * squares)))

    def pdf(self, x: ArrayLike) -> np.ndarray:
        """The density at each of ``x``."""
        return np.pad(self.density, 1)[np.searchsorted(self.edges, np.asarray(x))]

    def cdf(self, x: ArrayLike) -> np.ndarray:
        """The probability below each of ``x``."""
        return np.interp(np.asarray(x, float), self.edges, self._cumulative)

    def quantile(self, levels: ArrayLike) -> np.ndarray:
        """The inverse of ``cdf``."""
        return np.interp(np.asarray(levels, float), self._cumulative, self.edges)

    def interval(self, level: float = 0.68) -> tuple[float, float]:
        """The central interval that holds ``level`` of the mass."""
        if not 0 < level < 1:
            raise ValueError(f"level must lie between 0 and 1, not {level}")
        lower, upper = self.quantile([(1 - level) / 2, (1 + level) / 2])
        return float(lower), float(upper)

    def sample(self, key: jax.Array, count: int = 1000) -> np.ndarray:
        """Independent, equally weighted draws."""
        return self.quantile(np.asarray(jax.random.uniform(key, (count,))))

    def blurred(self, width: float) -> "Density":
        """Smoothed by a Gaussian of this standard deviation, on even cells."""
        low, high = self.edges[[0, -1]]
        edges = np.linspace(low, high, max(int(2 * (high - low) / width), 8) + 1)
        masses = gaussian_filter1d(np.diff(self.cdf(edges)), 2.0)
        return Density(edges, np.maximum(masses, 1e-12))  # above the differences' rounding errors

    def basins(self, depth: float) -> tuple[np.ndarray, np.ndarray]:
        """The peaks that stand ``depth`` above their valleys in log density, and their bounds."""
        from scipy.signal import find_peaks  # slow to import

        height = np.log(self.density + 1e-300)
        peaks = find_peaks(np.pad(height, 1, constant_values=-1e3), prominence=depth)[0] - 1
        valleys = [a + np.argmin(height[a:b]) for a, b in pairwise(peaks)]
        return self.centres[peaks], self.edges[[0, *valleys, -1]]

    @cached_property
    def _cumulative(self) -> np.ndarray:
        return np.append(0.0, np.cumsum(self.masses))


class Scan(NamedTuple):
    """A log density at ascending, unevenly spaced points. Call it to interpolate."""

    points: np.ndarray
    values: np.ndarray

    def __call__(self, x: Any) -> Any:
        return np.interp(x, self.points, self.values)

    def cells(self, power: float = 1.0) -> np.ndarray:
        """The log integral of density ** power between each point and the next."""
        heights = np.logaddexp(power * self.values[1:], power * self.values[:-1])
        return heights + np.log(np.diff(self.points) / 2)

    def histogram(self, power: float = 1.0) -> Density:
        """Density ** power, normalised."""
        return Density(self.points, softmax(self.cells(power)))

    def peaks(self, count: int, apart: float) -> list[float]:
        """The highest points that lie at least ``apart`` from a higher one, best first."""
        values = self.values.copy()
        found: list[float] = []
        while len(found) < count and values.max() > -np.inf:
            found.append(self.points[values.argmax()])
            values[np.abs(self.points - found[-1]) < apart] = -np.inf
        return found


class Mode(NamedTuple):
    """The samples of one peak: their share of the probability, and the valleys on either side."""

    median: float
    std: float
    probability: float
    low: float
    high: float

    def holds(self, x: np.ndarray) -> np.ndarray:
        return (self.low <= x) & (x <= self.high)


def summarise(x: np.ndarray, weight: np.ndarray) -> tuple[float, float]:
    """The median and the standard deviation of weighted samples."""
    median = np.quantile(x, 0.5, weights=weight, method="inverted_cdf")
    return float(median), float(np.sqrt(np.cov(x, aweights=weight, ddof=0)))


def modes(x: np.ndarray, weight: np.ndarray, bounds: np.ndarray) -> list[Mode]:
    """Weighted samples, split at the ``bounds`` from `Density.basins`; most probable first."""
    basin = np.searchsorted(bounds[1:-1], x)
    found = [
        Mode(*summarise(x[basin == i], weight[basin == i]), float(share), *bounds[i : i + 2])
        for i, share in enumerate(np.bincount(basin, weight))
        if share > 1e-12
    ]
    return sorted(found, key=lambda mode: -mode.probability)
