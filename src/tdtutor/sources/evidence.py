"""The fast method: integrate the light out exactly, and expand the evidence to second order.

Each expansion solves for the data and for simulations of them. `tdtutor.sources.gradient` turns
those solves into the evidence's gradient, with no determinant. Newton's method does the rest.
"""

from typing import Any, NamedTuple

import jax
import numpy as np
from numpy.typing import NDArray

from tdtutor.sources import conditional
from tdtutor.sources.conditional import Solution, System
from tdtutor.sources.gradient import Point, derivatives, locate, of_errors
from tdtutor.sources.scene import Scene, forward

BATCH = 13
"""Columns that are solved together, so that one compilation serves: the data and 12 simulations."""


class Fit(NamedTuple):
    """A Gaussian posterior on the scene's parameters, and the light given their mean."""

    parameters: NDArray[np.float64]
    covariance: NDArray[np.float64]
    source: NDArray[np.float64]  # the mean of ξ
    response: NDArray[np.float64]  # how it changes with each parameter
    deviations: NDArray[np.float64]  # draws of ξ minus its mean, as columns
    residual: NDArray[np.float64]  # of each ray, in units of the noise
    reduced_chi2: float
    system: System
    converged: bool


class State(NamedTuple):
    """What one expansion hands to the next: the same random numbers, and good guesses."""

    xi: NDArray
    noise: NDArray
    source: NDArray  # H⁻¹Bᵀc, for the data and then each simulation
    response: NDArray  # H⁻¹BᵀJ, for each parameter
    std: Any  # of each parameter, or None at first

    @classmethod
    def fresh(cls, scene: Scene, rng: np.random.Generator) -> "State":
        xi, noise = unit_normals(scene, rng)
        return cls(xi, noise, np.zeros_like(xi), np.zeros((len(xi), len(scene.start))), None)

    def after(self, scene: Scene, step: NDArray) -> "State":
        """With guesses that allow for a step: the source makes up for the lens and its scale."""
        source, geometry = self.source.copy(), scene.geometry
        source[:, 0] -= self.response[:, geometry] @ step[geometry]
        source[scene.grid] *= np.exp(-step[scene.space.index("amplitude_0")])
        return self._replace(source=source)


class Expansion(NamedTuple):
    """The log posterior about one point."""

    point: Point
    system: System
    gradient: NDArray
    curvature: NDArray
    estimates: NDArray  # of the determinant's term in the gradient, one column per simulation
    residual: NDArray
    reduced_chi2: float
    solved: bool  # whether the solves converged


class Simulations(NamedTuple):
    """Further ones, which lower the gradient's noise. All but the first have a column for each."""

    correction: NDArray  # what they add to the gradient
    estimates: NDArray  # of the determinant's term, with the expansion's own
    scores: NDArray  # u, as if each were the data
    errors: NDArray  # of their fitted sources


def unit_normals(scene: Scene, rng: np.random.Generator) -> tuple[NDArray, NDArray]:
    """A batch of sources ξ from the prior, and of noise."""
    noise = rng.normal(size=(len(scene.data), BATCH)) * scene.instrument.fitted[:, None]
    return rng.normal(size=(scene.parameter_count, BATCH)), noise


def simulate(scene: Scene, system: System, xi: NDArray, noise: NDArray) -> NDArray:
    """Data drawn from the model: Bξ plus noise."""
    return np.asarray(forward(scene, system.sky, xi)) + noise


def solve(
    scene: Scene, system: System, columns: NDArray, guess: NDArray, tolerance: float
) -> Solution:
    """`conditional.solve` for any number of columns, a `BATCH` at a time."""
    count = columns.shape[1]
    batches = np.resize(np.arange(count), (-(-count // BATCH), BATCH))
    parts = [
        conditional.solve(scene, system, columns[:, i], guess[:, i], tolerance) for i in batches
    ]
    source, residual, iterations = zip(*jax.device_get(parts), strict=True)
    return Solution(np.hstack(source)[:, :count], np.hstack(residual)[:, :count], max(iterations))


def fit_simulations(
    scene: Scene, system: System, rng: np.random.Generator, earlier: NDArray | None = None
) -> tuple[Solution, NDArray]:
    """Fit a batch of fresh simulations. The errors of those fits, the second result, are exact
    draws of ξ about its posterior mean. The ``earlier`` errors of the same draws save time."""
    xi, noise = unit_normals(scene, rng)
    columns, guess = simulate(scene, system, xi, noise), 0 * xi if earlier is None else xi - earlier
    solved = conditional.solve(scene, system, columns, guess, _slack(scene))
    return solved, xi - np.asarray(solved.source)


def expand(
    scene: Scene, parameters: NDArray, state: State, looseness: float = 1.0
) -> tuple[Expansion, State]:
    """The gradient and curvature at ``parameters``. ``looseness`` scales the solves' tolerances."""
    point, space = locate(scene, parameters), scene.space
    system = conditional.system(scene, point.frame, parameters, point.neighbours)
    columns = np.column_stack([scene.data, simulate(scene, system, state.xi, state.noise)[:, 1:]])
    solved = conditional.solve(scene, system, columns, state.source, looseness * _slack(scene))
    source, residual = np.asarray(solved.source), np.asarray(solved.residual)
    quiet = of_errors(scene, system, solved, state.xi - source, first=1)
    scores, jacobian = jax.device_get(derivatives(scene, point, quiet, solved))
    gradient = scores[:, 0] - scores[:, 1:].mean(1) + space.prior_gradient(parameters)

    # Columns of one standard deviation each, so that the tolerance means the same for all.
    rough = 20 / np.maximum(np.linalg.norm(jacobian, axis=0), 20 / space.width)
    std = rough if state.std is None else state.std
    moved = solve(scene, system, jacobian * std, state.response * std, looseness / 20)
    response, misfit = moved.source / std, moved.residual / std
    # JᵀS⁻¹J. The kernel's parameters act on both factors of BBᵀ alike, which doubles theirs.
    double = np.ones(len(parameters))
    double[scene.kernel] = np.sqrt(2)
    curvature = (misfit.T @ misfit + response.T @ response) * np.outer(double, double)
    curvature += space.prior_precision

    # Simulations are fitted as the data are, so their χ² is the number of degrees of freedom.
    chi2 = (residual**2).sum(0)
    done = bool(max(solved.iterations, moved.iterations) < conditional.MAX_ITERATIONS)
    fit = residual[:, 0], float(chi2[0] / chi2[1:].mean()), done
    std = np.sqrt(np.diag(np.linalg.inv(curvature)))
    state = state._replace(source=source, response=response, std=std)
    return Expansion(point, system, gradient, curvature, scores[:, 1:], *fit), state


def simulate_more(
    scene: Scene, here: Expansion, count: int, rng: np.random.Generator, earlier: Simulations | None
) -> Simulations:
    """Add ``count`` batches to the simulations of an expansion."""
    starts = [None] * count if earlier is None else np.hsplit(earlier.errors, count)
    batches = [fit_simulations(scene, here.system, rng, start) for start in starts]
    scores = [derivatives(scene, here.point, solved, solved)[0] for solved, _ in batches]
    more = [
        derivatives(scene, here.point, of_errors(scene, here.system, solved, errors), solved)[0]
        for solved, errors in batches
    ]
    pooled, errors = np.hstack([here.estimates, *more]), np.hstack([e for _, e in batches])
    return Simulations(here.estimates.mean(1) - pooled.mean(1), pooled, np.hstack(scores), errors)


def _slack(scene: Scene) -> float:
    """The tolerance of a solve: an error of about 1% of a standard deviation in each pixel."""
    return 1e-4 * len(scene.data)
