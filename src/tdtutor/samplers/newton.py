"""Climb to the nearest peak of a one-parameter likelihood, and fit a Gaussian to it."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import ArrayLike

from tdtutor import checks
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
        def with_slope(x: jax.Array) -> Any:
            return jax.jvp(lambda x: target.log_likelihood(x[None], target.data), (x,), (1.0,))

        def step(_index: int, state: Any) -> Any:
            best, trial, radius = state
            (value, slope), (_, bend) = jax.jvp(with_slope, (trial,), (1.0,))
            gain = value > best[1]
            radius = jnp.where(gain, 2 * radius, jnp.abs(trial - best[0]) / 4)
            x, _, slope, bend = best = jnp.where(gain, jnp.array([trial, value, slope, bend]), best)
            move = jnp.where(bend < 0, -slope / bend, jnp.sign(slope) * radius)
            trial = jnp.clip(x + jnp.clip(move, -radius, radius), *target.bounds[:, 0])
            return best, trial, radius

        nothing = jnp.array([start, -jnp.inf, 0.0, 0.0])
        best, *_ = jax.lax.fori_loop(0, ITERATIONS, step, (nothing, start, first_step / 2))
        return best[0], (-best[3]) ** -0.5

    return jax.vmap(one_run)(targets, starts)
