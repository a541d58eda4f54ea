"""Find every delay of one image that matters, in the whole window.

The image to be placed is the last of the model, so its delay is the last parameter. A scan over
that delay is cheap but holds the hyperparameters fixed, and they have local optima of their own:
a true peak can stay hidden until microlensing is strong. So the search scans from several starts,
frees everything at each promising peak, and scans again from there.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d
from scipy.special import logsumexp

from tdtutor.measure.laplace import Peak, climb
from tdtutor.measure.model import KERNELS, Image, Model, Parameters

NEGLIGIBLE = 12.0
"""A drop in log probability beyond which a peak is left out."""
MAX_GRID = 8192
MAX_ANCHORS = 8


class Scan(NamedTuple):
    """A log density at ascending, unevenly spaced delays."""

    delays: np.ndarray
    values: np.ndarray

    def __call__(self, delays: Any) -> Any:
        return np.interp(delays, self.delays, self.values)

    def cells(self, power: float = 1.0) -> np.ndarray:
        """The log integral of density ** power between each delay and the next."""
        heights = np.logaddexp(power * self.values[1:], power * self.values[:-1])
        return heights + np.log(np.diff(self.delays) / 2)

    def peaks(self, count: int, apart: float) -> list[float]:
        """The highest points that lie at least ``apart`` days from a higher one, best first."""
        values = self.values.copy()
        found: list[float] = []
        while len(found) < count and values.max() > -np.inf:
            found.append(self.delays[values.argmax()])
            values[np.abs(self.delays - found[-1]) < apart] = -np.inf
        return found


class Anchor(NamedTuple):
    """A peak of the joint posterior, and the scan of the whole window at its hyperparameters."""

    kernel: str
    peak: Peak
    scan: Scan

    @property
    def profile(self) -> Scan:
        """The scan with the other parameters integrated out, in Laplace's approximation."""
        volume = self.peak._replace(height=0.0, precision=self.peak.precision[:-1, :-1]).log_mass
        return Scan(self.scan.delays, self.scan.values + volume)


class JointDensity:
    """The joint posterior of some images, with a flat prior on the last delay in ``window``.

    The first image's delay is zero.
    """

    def __init__(self, images: Sequence[Image], window: tuple[float, float], cadence: float):
        self.models = {kernel: Model(images, kernel) for kernel in KERNELS}
        self.window = window
        self.step = max(cadence, (window[1] - window[0]) / MAX_GRID)
        later = np.arange(len(images)) > 0
        self.free = Parameters(True, True, True, True, True, later, later).pack()

    def log_density(self, kernel: str, x: np.ndarray) -> np.ndarray:
        """Likelihood times prior, for each row of ``x``."""
        model, (low, high) = self.models[kernel], self.window
        value = model.log_likelihood(x) + model.log_prior(x, self.free) - np.log(high - low)
        return np.where((low <= x[..., -1]) & (x[..., -1] <= high), value, -np.inf)

    def scan(self, kernel: str, x: np.ndarray) -> Scan:
        """The density over the last delay, with everything else as in ``x``."""

        def along(delays: np.ndarray) -> np.ndarray:
            rows = np.c_[np.tile(x[:-1], (len(delays), 1)), delays]
            return np.maximum(self.log_density(kernel, rows), -1e12)

        low, high = self.window
        grid = np.linspace(low, high, max(int((high - low) / self.step), 255) + 1)
        return refine(along, np.union1d(grid, np.clip(x[-1], low, high)))

    def climb(self, kernel: str, x: np.ndarray, give_up_below: float) -> Peak:
        """The peak nearest to ``x``."""
        model, (low, high) = self.models[kernel], self.window

        def log_density(x: np.ndarray) -> np.ndarray:
            inside = np.concatenate([x[:, :-1], np.clip(x[:, -1:], low, high)], axis=1)
            return self.log_density(kernel, inside)

        widest = np.where(np.isfinite(model.prior_width), model.prior_width, 10 * self.step)
        peak = climb(log_density, x, self.free, widest, give_up_below=give_up_below)
        return peak._replace(x=np.r_[peak.x[:-1], np.clip(peak.x[-1], low, high)])


def refine(function: Callable[[np.ndarray], np.ndarray], grid: np.ndarray) -> Scan:
    """Evaluate a log density on ``grid``, then halve every cell that could hide probability.

    Inside a cell the density is assumed to rise by no more than it changes from point to point
    nearby. That holds once the grid is as fine as the cadence, since a peak, however sharp its
    top, stands on a base as wide as the features of the light curve.
    """
    values = function(grid)
    for _ in range(30):
        jump = maximum_filter1d(np.abs(np.diff(values)), 3)
        ceiling = np.maximum(values[1:], values[:-1]) + jump + np.log(np.diff(grid))
        share = ceiling - logsumexp(Scan(grid, values).cells())
        # A cell may be the rougher, the less it holds.
        split = np.flatnonzero((share > -NEGLIGIBLE) & (jump > 0.7 - np.minimum(share, 0) / 3))
        if not split.size:
            break
        split = np.sort(split[np.argsort(-share[split])[:256]])
        middles = (grid[split] + grid[split + 1]) / 2
        values = np.insert(values, split + 1, function(middles))
        grid = np.insert(grid, split + 1, middles)
    return Scan(grid, values)


def find_anchors(target: JointDensity, starts: Sequence[tuple[str, np.ndarray]]) -> list[Anchor]:
    """Search the window from each start, a kernel and a row of parameters."""
    peaks: list[tuple[str, Peak]] = []
    anchors: list[Anchor] = []
    apart = 5 * target.step

    def floor() -> float:
        return max((peak.height for _, peak in peaks), default=-np.inf) - NEGLIGIBLE

    def visit(kernel: str, x: np.ndarray, delay: float, height: float = -np.inf) -> None:
        """Climb from here, unless a known peak nearby is at least as high."""
        if not any(
            k == kernel and abs(peak.x[-1] - delay) < apart and peak.height > height
            for k, peak in peaks
        ):
            peaks.append((kernel, target.climb(kernel, np.r_[x[:-1], delay], floor())))

    def scan_from_peaks() -> None:
        """Scan from each good peak that no earlier scan reaches, and climb what turns up."""
        while len(anchors) < MAX_ANCHORS:
            unexplained = [
                (k, peak)
                for k, peak in peaks
                if peak.height > floor()
                and all(a.kernel != k or a.scan(peak.x[-1]) < peak.height - 2 for a in anchors)
            ]
            if not unexplained:
                return
            k, peak = max(unexplained, key=lambda pair: pair[1].height)
            scan = target.scan(k, peak.x)
            anchors.append(Anchor(k, peak, scan))
            for delay in scan.peaks(3, apart):
                if scan(delay) > floor():
                    visit(k, peak.x, delay, scan(delay))
            if len(anchors) <= 2:
                for other in set(KERNELS) - {k}:
                    visit(other, _convert(peak.x, other, target.step), peak.x[-1])

    scans = [target.scan(kernel, x) for kernel, x in starts]
    found = [
        (scan(delay), delay, kernel, x)
        for (kernel, x), scan in zip(starts, scans, strict=True)
        for delay in scan.peaks(3, apart)
    ]
    for height, delay, kernel, x in sorted(found, key=lambda candidate: -candidate[0]):
        visit(kernel, x, delay, height)
    # Where the curves barely overlap, the hyperparameters are those of unrelated curves.
    visit(*starts[-1], target.window[1])
    scan_from_peaks()
    return anchors


def _convert(x: np.ndarray, kernel: str, lag: float) -> np.ndarray:
    """A start for ``kernel`` that varies as much over ten times ``lag`` as the other kernel did."""
    log_lag, x = np.log(10 * lag), x.copy()
    ratio = max(x[1] - log_lag, 0.0)
    x[1] += -ratio / 2 if kernel == "Matérn-3/2" else ratio
    return x
