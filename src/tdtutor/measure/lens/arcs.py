"""Find the lensed light in an image, with no lens model."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from tdtutor.measure.lens.criteria import DETECTION, OUTLINE, FitError
from tdtutor.measure.lens.observation import Observation


class Arcs(NamedTuple):
    """``light`` is the smoothed image on the arcs and zero elsewhere.

    ``radius`` is the distance of the main arc from the image centre, in arcseconds.
    """

    light: NDArray[np.float64]
    radius: float


def smooth(observation: Observation, width: float) -> tuple[NDArray, NDArray]:
    """The image smoothed over ``width`` pixels, and its significance in standard deviations."""
    weight = observation.noise**-2
    signal, total = (
        ndimage.gaussian_filter(values, width, mode="constant")
        for values in (observation.image * weight, weight)
    )
    light = np.divide(signal, total, out=np.zeros_like(signal), where=total > 0)
    significance = light * np.sqrt(4 * np.pi * width**2 * total)
    # Correlated noise averages down slowly. Negative pixels hold no light, so they measure it.
    negative = significance[significance < 0]
    scatter = np.median(-negative) / 0.6745 if negative.size else 1.0
    return light, significance / max(scatter, 1.0)


def find_arcs(observation: Observation) -> Arcs:
    """Keep the brightest patch near the centre, and other patches up to twice as far out.

    A lens forms no images beyond that, so patches farther away are neighbouring galaxies.
    """
    maps = [smooth(observation, width) for width in (1, 2, 4)]
    enough = min(4 * DETECTION, 0.7 * max(significance.max() for _, significance in maps))
    enough = max(enough, DETECTION)
    light, significance = next((pair for pair in maps if pair[1].max() > enough), maps[0])
    labels, count = ndimage.label(significance > OUTLINE)
    patches = np.arange(1, count + 1)
    if significance.max() <= DETECTION:
        raise FitError(f"no arcs: nothing in the image stands {DETECTION:g}σ above the noise")
    patches = patches[ndimage.maximum(significance, labels, patches) > DETECTION]

    distance = np.abs(observation.position)
    flux = ndimage.sum_labels(light, labels, patches)
    moment, power = (ndimage.sum_labels(light**2 * r, labels, patches) for r in (distance, 1))
    radii = moment / power
    candidates = []
    for radius in radii[np.argsort(-flux / (radii**2 + (distance.max() / 7) ** 2))[:4]]:
        radius = max(radius, 2 * observation.pixel_scale)
        keep = np.isin(labels, patches[radii < 2 * radius]) & (distance < 2.5 * radius)
        keep &= np.isfinite(observation.noise)
        if keep.any():
            candidates.append(Arcs(np.where(keep, light, 0.0), float(radius)))
    # Light on one side only is the inner image of a double, whose outer image is farther still.
    return max(candidates, key=lambda arcs: _surrounds_centre(arcs.light, observation.position))


def _surrounds_centre(light: NDArray, position: NDArray) -> bool:
    angle = np.angle(position[light > 0] * np.conj(np.sum(light * position)))
    return bool(np.abs(angle).max() > 0.6 * np.pi)
