"""The parts and priors of the default model, wide enough for any quasar."""

from collections.abc import Sequence
from typing import Any

from tdtutor.delays.kernels import Exponential, Matern32
from tdtutor.delays.model import Image, Likelihood, Model, Noise
from tdtutor.delays.signals import Microlensing, PerImage, Quasar
from tdtutor.inference.priors import Prior, log_normal, normal, uniform

KERNELS: dict[str, Any] = {"exponential": Exponential, "Matérn-3/2": Matern32}
"""The quasar's rival kernels, which are equally probable."""


def likelihoods(
    images: Sequence[Image], signals: Any = (), reach: float = 0.0
) -> dict[str, Likelihood]:
    """By kernel, the model of some images, with further ``signals`` if there are any.

    Delays count from the first image. The last one's is uniform within ± ``reach`` days. Those
    between are known already, and have a prior density of one per day.
    """
    coupling: list[Any] = [normal(0.0, 0.5)] * len(images)
    delay: list[Any] = [0.0]
    if len(images) > 1:
        coupling[0] = 0.0
        delay += [*[Prior()] * (len(images) - 2), uniform(-reach, reach)]
    noise = Noise(
        error_scale=PerImage(log_normal(1.0, 1.0)),
        error_floor=PerImage(Prior(-1.0, 2.5, scale="logit")),
        coupling=coupling,
    )
    microlensing = Microlensing(PerImage(log_normal(0.01, 2.5)))

    def likelihood(kernel: Any) -> Likelihood:
        quasar = Quasar(kernel(amplitude=log_normal(0.15, 1.5), length_scale=log_normal(200, 2.0)))
        return Likelihood(Model((quasar, microlensing, signals), noise, delay), images)

    return {name: likelihood(kernel) for name, kernel in KERNELS.items()}
