"""The default fit: integrate the source out exactly, and climb the evidence by Newton's method.

With S = I + BBᵀ, ln p(y) = −½ yᵀS⁻¹y − ½ ln det S. The first term's gradient is u(y) = rᵀ(∂B)x,
for the residual r and source x of a solve. The score has zero mean under the model, so the
second term's gradient is minus the mean of u over simulated data: no determinant is needed.
"""

import copy
from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import NDArray
from scipy.linalg import eigvalsh
from scipy.optimize import lsq_linear
from scipy.stats import gmean

from tdtutor.lensing.imaging import Footprints
from tdtutor.lensing.powerlaw import Lens
from tdtutor.sources import conditional
from tdtutor.sources.conditional import Solution, System
from tdtutor.sources.layers import nearest
from tdtutor.sources.scene import AMPLITUDES, DILATION, LENS, Scene, forward, lens_bounds

BATCH = 13  # columns solved together: the data and 12 simulations, or one for each parameter
EXTRA_BATCHES = 3  # of simulations, added once the fit has settled
MAX_STEPS, PATIENCE = 40, 8  # in all, and in a row at the edge of the range or with χ² above 3
ROUGHER = 2.5  # ordinary mocks give ratios of 0.3 to 2.3, and cusps 3 to 250
DILATION_RANGE = (-0.2, 1.4)  # below it, the grids no longer resolve the layers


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


@jax.jit
def geometry(scene: Scene, parameters: Array) -> tuple[Footprints, Footprints]:
    """The footprints' derivatives by all the parameters, and the footprints."""
    return jax.jacfwd(lambda p: (scene.frame(p[LENS])[0],) * 2, has_aux=True)(parameters)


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


@jax.jit
def derivatives(
    scene: Scene,
    slopes: Footprints,
    pixels: Footprints,
    parameters: Array,
    neighbours: Array,
    solved: Solution,
) -> tuple[Array, Array]:
    """u for each parameter and each solved column, and J = (∂B)x for the first, the data's."""

    def image(pixels: Footprints, parameters: Array) -> Array:
        return scene.forward(scene.layers(pixels, parameters, neighbours), solved.source)

    def along(tangent: tuple[Footprints, Array]) -> tuple[Array, Array]:
        _, change = jax.jvp(image, (pixels, parameters), tangent)
        return (solved.residual * change).sum(0), change[:, 0]

    tangents = jax.tree.map(jnp.transpose, slopes), jnp.eye(len(parameters))
    scores, jacobian = jax.lax.map(along, tangents)
    return scores, jacobian.T


def fit(
    scene: Scene, *, seed: int = 0, progress: Callable[[str], None] = lambda message: None
) -> Fit:
    """Fit the lens, the common length scale and the amplitudes, from the scene's start."""
    rng, (prior_mean, prior_std) = np.random.default_rng(seed), scene.prior()
    xi, noise = unit_normals(scene, rng)
    parameters, looseness, hopeless = scene.initial(), 10.0, 0
    corrected_at = parameters
    source, response = np.zeros((2, *xi.shape))
    stepper, correction, deviations = _Stepper(scene.start), np.zeros(BATCH), None

    for number in range(1, MAX_STEPS + 1):
        slopes, pixels = geometry(scene, parameters)
        point = pixels, parameters, nearest(pixels)
        system = conditional.system(scene, *point)
        columns = np.column_stack([scene.data, simulate(scene, system, xi, noise)[:, 1:]])
        solved = conditional.solve(scene, system, columns, source, looseness * _slack(scene))
        scores, jacobian = jax.device_get(derivatives(scene, slopes, *point, solved))
        # Columns of one standard deviation each, so that the tolerance means the same for all.
        if number == 1:
            std = 20 / np.maximum(np.linalg.norm(jacobian, axis=0), 20 / prior_std)
        moved = conditional.solve(scene, system, jacobian * std, response * std, looseness / 20)
        source, residual = np.array(solved.source), np.asarray(solved.residual)
        response, misfit = np.asarray(moved.source) / std, np.asarray(moved.residual) / std

        curvature = _curvature(misfit, response) + np.diag(prior_std**-2)
        std = np.sqrt(np.diag(np.linalg.inv(curvature)))
        gradient = scores[:, 0] - scores[:, 1:].mean(1) - (parameters - prior_mean) / prior_std**2
        step = stepper.propose(parameters, gradient + correction, curvature)
        distance = _distance(step / std, number)
        progress(f"Newton step {number}: the lens moves {np.abs(step / std)[LENS].max():.1f}σ")

        # Simulations are fitted as the data are, so their χ² is the number of degrees of freedom.
        chi2 = (residual**2).sum(0)
        reduced_chi2 = float(chi2[0] / chi2[1:].mean())
        hopeless = hopeless + 1 if reduced_chi2 > 3 or not stepper.inside(parameters) else 0
        last = number == MAX_STEPS or hopeless == PATIENCE
        # The correction is a local one: it is made afresh, from the same draws, if the lens leaves.
        stale = deviations is not None and np.abs((parameters - corrected_at) / std)[LENS].max() > 1
        if stale or (deviations is None and (distance < 2 or last)):
            progress("drawing more simulations")
            correction, gradients, deviations = _simulate_more(
                scene, system, slopes, point, scores, copy.deepcopy(rng), deviations
            )
            corrected_at = parameters
            step = stepper.propose(parameters, gradient + correction, curvature)
            distance = _distance(step / std, number)

        converged = distance < 1 and looseness < 2 and stepper.inside(parameters)
        converged &= max(solved.iterations, moved.iterations) < conditional.MAX_ITERATIONS
        if converged or last:
            break
        looseness = float(np.clip(0.1 * distance**2, 1, 10))
        parameters = stepper.take(parameters, step)
        source[:, 0] -= response[:, LENS] @ step[LENS]
        source[: len(system.grid_inverse)] *= np.exp(-step[AMPLITUDES][0])

    covariance = _covariance(np.linalg.inv(curvature), gradients, reduced_chi2)
    assert deviations is not None
    posterior = parameters, covariance, source[:, 0], -response, deviations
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


def _covariance(inverse: NDArray, gradients: NDArray, reduced_chi2: float) -> NDArray:
    """The inverse curvature, widened for a poor fit or a misfit prior, plus the simulations' noise.

    ``gradients`` has a column for each simulation. If the galaxy is as rough as the prior expects,
    their covariance is near the curvature. About a cusp the prior is far rougher, and the
    determinant pulls on the lens with nothing in the data to balance it. So the variances grow
    with the ratio of the two, a geometric mean over the lens's axes, once it passes `ROUGHER`.
    """
    moves = np.cov(inverse @ gradients)
    ratio = gmean(eigvalsh(moves[LENS, LENS], inverse[LENS, LENS]))
    return max(1.0, reduced_chi2, ratio / ROUGHER) * inverse + moves / gradients.shape[1]


def _simulate_more(
    scene: Scene,
    system: System,
    slopes: Footprints,
    point: tuple,
    scores: NDArray,
    rng: np.random.Generator,
    earlier: NDArray | None,
) -> tuple[NDArray, NDArray, NDArray]:
    """What more simulations add to the gradient, each one's own gradient, and source draws."""
    starts = [None] * EXTRA_BATCHES if earlier is None else np.hsplit(earlier, EXTRA_BATCHES)
    batches = [fit_simulations(scene, system, rng, start) for start in starts]
    more = [derivatives(scene, slopes, *point, solved)[0] for solved, _ in batches]
    pooled, draws = np.hstack([scores[:, 1:], *more]), np.hstack([draws for _, draws in batches])
    return scores[:, 1:].mean(1) - pooled.mean(1), pooled, draws


class _Stepper:
    """Newton steps within a box, whose sides shrink for parameters that swing back and forth."""

    def __init__(self, start: Lens) -> None:
        radius, offset = start.theta_E, np.array([0, 0, 0, 0, start.center_x, start.center_y, 0, 0])
        lower, upper = (bound + offset for bound in lens_bounds(radius))
        self.lower = np.r_[lower, DILATION_RANGE[0], 0, [-np.inf] * 3]
        self.upper = np.r_[upper, DILATION_RANGE[1], 5, [np.inf] * 3]
        self.widest = np.r_[0.05 * radius, 0.1, 0.05, 0.05, [0.05 * radius] * 2, 0.03, 0.03]
        self.widest = np.r_[self.widest, 0.2, 0.4, [0.8] * 3]
        self.reach, self.last = self.widest, np.zeros(BATCH)

    def propose(self, parameters: NDArray, gradient: NDArray, curvature: NDArray) -> NDArray:
        factor = np.linalg.cholesky(curvature)
        low = np.maximum(-self.reach, self.lower - parameters)
        high = np.minimum(self.reach, self.upper - parameters)
        return lsq_linear(factor.T, np.linalg.solve(factor, gradient), (low, high), method="bvls").x

    def take(self, parameters: NDArray, step: NDArray) -> NDArray:
        reach = np.where(step * self.last < 0, self.reach / 2, self.reach * 1.2)
        self.reach, self.last = np.minimum(reach, self.widest), step
        return np.clip(parameters + step, self.lower, self.upper)

    def inside(self, parameters: NDArray) -> bool:
        return bool(np.minimum(parameters - self.lower, self.upper - parameters)[LENS].min() > 1e-9)
