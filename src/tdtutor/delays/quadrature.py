"""Integrate the toy likelihood over all delays, without stepping over a narrow peak.

1. Screen. Adding noise to the data widens every peak to a known width, so a coarse grid is safe.
   Drop the cells that the noisier data rule out, split the rest, add less noise, and repeat.
2. Cut what is left at the cusps: the delays at which two epochs coincide.
3. Split the smooth panels between them until the trapezoid rule has converged.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import logsumexp, softmax

from tdtutor.delays.posterior import Posterior
from tdtutor.inference.refine import MAX_PANELS, quadrature

LogLikelihood = Callable[[np.ndarray, float], np.ndarray]
"""Takes delays, and the standard deviation of the noise to add to the data."""

SPLIT = 4
TOLERANCE = 1e-2
"""Bound on a pessimistic estimate of the relative error in the evidence, and in the variance."""


def integrate(
    log_likelihood: LogLikelihood,
    t: np.ndarray,
    amplitude: float,
    length_scale: float,
    noise: float,
) -> Posterior:
    """The posterior under a uniform prior on ±t_range, for sorted epochs ``t``."""
    t_range, evaluations = t[-1] - t[0], 0
    if t_range == 0:
        raise ValueError("a posterior needs two different epochs, as its prior is ±t_range")

    def counted(delays: np.ndarray, extra_noise: float) -> np.ndarray:
        nonlocal evaluations
        evaluations += delays.size
        values = log_likelihood(delays, extra_noise)
        if not np.isfinite(values).all():
            raise ValueError("the likelihood is not finite: rescale y, amplitude and noise")
        return values

    drift = amplitude**2 / length_scale  # the variance that a day's error in the delay adds
    cusp_width = noise**2 / drift
    cells, width = _screen(counted, t, drift, length_scale, cusp_width)
    lower, upper = _cut(t, cells, width, cusp_width)
    ends, log_areas = quadrature(lambda delays: counted(delays, 0.0), lower, upper, TOLERANCE)

    edges = np.unique(np.append(ends, [-t_range, t_range]))
    cell = np.minimum(np.searchsorted(edges, ends[:, 0]), len(edges) - 2)
    masses = np.bincount(cell, softmax(log_areas), len(edges) - 1)
    log_evidence = logsumexp(log_areas) - np.log(2 * t_range)
    return Posterior(edges, masses, float(log_evidence), evaluations)


def _screen(
    log_likelihood: LogLikelihood, t: np.ndarray, drift: float, length_scale: float, finest: float
) -> tuple[np.ndarray, float]:
    """The cells that may hold mass, numbered from −t_range, and their common width."""
    t_range = t[-1] - t[0]
    count = int(max(512, 2 * len(t), np.ceil(4 * t_range / length_scale)))
    _check_size(count)
    cells, width = np.arange(count), 2 * t_range / count
    margin = 30 + 0.05 * len(t)  # a cell's centre can miss its top by an amount that grows with n
    while width > finest:
        centres = (cells + 0.5) * width - t_range
        blurred = log_likelihood(centres, np.sqrt(drift * width))
        # Data that the model fits badly may prefer other delays without the added noise.
        sharp = log_likelihood(centres, 0.0)
        kept = cells[(blurred > blurred.max() - margin) | (sharp > sharp.max() - margin)]
        cells = np.unique(np.clip(kept[:, None] + [-1, 0, 1], 0, count - 1))
        first, last = _pairs_within(t, *_stretches(cells, width, t_range))
        if np.sum(last - first) <= len(cells):
            break  # so few pairs of epochs meet here that no peak can be much narrower than a cell
        split = max(SPLIT, 128 // len(cells))  # a short batch costs as much as one of 128
        _check_size(split * len(cells))
        cells = (split * cells[:, None] + np.arange(split)).ravel()
        count, width = count * split, width / split
    return cells, width


def _cut(
    t: np.ndarray, cells: np.ndarray, width: float, cusp_width: float
) -> tuple[np.ndarray, np.ndarray]:
    """The ends of panels that cover the cells and hold no sharp cusp."""
    t_range = t[-1] - t[0]
    nodes = np.union1d(cells, cells + 1) * width - t_range
    if width > cusp_width:
        first, last = _pairs_within(t, *_stretches(cells, width, t_range))
        stretch, i = np.nonzero(last > first)
        first, counts = first[stretch, i], (last - first)[stretch, i]
        j = np.arange(counts.sum()) + np.repeat(first + counts - np.cumsum(counts), counts)
        nodes = np.union1d(nodes, t[j] - np.repeat(t[i], counts))
    nodes = np.clip(nodes, -t_range, t_range)
    nodes = nodes[np.diff(nodes, prepend=-np.inf) > 1e-3 * min(width, cusp_width)]
    inside = np.isin((nodes[:-1] + nodes[1:] + 2 * t_range) // (2 * width), cells)
    return nodes[:-1][inside], nodes[1:][inside]


def _stretches(cells: np.ndarray, width: float, t_range: float) -> tuple[np.ndarray, np.ndarray]:
    """The delays at which each run of adjacent cells starts and ends."""
    gaps = np.diff(cells) > 1
    starts, ends = cells[np.append(True, gaps)], cells[np.append(gaps, True)] + 1
    return starts * width - t_range, ends * width - t_range


def _pairs_within(
    t: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each stretch and epoch i, the range of j for which t[j] − t[i] lies in the stretch."""
    return np.searchsorted(t, t + starts[:, None]), np.searchsorted(t, t + ends[:, None])


def _check_size(cells: int) -> None:
    if cells > MAX_PANELS:
        raise ValueError(
            f"the posterior would need over {MAX_PANELS:,} cells: length_scale or noise is too "
            "small for so long a window"
        )
