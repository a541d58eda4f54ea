"""Climb to the nearest peak of a one-parameter likelihood, and fit a Gaussian to it."""

from typing import Any, NamedTuple

import jax
import numpy as np
from numpy.typing import ArrayLike

from tdtutor import checks
from tdtutor.inference.laplace import newton
from tdtutor.samplers.ensemble import Target

ITERATIONS = 60


class Laplace(NamedTuple):
    """For each data set, a local maximum and the width (−d² log L / dx²)^(−½) there."""

    mode: np.ndarray
    width: np.ndarray


def laplace(target: Target, start: ArrayLike, *, first_step: float = 0.01) -> Laplace:
    """Newton's method from ``start``, with derivatives by automatic differentiation.

    No step may exceed a radius that begins at ``first_step``, doubles after a gain and shrinks
    after a loss. At a cusp or a bound the curvature can be positive, and the width is then NaN.
    """
    if len(target.names) != 1:
        raise ValueError(f"laplace takes one parameter, not {len(target.names)}")
    starts = np.broadcast_to(checks.finite("start", start), len(target))
    found = _climb(target, starts, checks.positive("first_step", first_step))
    return Laplace(*jax.device_get(found))


@jax.jit
def _climb(targets: Target, starts: jax.Array, first_step: jax.Array) -> Any:
    def one_run(target: Target, start: jax.Array) -> tuple[jax.Array, jax.Array]:
        def log_likelihood(x: jax.Array) -> jax.Array:
            return target.log_likelihood(x[None], target.data)

        return newton(log_likelihood, start, target.bounds[:, 0], first_step, ITERATIONS)

    return jax.vmap(one_run)(targets, starts)
