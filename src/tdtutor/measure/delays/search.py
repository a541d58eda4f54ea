"""Find every delay of one image that matters, in the whole window.

A scan over that delay is cheap but holds the other parameters fixed, and they have local optima of
their own: a true peak can stay hidden until microlensing is strong. So the search scans from
several starts, frees everything at each promising peak, and scans again from there.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tdtutor.delays.model import Image
from tdtutor.inference import refine
from tdtutor.inference.density import Scan
from tdtutor.inference.laplace import Peak, climb
from tdtutor.measure.delays.criteria import NEGLIGIBLE
from tdtutor.measure.delays.model import likelihoods

MAX_GRID = 8192
MAX_ANCHORS = 8


class Anchor(NamedTuple):
    """A peak of the joint posterior, and the scan of the whole window through it."""

    kernel: str
    peak: Peak
    scan: Scan


class JointDensity:
    """The joint posterior of some images, the last of which may lie anywhere within ± ``reach``.

    ``new`` is the column of that image's delay, and ``rest`` lists the others.
    """

    def __init__(self, images: Sequence[Image], reach: float, cadence: float, signals: Any = ()):
        self.models, self.reach = likelihoods(images, signals, reach), reach
        self.space = next(iter(self.models.values())).space  # the kernels' are alike
        self.step = max(cadence, 2 * reach / MAX_GRID)
        self.new = self.space.index(f"delay_{images[-1].name}")
        self.rest = np.delete(np.arange(len(self.space.names)), self.new)

    def at(self, x: np.ndarray, delays: Any) -> np.ndarray:
        """Copies of ``x``, with each of ``delays`` as the new one."""
        rows = np.tile(x, (*np.shape(delays), 1))
        rows[..., self.new] = delays
        return rows

    def scan(self, kernel: str, x: np.ndarray) -> Scan:
        """The density over the new delay, with everything else as in ``x``."""

        def along(delays: np.ndarray) -> np.ndarray:
            return np.maximum(self.models[kernel].log_posterior(self.at(x, delays)), -1e12)

        # As fine as the cadence, since a peak's base is as wide as the light curve's features.
        grid = np.linspace(-self.reach, self.reach, max(int(2 * self.reach / self.step), 255) + 1)
        return refine.scan(along, np.union1d(grid, self.space.clip(x)[self.new]), NEGLIGIBLE)

    def climb(self, kernel: str, x: np.ndarray, give_up_below: float) -> Peak:
        """The peak nearest to ``x``."""
        space, widest = self.space, self.space.width
        widest[space.columns(lambda model: model.delay)] = 10 * self.step
        log_posterior = self.models[kernel].log_posterior
        return climb(log_posterior, x, widest, clip=space.clip, give_up_below=give_up_below)

    def convert(self, x: np.ndarray, kernel: str) -> np.ndarray:
        """A start for ``kernel`` that varies as much over ten steps as the other kernel did."""
        length = self.space.values(x)["length_scale"]
        ratio = max(length / (10 * self.step), 1.0)
        power = -0.5 if kernel == "Matérn-3/2" else 1.0
        return self.space.moved(x, {"length_scale": length * ratio**power})


def find_anchors(target: JointDensity, starts: Sequence[tuple[str, np.ndarray]]) -> list[Anchor]:
    """Search the window from each start, a kernel and a point."""
    peaks: list[tuple[str, Peak]] = []
    anchors: list[Anchor] = []
    apart, new = 5 * target.step, target.new

    def floor() -> float:
        return max((peak.height for _, peak in peaks), default=-np.inf) - NEGLIGIBLE

    def visit(kernel: str, x: np.ndarray, delay: float, height: float = -np.inf) -> None:
        """Climb from here, unless a known peak nearby is at least as high."""
        if not any(
            k == kernel and abs(peak.x[new] - delay) < apart and peak.height > height
            for k, peak in peaks
        ):
            peaks.append((kernel, target.climb(kernel, target.at(x, delay), floor())))

    def scan_from_peaks() -> None:
        """Scan from each good peak that no earlier scan reaches, and climb what turns up."""
        while len(anchors) < MAX_ANCHORS:
            unexplained = [
                (k, peak)
                for k, peak in peaks
                if peak.height > floor()
                and all(a.kernel != k or a.scan(peak.x[new]) < peak.height - 2 for a in anchors)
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
                for other in set(target.models) - {k}:
                    visit(other, target.convert(peak.x, other), peak.x[new])

    scans = [target.scan(kernel, x) for kernel, x in starts]
    found = [
        (scan(delay), delay, kernel, x)
        for (kernel, x), scan in zip(starts, scans, strict=True)
        for delay in scan.peaks(3, apart)
    ]
    for height, delay, kernel, x in sorted(found, key=lambda candidate: -candidate[0]):
        visit(kernel, x, delay, height)
    # Where the curves barely overlap, the other parameters are those of unrelated curves.
    visit(*starts[-1], target.reach)
    scan_from_peaks()
    return anchors
