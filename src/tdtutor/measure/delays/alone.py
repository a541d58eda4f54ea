"""What each curve says alone: its noise and its outliers.

Nothing here knows a delay, so nothing here can favour one.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d
from scipy.special import logsumexp

from tdtutor.delays.model import Image, Likelihood
from tdtutor.inference.laplace import Peak, climb
from tdtutor.measure.curves import LightCurve
from tdtutor.measure.delays.criteria import ABSURD, MOST_ABSURD, MOST_OUTLIERS, OUTLIER
from tdtutor.measure.delays.model import likelihoods


class Single(NamedTuple):
    """The model of one curve under each kernel, and each one's best parameters."""

    likelihoods: dict[str, Likelihood]
    peaks: dict[str, Peak]

    @property
    def kernel(self) -> str:
        """The one with the higher evidence."""
        return max(self.peaks, key=lambda kernel: self.peaks[kernel].log_mass)

    @property
    def log_evidence(self) -> float:
        """Averaged over the kernels."""
        return logsumexp([peak.log_mass for peak in self.peaks.values()], b=1 / len(self.peaks))

    def values(self, kernel: str) -> dict[str, float]:
        """The best parameters, by name."""
        return self.likelihoods[kernel].space.values(self.peaks[kernel].x)


class Alone(NamedTuple):
    """One curve, cleaned.

    Attributes:
        image: The curve without its outliers.
        kept: Which of the original points those are.
        fit: Its own fit.
        noise: The standard deviation of each point's noise.
        pull: The estimate of each point's noise, in those units.
    """

    image: Image
    kept: np.ndarray
    fit: Single
    noise: np.ndarray
    pull: np.ndarray

    @property
    def name(self) -> str:
        return self.image.name

    @property
    def quality(self) -> float:
        """Larger for a curve that pins the quasar down better."""
        return float(np.sum(self.noise**-2.0))


def fit_alone(curve: LightCurve, signals: Any = ()) -> Alone:
    """Fit one curve, setting aside the points that their neighbours contradict."""
    middle = np.quantile(curve.magnitude, 0.5, method="lower")
    kept = np.abs(curve.magnitude - middle) < ABSURD
    if np.mean(~kept) > MOST_ABSURD:
        raise ValueError(f"image {curve.name} varies by tens of magnitudes; are these fluxes?")
    fit = None
    for rounds_left in reversed(range(8)):
        t, y, error = curve.t[kept], curve.magnitude[kept], curve.error[kept]
        image = Image(curve.name, t, y - np.median(y), error**2, np.zeros_like(t))
        fit = fit_single(image, signals, fit)
        likelihood, best = fit.likelihoods[fit.kernel], fit.peaks[fit.kernel].x
        [(alpha, precision)] = likelihood.weights(best)
        # Leave-one-out residuals. Outliers inflate the fitted noise and so hide; the median does
        # not let them. They also drag their neighbours, so only the worst of a run goes.
        z = np.abs(alpha) / np.sqrt(precision)
        z /= np.clip(1.4826 * np.median(z), 0.2, 1.0) if len(z) >= 50 else 1.0
        outliers = (z > OUTLIER) & (z == maximum_filter1d(z, 3))
        if not (rounds_left and outliers.any() and np.mean(~kept) < MOST_OUTLIERS):
            break
        kept[np.flatnonzero(kept)[outliers]] = False
    assert fit is not None
    noise = np.sqrt(likelihood.noise_variance(best)[0])
    return Alone(image, kept, fit, noise, noise * alpha)


def fit_single(image: Image, signals: Any, earlier: Single | None) -> Single:
    """Fit an image as a quasar of its own, starting from an ``earlier`` fit if there is one."""
    models, peaks = likelihoods([image], signals), {}
    for kernel, model in models.items():
        start = _guess(model, image) if earlier is None else earlier.peaks[kernel].x
        peaks[kernel] = climb(model.log_posterior, start, model.space.width, clip=model.space.clip)
    return Single(models, peaks)


def _guess(model: Likelihood, image: Image) -> np.ndarray:
    """The best of many points: the quasar can be mistaken for microlensing, or for noise."""
    space = model.space.proper()
    draws = np.random.default_rng(0).normal(size=(256, len(space.names)))
    trials = space.mean + draws * space.width
    for name, size in ("amplitude", image.y.std()), ("length_scale", np.ptp(image.t) / 20):
        trials[::2, space.index(name)] = np.log(max(size, 1e-6)) + draws[::2, space.index(name)]
    trials = space.moved(space.clip(trials), {f"coupling_{image.name}": 0.0})
    return trials[model.log_posterior(trials).argmax()]
