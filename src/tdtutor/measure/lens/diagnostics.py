"""The numbers on which `criteria` judges a fit."""

from typing import Any

import jax
import numpy as np
from numpy.typing import NDArray

from tdtutor.lensing.masses import jacobian
from tdtutor.measure.lens.observation import Observation
from tdtutor.sources import conditional, evidence
from tdtutor.sources.scene import Scene, forward, trace_frame


def predicted_share(scene: Scene, fit: evidence.Fit) -> float:
    """Hide the mirror-reversed images, and predict them from the others.

    The result is the share of their power, beyond the noise, that the prediction removes:
    near 1 for a lens, and 0 if no counter-image stands 5σ above the noise.
    """
    instrument, data = scene.instrument, np.asarray(scene.data)
    hidden = np.asarray(mirrored(scene.space.unpack(fit.parameters).masses, instrument.position))
    weight = jax.device_put(np.asarray(instrument.weight) * ~hidden)
    rest = scene._replace(instrument=instrument._replace(weight=weight))
    frame, neighbours = trace_frame(scene, fit.parameters), fit.system.sky.layers.fine.column
    system = conditional.system(rest, frame, fit.parameters, neighbours)
    source = evidence.solve(
        rest, system, (data * ~hidden)[:, None], fit.source[:, None], 1.0
    ).source
    columns = np.repeat(source, evidence.BATCH, axis=1)  # the shape already compiled
    predicted = np.asarray(forward(scene, system.sky, columns))[:, 0]

    model = data - fit.residual
    hidden = hidden & instrument.fitted & (np.maximum(model, predicted) > 0.1 * model.max())
    power = np.sum(data[hidden] ** 2 - fit.residual[hidden] ** 2)
    missed = np.sum((data - predicted)[hidden] ** 2 - fit.residual[hidden] ** 2)
    return float(1 - missed / power) if power > 5**2 else 0.0


@jax.jit
def mirrored(lens: Any, position: jax.Array) -> jax.Array:
    """Where images are mirror-reversed."""
    return jacobian(lens, position).determinant < 0


def core_level(
    observation: Observation, image: NDArray, centre: complex, radius: float
) -> tuple[float, float]:
    """The mean of ``image`` within a circle of at least one pixel, and its standard error."""
    inside = np.abs(observation.position - centre) < max(radius, observation.pixel_scale)
    weight = inside / observation.noise**2
    if not weight.any():
        return 0.0, np.inf
    return np.average(image, weights=weight), weight.sum() ** -0.5
