"""Evaluate a log density in one dimension, most finely where that matters.

The line is covered by panels, each a row of evenly spaced points. `refine` splits those that a
rule picks, until it picks none. `scan` and `quadrature` are that loop with two rules.
"""

from collections.abc import Callable

import numpy as np
from scipy.ndimage import maximum_filter1d

from tdtutor.inference.density import Scan

LogDensity = Callable[[np.ndarray], np.ndarray]
Rule = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""Takes the panels' points and values, and says which panels to split."""

MAX_PANELS = 2**23


def refine(
    log_density: LogDensity, x: np.ndarray, rough: Rule, split: int
) -> tuple[np.ndarray, np.ndarray]:
    """Cut each ``rough`` panel of ``x`` in ``split``. The last panels and their values ascend."""
    nodes, where = np.unique(x, return_inverse=True)
    values, gaps = log_density(nodes)[where], x.shape[1] - 1
    pieces = gaps * np.arange(split)[:, None] + np.arange(gaps + 1)
    new = np.arange(gaps * split + 1) % split > 0
    while (chosen := rough(x, values)).any():
        if len(x) + split * chosen.sum() > MAX_PANELS:
            raise ValueError(f"the density is too rough: it would need over {MAX_PANELS:,} cells")
        finer = x[chosen, :1] + np.ptp(x[chosen], axis=1)[:, None] * np.linspace(0, 1, len(new))
        finer[:, ~new], known = x[chosen], np.empty_like(finer)
        known[:, ~new] = values[chosen]
        known[:, new] = log_density(finer[:, new].ravel()).reshape(len(finer), -1)
        copies = np.where(chosen, split, 1)
        x, values, fresh = (np.repeat(rows, copies, axis=0) for rows in (x, values, chosen))
        x[fresh], values[fresh] = (rows[:, pieces].reshape(-1, gaps + 1) for rows in (finer, known))
    return x, values


def scan(log_density: LogDensity, grid: np.ndarray, negligible: float) -> Scan:
    """Halve every cell of ``grid`` that could hide over exp(−``negligible``) of the probability.

    Inside a cell the density is assumed to rise by no more than it changes from point to point
    nearby. So every peak, however sharp its top, must stand on a base as wide as the grid's cells.
    """
    finest = 2.0**-30 * np.diff(grid).max()

    def rough(x: np.ndarray, values: np.ndarray) -> np.ndarray:
        width, (left, right) = x[:, 1] - x[:, 0], values.T
        jump, top = maximum_filter1d(np.abs(right - left), 3), np.maximum(left, right)
        total = width @ np.exp(values - top.max()).sum(1) / 2
        share = top - top.max() + jump + np.log(width / total)
        # A cell may be the rougher, the less it holds.
        chosen = (share > -negligible) & (jump > 0.7 - np.minimum(share, 0) / 3) & (width > finest)
        index = np.flatnonzero(chosen)
        chosen[index[np.argsort(-share[index])[256:]]] = False  # the rest may prove needless
        return chosen

    x, values = refine(log_density, np.column_stack([grid[:-1], grid[1:]]), rough, split=2)
    return Scan(np.append(x[:, 0], x[-1, 1]), np.append(values[:, 0], values[-1, 1]))


def quadrature(
    log_density: LogDensity, lower: np.ndarray, upper: np.ndarray, tolerance: float
) -> tuple[np.ndarray, np.ndarray]:
    """Integrate over panels in each of which the density is smooth, by the trapezoid rule.

    ``tolerance`` bounds a pessimistic estimate of the relative error in the integral, and in the
    variance. The results are the ends of the last cells, as rows, and each one's log integral.
    """

    def rough(x: np.ndarray, values: np.ndarray) -> np.ndarray:
        error = _errors(x, values - values.max())
        if error.sum() < tolerance:
            return np.zeros(len(x), bool)
        ordered = np.sort(error)
        return error >= ordered[np.searchsorted(np.cumsum(ordered), tolerance / 4)]

    x, values = refine(log_density, np.linspace(lower, upper, 3, axis=1), rough, split=4)
    with np.errstate(divide="ignore"):
        log_areas = np.log(_areas(x, values - values.max())) + values.max()
    return np.column_stack([x[:, :2].ravel(), x[:, 1:].ravel()]), log_areas.ravel()


def _errors(x: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Each panel's error, as a share of the whole integral."""
    left, middle, right = values.T
    width, bend = x[:, 2] - x[:, 0], np.abs(left - 2 * middle + right)
    mass = _areas(x, values).sum(1)
    # A sharp bend may hide a higher value between the three points.
    highest = np.maximum(middle, np.maximum(left, right)) + np.minimum(bend / 2, 15)
    error = width * np.exp(highest) / mass.sum()
    error *= np.minimum((bend + (right - left) ** 2 / 4) / 12, 1)
    # Far from the mean, a little mass matters to the variance.
    square = (x[:, 1] - np.average(x[:, 1], weights=mass)) ** 2 + width**2
    error *= np.maximum(1, square / np.average(square, weights=mass))
    error[width < 1e-12 * np.abs(x[:, 1])] = 0  # the limit of float64
    return error


def _areas(x: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The trapezoid rule on both halves of each panel."""
    height = np.exp(values)
    return np.diff(x) * (height[:, :-1] + height[:, 1:]) / 2
