"""One image's light curve: checked, sorted and in magnitudes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tdtutor.epochs import refuse_float32

MIN_EPOCHS = 10
MAX_EPOCHS = 20_000
MAX_IMAGES = 8
MAX_SPAN = 100_000.0
MAGNITUDES_PER_LOG_FLUX = 2.5 / np.log(10)
LINEAR_ABOVE = 30.0
"""The signal-to-noise ratio above which the logarithm of a flux is as good as Gaussian."""


class LightCurve(NamedTuple):
    """One image: ascending, distinct epochs in days, with magnitudes and their errors.

    ``telescope`` holds a label for each epoch, where the data give one.
    """

    name: str
    t: np.ndarray
    magnitude: np.ndarray
    error: np.ndarray
    from_flux: bool = False
    telescope: np.ndarray | None = None

    def select(self, keep: np.ndarray) -> "LightCurve":
        """The same curve at some of its epochs."""
        telescope = None if self.telescope is None else self.telescope[keep]
        rows = self.t[keep], self.magnitude[keep], self.error[keep]
        return LightCurve(self.name, *rows, self.from_flux, telescope)

    @property
    def cadence(self) -> float:
        """The typical gap between visits, in days; exposures within one visit do not count."""
        gaps = np.diff(self.t)
        return float(np.median(gaps[gaps > gaps.mean() / 20]))


def light_curve(
    name: str,
    t: ArrayLike,
    value: ArrayLike,
    error: ArrayLike,
    *,
    flux: bool = False,
    telescope: ArrayLike | None = None,
) -> LightCurve:
    """Make a curve from magnitudes or fluxes as they come.

    Rows with a missing (NaN) entry are left out, a row given twice counts once, and different
    measurements at one epoch are averaged, under the ``telescope`` of the most precise.

    Raises:
        ValueError: For unequal lengths, infinities, errors ≤ 0, and too few or too many epochs.
    """
    columns: list[np.ndarray] = [np.ma.asarray(x, float).filled(np.nan) for x in (t, value, error)]
    if any(x.ndim != 1 or x.shape != columns[0].shape for x in columns):
        shapes = ", ".join(str(x.shape) for x in columns)
        raise ValueError(f"image {name}: times, values and errors need one length, not {shapes}")
    refuse_float32(f"image {name}", t)
    rows = np.column_stack(columns)
    complete = ~np.isnan(rows).any(axis=1)
    rows = rows[complete]
    if np.isinf(rows).any():
        raise ValueError(f"image {name} has an infinite time, value or error")
    if (bad := rows[rows[:, 2] <= 0]).size:
        raise ValueError(
            f"image {name}: errors must be positive, but the one at time {bad[0, 0]:.10g} is "
            f"{bad[0, 2]:g}; leave a missing measurement empty or write nan"
        )
    t, value, error = np.unique(rows, axis=0).T
    epochs, visit = np.unique(t, return_inverse=True)
    if len(epochs) < MIN_EPOCHS:
        raise ValueError(
            f"image {name} has too few points: {len(epochs)} epochs, and a fit needs {MIN_EPOCHS}"
        )
    if len(epochs) > MAX_EPOCHS:
        raise ValueError(
            f"image {name} has {len(epochs)} epochs, and the limit is {MAX_EPOCHS}; bin them first"
        )
    if np.ptp(epochs) > MAX_SPAN:
        raise ValueError(
            f"image {name}: times run from {epochs[0]:.10g} to {epochs[-1]:.10g}; they must be in "
            f"days from one zero point, and span at most {MAX_SPAN:.0f}; for another unit, give "
            "--unit time=UNIT"
        )
    if telescope is not None:
        order = np.lexsort((rows[:, 2], rows[:, 0]))
        best = order[np.searchsorted(rows[order, 0], epochs)]
        telescope = np.asarray(telescope, str)[complete][best]
    weight = np.bincount(visit, error**-2.0)
    value, error = np.bincount(visit, value * error**-2.0) / weight, weight**-0.5
    if np.ptp(value) <= 1e-12 * np.abs(value).max():
        raise ValueError(f"image {name} has the same value at every epoch")
    if flux:
        value, error = _magnitudes(name, value, error)
    return LightCurve(name, epochs, value, error, flux, telescope)


def check_system(curves: Sequence[LightCurve]) -> None:
    """Refuse a set of curves that cannot be the images of one lens."""
    if not 2 <= len(curves) <= MAX_IMAGES:
        raise ValueError(
            f"a fit needs at least 2 images, and the limit is {MAX_IMAGES}; found {len(curves)}"
        )
    names = [curve.name for curve in curves]
    for index, curve in enumerate(curves):
        if curve.name in names[:index]:
            raise ValueError(f"two images are both called {curve.name}")
        first = curves[0]
        span = max(np.ptp(curve.t), np.ptp(first.t))
        if curve.t[0] > first.t[-1] + span or first.t[0] > curve.t[-1] + span:
            raise ValueError(
                f"image {first.name} starts at {first.t[0]:.1f} and image {curve.name} at "
                f"{curve.t[0]:.1f}; their times need the same zero point"
            )
        for other in curves[:index]:
            if all(map(np.array_equal, curve[1:3], other[1:3])):
                raise ValueError(f"images {other.name} and {curve.name} hold the same data")


def _magnitudes(name: str, flux: np.ndarray, error: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Magnitudes with Gaussian errors, even from fluxes that are faint or negative.

    The logarithm of a noisy flux is skewed, and its error depends on the noise. So it is expanded
    to first order about the mean of just enough neighbours to be well measured.
    """
    weight = error**-2.0
    sums = np.cumsum(np.pad([weight * flux, weight], ((0, 0), (1, 0))), axis=1)
    index = np.arange(len(flux))
    level = np.where(flux > LINEAR_ABOVE * error, flux, np.nan)
    for reach in 2 ** np.arange(len(flux).bit_length() + 1):
        last, first = np.minimum(index + reach + 1, len(flux)), np.maximum(index - reach, 0)
        total, precision = sums[:, last] - sums[:, first]
        enough = total > LINEAR_ABOVE * np.sqrt(precision)
        level = np.where(np.isnan(level) & enough, total / precision, level)
    level = np.where(np.isnan(level), total / precision, level)
    negative = np.median(flux) <= 0 or np.mean(flux < -5 * error) > 0.1
    if (total < 3 * np.sqrt(precision)).any() or negative:
        raise ValueError(
            f"image {name}: the mean flux is not clearly positive, or many fluxes are clearly "
            "negative; if these are difference fluxes, add the reference flux, and if they are "
            "magnitudes, give --magnitudes"
        )
    scale = MAGNITUDES_PER_LOG_FLUX
    return -scale * (np.log(level) + flux / level - 1), scale * error / level
