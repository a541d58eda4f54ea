"""The default fit: integrate the source out exactly, and climb the evidence by Newton's method.

Each step solves for the data and for simulations of them. `tdtutor.sources.gradient` turns those
solves into the evidence's gradient, with no determinant.
"""

import copy
from collections.abc import Callable
from typing import NamedTuple

import jax
import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigvalsh
from scipy.stats import gmean

from tdtutor.sources import conditional
from tdtutor.sources.conditional import Solution, System
from tdtutor.sources.gradient import Point, derivatives, locate, of_errors
from tdtutor.sources.scene import AMPLITUDES, DILATION, LENS, Scene, forward
from tdtutor.sources.stepper import Stepper

BATCH = 13  # columns solved together: the data and 12 simulations, or one for each parameter
EXTRA_BATCHES = 3  # of simulations, added once the fit has settled
MAX_STEPS, PATIENCE = 40, 8  # in all, and in a row at the edge of the range or with χ² above 3
ROUGHER = 2.5  # ordinary mocks give ratios of 0.3 to 2.3, and bright cusps up to 340
MAX_WIDENING = 3.0  # whatever their ratio, those cusps missed by under three plain errors (rms)


class Fit(NamedTuple):
    """A Gaussian posterior on the thirteen parameters, and the source given their mean."""

    parameters: NDArray[np.float64]
    covariance: NDArray[np.float64]
    source: NDArray[np.float64]  # the mean of ξ
    response: NDArray[np.float64]  # how it changes with each parameter
    deviations: NDArray[np.float64]  # draws of ξ minus its mean, as columns
    residual: NDArray[np.float64]  # of each ray, in units of the noise
    reduced_chi2: float
    system: System
    converged: bool


class _Simulations(NamedTuple):
    """All but the first have a column for each simulation."""

    correction: NDArray  # what the extra ones add to the gradient
    estimates: NDArray  # of the determinant's term
    scores: NDArray  # u, as if each were the data
    errors: NDArray  # of their fitted sources


def unit_normals(scene: Scene, rng: np.random.Generator) -> tuple[NDArray, NDArray]:
    """A batch of sources ξ from the prior, and of noise."""
    noise = rng.normal(size=(len(scene.data), BATCH)) * (np.asarray(scene.weight) > 0)[:, None]
    return rng.normal(size=(scene.parameter_count, BATCH)), noise


def simulate(scene: Scene, system: System, xi: NDArray, noise: NDArray) -> NDArray:
    """Data drawn from the model: Bξ plus noise."""
    return np.asarray(forward(scene, system.layers, xi)) + noise


def fit_simulations(
    scene: Scene, system: System, rng: np.random.Generator, earlier: NDArray | None = None
) -> tuple[Solution, NDArray]:
    """Fit a batch of fresh simulations. The errors of those fits, the second result, are exact
    draws of ξ about its posterior mean. The ``earlier`` errors of the same draws save time."""
    xi, noise = unit_normals(scene, rng)
    columns, guess = simulate(scene, system, xi, noise), 0 * xi if earlier is None else xi - earlier
    solved = conditional.solve(scene, system, columns, guess, _slack(scene))
    return solved, xi - np.asarray(solved.source)


def fit(
    scene: Scene, *, seed: int = 0, progress: Callable[[str], None] = lambda message: None
) -> Fit:
    """Fit the lens, the common length scale and the amplitudes, from the scene's start."""
    rng, (prior_mean, prior_std) = np.random.default_rng(seed), scene.prior()
    xi, noise = unit_normals(scene, rng)
    parameters, looseness, hopeless = scene.initial(), 10.0, 0
    corrected_at = parameters
    source, response = np.zeros((2, *xi.shape))
    stepper, more = Stepper(scene.start), None

    for number in range(1, MAX_STEPS + 1):
        point = locate(scene, parameters)
        system = conditional.system(scene, point.pixels, parameters, point.neighbours)
        columns = np.column_stack([scene.data, simulate(scene, system, xi, noise)[:, 1:]])
        solved = conditional.solve(scene, system, columns, source, looseness * _slack(scene))
        source, residual = np.array(solved.source), np.asarray(solved.residual)
        quiet = of_errors(scene, system, solved, xi - source, first=1)
        scores, jacobian = jax.device_get(derivatives(scene, point, quiet, solved))
        # Columns of one standard deviation each, so that the tolerance means the same for all.
        if number == 1:
            std = 20 / np.maximum(np.linalg.norm(jacobian, axis=0), 20 / prior_std)
        moved = conditional.solve(scene, system, jacobian * std, response * std, looseness / 20)
        response, misfit = np.asarray(moved.source) / std, np.asarray(moved.residual) / std

        curvature = _curvature(misfit, response) + np.diag(prior_std**-2)
        std = np.sqrt(np.diag(np.linalg.inv(curvature)))
        gradient = scores[:, 0] - scores[:, 1:].mean(1) - (parameters - prior_mean) / prior_std**2
        step = stepper.propose(parameters, gradient + (more.correction if more else 0), curvature)
        distance = _distance(step / std, number)
        progress(f"Newton step {number}: the lens moves {np.abs(step / std)[LENS].max():.1f}σ")

        # Simulations are fitted as the data are, so their χ² is the number of degrees of freedom.
        chi2 = (residual**2).sum(0)
        reduced_chi2 = float(chi2[0] / chi2[1:].mean())
        hopeless = hopeless + 1 if reduced_chi2 > 3 or not stepper.inside(parameters) else 0
        last = number == MAX_STEPS or hopeless == PATIENCE
        # The correction is a local one: it is made afresh, from the same draws, if the lens leaves.
        stale = more is not None and np.abs((parameters - corrected_at) / std)[LENS].max() > 1
        if stale or (more is None and (distance < 2 or last)):
            progress("drawing more simulations")
            more = _simulate_more(scene, system, point, scores[:, 1:], copy.deepcopy(rng), more)
            corrected_at = parameters
            step = stepper.propose(parameters, gradient + more.correction, curvature)
            distance = _distance(step / std, number)

        converged = distance < 1 and looseness < 2 and stepper.inside(parameters)
        converged &= max(solved.iterations, moved.iterations) < conditional.MAX_ITERATIONS
        if converged or last:
            break
        looseness = float(np.clip(0.1 * distance**2, 1, 10))
        parameters = stepper.take(parameters, step)
        source[:, 0] -= response[:, LENS] @ step[LENS]
        source[: len(system.grid_inverse)] *= np.exp(-step[AMPLITUDES][0])

    assert more is not None
    covariance = _covariance(np.linalg.inv(curvature), more, reduced_chi2)
    posterior = parameters, covariance, source[:, 0], -response, more.errors
    return Fit(*posterior, residual[:, 0], reduced_chi2, system, bool(converged))


def _distance(step: NDArray, number: int) -> float:
    """A step in standard deviations, over the largest that counts as settled.

    For the kernel that grows with the step's ``number``: a very smooth source draws amplitude and
    length along an endless ridge, which leaves the lens alone but makes each solve slower.
    """
    return max(
        np.abs(step[LENS]).max() / 0.2, np.abs(step[DILATION:]).max() / max(0.5, number / 4 - 1)
    )


def _slack(scene: Scene) -> float:
    """The tolerance of a solve: an error of about 1% of a standard deviation in each pixel."""
    return 1e-4 * len(scene.data)


def _curvature(misfit: NDArray, response: NDArray) -> NDArray:
    """JᵀS⁻¹J. The kernel's parameters act on both factors of BBᵀ alike, which doubles theirs."""
    double = np.where(np.arange(BATCH) < DILATION, 1, np.sqrt(2))
    return (misfit.T @ misfit + response.T @ response) * np.outer(double, double)


def _covariance(inverse: NDArray, more: _Simulations, reduced_chi2: float) -> NDArray:
    """The inverse curvature, widened for a poor fit or a misfit prior, plus the simulations' noise.

    If the galaxy is as rough as the prior expects, the simulations' gradients have a covariance
    near the curvature. About a cusp the prior is far rougher, and the determinant pulls on the
    lens with nothing in the data to balance it. So the errors grow with the ratio of the two,
    a geometric mean over the lens's axes, once it passes `ROUGHER`.
    """
    ratio = gmean(eigvalsh(np.cov(inverse @ more.scores)[LENS, LENS], inverse[LENS, LENS]))
    noise = np.cov(inverse @ more.estimates) / more.estimates.shape[1]
    return max(1.0, reduced_chi2, min(ratio / ROUGHER, MAX_WIDENING) ** 2) * inverse + noise


def _simulate_more(
    scene: Scene,
    system: System,
    point: Point,
    estimates: NDArray,
    rng: np.random.Generator,
    earlier: _Simulations | None,
) -> _Simulations:
    """Add `EXTRA_BATCHES` of simulations to the ``estimates`` from those of every step."""
    starts = [None] * EXTRA_BATCHES if earlier is None else np.hsplit(earlier.errors, EXTRA_BATCHES)
    batches = [fit_simulations(scene, system, rng, start) for start in starts]
    scores = [derivatives(scene, point, solved, solved)[0] for solved, _ in batches]
    more = [
        derivatives(scene, point, of_errors(scene, system, solved, errors), solved)[0]
        for solved, errors in batches
    ]
    pooled, errors = np.hstack([estimates, *more]), np.hstack([errors for _, errors in batches])
    return _Simulations(estimates.mean(1) - pooled.mean(1), pooled, np.hstack(scores), errors)
