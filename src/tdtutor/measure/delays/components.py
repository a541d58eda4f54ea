"""Take a fit apart into the quasar, each image's microlensing, and the residuals."""

from typing import NamedTuple

import numpy as np

from tdtutor.delays import kalman
from tdtutor.measure.delays.placement import Group


class Components(NamedTuple):
    """One image at the best parameters. All arrays have one entry per point.

    Attributes:
        t: The epochs less the delay: the time at which the reference image showed the same.
        aligned: Magnitudes about the reference's median, with the microlensing taken out.
        microlensing: Its own signals less the reference's. Only that difference is measured.
        residual: The miss from what all other points predict, in standard deviations.
    """

    t: np.ndarray
    aligned: np.ndarray
    microlensing: np.ndarray
    residual: np.ndarray


def components(group: Group) -> dict[str, Components]:
    """By name. A part with covariance k has the posterior mean k(t, epochs) · K⁻¹y."""
    images, model = group.likelihood.images, group.likelihood.space.unpack(group.best)
    weights = group.likelihood.weights(group.best)
    times = [image.t - delay for image, delay in zip(images, model.delay, strict=True)]
    start = min(t[0] for t in times)
    grid = np.linspace(start, max(t[-1] for t in times), 500)
    drifts = np.zeros((len(images), len(grid)))
    for kernel, factors in model.processes(np.array([image.t[0] for image in images])):
        if factors is not None:  # what all images hold in full cancels in their differences
            seen = np.flatnonzero(factors)
            t = np.concatenate([times[i] for i in seen]) - start
            alpha = np.concatenate([factors[i] * weights[i][0] for i in seen])
            within = np.clip(grid - start, t.min(), t.max())
            drifts += np.outer(factors, kalman.covariance(kernel, within[:, None], t) @ alpha)
    parts = {}
    for image, t, own, (alpha, precision) in zip(images, times, drifts, weights, strict=True):
        drift = np.interp(t, grid, own - drifts[0])
        parts[image.name] = Components(t, image.y - drift, drift, alpha / np.sqrt(precision))
    return parts
