"""Laplace's approximation: find a peak, and fit a Gaussian to it.

Which function suits depends on what is cheap: `climb` takes values in batches, `secant` takes
gradients near a known peak, and `newton` differentiates a function of one number inside ``jit``.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

STEP_LENGTHS = np.array([0.03, 0.1, 0.25, 0.5, 0.75, 1.0, 1.5, 2.5])


class Peak(NamedTuple):
    """A local maximum, the log density there, and minus its Hessian."""

    x: np.ndarray
    height: float
    precision: np.ndarray

    @property
    def log_mass(self) -> float:
        """The logarithm of the integral over the peak."""
        return self.height + log_volume(self.precision)


def log_volume(precision: np.ndarray) -> float:
    """The log integral of a Gaussian of height 1."""
    return -0.5 * np.linalg.slogdet(precision / (2 * np.pi))[1]


def climb(
    log_density: Callable[[np.ndarray], np.ndarray],
    start: np.ndarray,
    widest: np.ndarray,
    *,
    clip: Callable[[np.ndarray], np.ndarray] = lambda x: x,
    give_up_below: float = -np.inf,
) -> Peak:
    """Newton's method, with each step's gradient and curvature from one batch of differences.

    The differences span most of the peak's width, and so smooth over small kinks.

    Args:
        log_density: Takes rows of coordinates.
        start: One row.
        widest: The greatest standard deviation to allow each coordinate, such as its prior's.
        clip: Brings rows within their bounds. Beyond those the density counts as level.
        give_up_below: Stop early once this height is clearly out of reach.
    """
    size = len(start)
    i, j = np.triu_indices(size, 1)
    x, reach = start, np.full(size, 0.05)
    for iteration in range(25):
        axes = np.diag(reach * widest)
        moves = np.concatenate([axes, axes[i] + axes[j]])
        points = x + np.concatenate([np.zeros((1, size)), moves, -moves])
        values = log_density(clip(points))
        values = np.maximum(values, values[0] - 1e6)
        ahead, behind = values[1:].reshape(2, -1)
        gradient = (ahead - behind)[:size] / (2 * reach)
        bend = 2 * values[0] - ahead - behind
        hessian = np.diag(bend[:size])
        hessian[i, j] = hessian[j, i] = (bend[size:] - bend[i] - bend[j]) / 2
        curvature, directions = np.linalg.eigh(hessian / np.outer(reach, reach))
        precision = directions * np.maximum(np.abs(curvature), 1.0) @ directions.T

        step = np.linalg.solve(precision, gradient)
        trials = x + STEP_LENGTHS[:, None] * (step / max(1.0, np.abs(step).max())) * widest
        points, values = np.r_[points, trials], np.r_[values, log_density(clip(trials))]
        x, gain = points[values.argmax()], values.max() - values[0]
        before, reach = reach, 0.7 / np.sqrt(np.diag(precision))
        settled = gain < 0.1 and np.abs(np.log(reach / before)).max() < 1.0
        hopeless = values.max() + 5 * gain + 3 < give_up_below
        if iteration and (settled or hopeless):
            break
    return Peak(clip(x), values.max(), precision / np.outer(widest, widest))


def secant(
    gradient: Callable[[np.ndarray], np.ndarray], x: np.ndarray, scale: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The mean and covariance, from gradients at ±1σ of the rough covariance ``scale`` about x."""
    steps = np.linalg.cholesky(scale).T
    behind, ahead = (np.array([gradient(x + sign * step) for step in steps]) for sign in (-1, 1))
    hessian = np.linalg.solve(2 * steps, behind - ahead)
    covariance = np.linalg.inv((hessian + hessian.T) / 2)
    return x + covariance @ np.mean([behind, ahead], axis=(0, 1)), covariance


def newton(
    log_density: Callable[[jax.Array], jax.Array], start: Any, bounds: Any, radius: Any, steps: int
) -> tuple[jax.Array, jax.Array]:
    """The nearest peak of a function of one number, and its width.

    No step may exceed the ``radius``, which doubles after a gain and shrinks after a loss. At a
    cusp or a bound the curvature can be positive, and the width is then NaN.
    """

    def step(_index: int, state: Any) -> Any:
        best, trial, radius = state
        (value, slope), (_, bend) = jax.jvp(
            lambda x: jax.jvp(log_density, (x,), (1.0,)), (trial,), (1.0,)
        )
        gain = value > best[1]
        radius = jnp.where(gain, 2 * radius, jnp.abs(trial - best[0]) / 4)
        x, _, slope, bend = best = jnp.where(gain, jnp.array([trial, value, slope, bend]), best)
        move = jnp.where(bend < 0, -slope / bend, jnp.sign(slope) * radius)
        return best, jnp.clip(x + jnp.clip(move, -radius, radius), *bounds), radius

    nothing = jnp.array([start, -jnp.inf, 0.0, 0.0])
    (x, _, _, bend), *_ = jax.lax.fori_loop(0, steps, step, (nothing, start, radius / 2))
    return x, (-bend) ** -0.5
