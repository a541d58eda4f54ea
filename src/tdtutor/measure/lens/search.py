"""Find a first lens with no starting guess: the grid layer alone, on a binned image.

The grid follows the traced arcs, centred on them and as wide as they scatter. A wrong lens
scatters them widely and so gets a blurry source, which smooths the way to the right one.
"""

import cmath
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import NDArray
from scipy.optimize import least_squares

from tdtutor.inference.space import Space
from tdtutor.lensing.imaging import Footprints, footprints
from tdtutor.lensing.powerlaw import Lens
from tdtutor.measure.lens.arcs import Arcs
from tdtutor.measure.lens.model import at_centres, lens_priors, main_lens, trace_pixels
from tdtutor.measure.lens.observation import Observation
from tdtutor.sources.conditional import Explicit
from tdtutor.sources.layers import grid_transfer
from tdtutor.sources.lights import Frame, centroid

ROUNDS = ((54, 4, False), (16, 5, False), (6, 8, True))  # lenses kept, steps each, slope free
BRIGHTEST = 256
FINALISTS, REACH = 3, 2.6  # the grid reaches this many rms radii of the source


class Stage(NamedTuple):
    """So coarse a source cannot follow the data exactly, so each stage allows it an error."""

    pixels: int
    side: int  # of the grid
    floor: float  # the error in every pixel, as a share of the peak
    share: float  # and as a share of that pixel's own light


# The second stage forgives a sharp peak, so that the faint arcs decide between rival lenses.
COARSE, FINE = Stage(2048, 14, 0.03, 0.0), Stage(4096, 20, 0.01, 0.1)


class Binned(NamedTuple):
    """A fixed number of large pixels, so that one compilation serves."""

    position: Array
    data: Array  # in units of the noise
    weight: Array  # the source's prior amplitude over the noise
    anchor: Array  # the share of the arcs' light
    width: float  # of a square as blurry as pixel and PSF together


class Trial(NamedTuple):
    """A lens, minus its log evidence, and what a Gauss–Newton step needs."""

    lens: NDArray[np.float64]
    loss: float
    gradient: NDArray[np.float64]
    curvature: NDArray[np.float64]


def search(
    observation: Observation,
    arcs: Arcs,
    progress: Callable[[str], None] = lambda message: None,
    masses: Any = (),
) -> Lens:
    """Descend from many lenses, dropping the worst as they fall behind.

    Any further ``masses`` stay at the centres of their priors.
    """
    space = Space.of((*lens_priors(arcs.radius), at_centres(masses)))
    distance = np.abs(observation.position)
    distance /= max(distance[arcs.light > 0].max(), 1.7 * arcs.radius)
    evaluate = partial(_evaluate, _bin(observation, arcs, distance, COARSE), COARSE.side, space)
    starts = [space.pack(lens._asdict()) for lens in _starts(observation, arcs)]
    trials = [evaluate(start) for start in starts + _focused_starts(observation, arcs, space)]
    for keep, steps, free_slope in ROUNDS:
        progress(f"searching among {len(trials[:keep])} lenses")
        free = _free(space, free_slope)
        trials = _rank(space, [_descend(evaluate, trial, steps, free) for trial in trials[:keep]])

    # A double is also fitted roughly with its two images' roles swapped. Finer pixels tell.
    progress("refining the best lenses")
    lenses = [trial.lens for trial in trials[:FINALISTS] if trial.loss < 1.5 * trials[0].loss]
    distance = np.min([_source_distance(observation, arcs, space.unpack(x)) for x in lenses], 0)
    evaluate = partial(_evaluate, _bin(observation, arcs, distance, FINE), FINE.side, space)
    trials = _rank(space, [_descend(evaluate, evaluate(x), 8, _free(space, True)) for x in lenses])
    return main_lens(space.values(trials[0].lens))


def _free(space: Space, slope: bool) -> NDArray:
    """The columns that may move. The slope runs away if it is freed before the images line up."""
    return np.flatnonzero([slope or name != "gamma" for name in space.names])


def _starts(observation: Observation, arcs: Arcs) -> list[Lens]:
    """Lenses of several sizes and shapes, about several centres."""
    z, weight = observation.position[arcs.light > 0], arcs.light[arcs.light > 0]
    circle = np.column_stack([2 * z.real, 2 * z.imag, np.ones(z.size)]) * weight[:, None]
    fitted = complex(*np.linalg.lstsq(circle, np.abs(z) ** 2 * weight)[0][:2])
    fitted /= max(1, 2 * abs(fitted) / arcs.radius)
    along = cmath.rect(0.2 * arcs.radius, np.angle(z @ weight))  # towards the brightest side
    starts = []
    for index, centre in enumerate((0j, fitted, along, -along)):
        radius = np.average(np.abs(z - centre), weights=weight**2)
        for size, turn in product(range(3), range(4)):
            e = (0.08, 0.18)[(size + index) % 2] * np.exp(1j * np.pi * (turn / 2 + size / 6))
            theta_E = radius * (0.72, 0.88, 1.03)[size]
            starts.append(Lens(theta_E, 2.0, e.real, e.imag, centre.real, centre.imag))
    return starts


def _focused_starts(observation: Observation, arcs: Arcs, space: Space) -> list[NDArray]:
    """Isothermal lenses that bring the brightest pixels closest together in the source plane.

    They lie in the narrow basin of a compact source seen four times, which a grid can miss.
    """
    stride = max(1, np.count_nonzero(arcs.light > 0.3 * arcs.light.max()) // BRIGHTEST)
    index = np.argsort(-arcs.light, axis=None)[::stride][:BRIGHTEST]
    position, light = observation.position.ravel()[index], arcs.light.ravel()[index]
    axes = np.diag(space.std)[_free(space, False)]

    def lens(pull: NDArray) -> NDArray:
        return space.clip(space.mean + pull @ axes)

    def residuals(pull: NDArray, weight: NDArray, tolerance: float) -> NDArray:
        x, y, *_ = jax.device_get(trace_pixels(space.unpack(lens(pull)), position, 0.0))
        offsets = np.sqrt(weight) * [x - weight @ x, y - weight @ y]
        return np.r_[offsets.ravel() / (tolerance * arcs.radius), pull]

    weights = [w / w.sum() for w in ((light / light.max()) ** power for power in (1, 5))]
    settings, start = product(weights, (0.002, 0.01, 0.04)), np.zeros(len(axes))
    return [lens(least_squares(residuals, start, args=s, max_nfev=15).x) for s in settings]


def _rank(space: Space, trials: list[Trial]) -> list[Trial]:
    """Best first, leaving out any that has joined a better one."""
    kept: list[Trial] = []
    for trial in sorted(trials, key=lambda trial: trial.loss):
        radius = space.values(trial.lens)["theta_E"]
        alike = Lens(0.04 * radius, 0.3, 0.06, 0.06, 0.06 * radius, 0.06 * radius, 0.05, 0.05)
        near = space.pack(alike._asdict())
        if all(np.any(np.abs(trial.lens - other.lens) > near) for other in kept):
            kept.append(trial)
    return kept


def _source_distance(observation: Observation, arcs: Arcs, lens: Any) -> NDArray:
    """How far from the source each pixel's ray lands, as a share of the grid's reach."""
    position = observation.position.ravel()
    pixels = jax.device_get(trace_pixels(lens, position, observation.pixel_scale))
    centre, size = centroid(pixels, arcs.light.ravel() / arcs.light.sum())
    return np.abs(pixels.position - centre).reshape(arcs.light.shape) / (REACH * size)


def _bin(observation: Observation, arcs: Arcs, distance: NDArray, stage: Stage) -> Binned:
    """The stage's pixels of least ``distance``, binned until they hold all that have under 1."""
    position, scale, count = observation.position, observation.pixel_scale, stage.pixels
    factor = max(1, int(np.ceil(np.sqrt(np.sum(distance < 1) / count))))
    row, column = np.indices(position.shape) // factor
    label = (row * (column.max() + 1) + column).ravel()

    def total(values: NDArray) -> NDArray:
        return np.bincount(label, values.ravel(), minlength=count)

    weight = (arcs.light.max() / observation.noise) ** 2
    precision = total(weight) + 1e-30
    light = total(weight * observation.image) / precision / arcs.light.max()
    pixels = total(np.ones(position.shape))
    x, y, far = (total(v) / np.maximum(pixels, 1) for v in (position.real, position.imag, distance))
    chosen = np.argsort(np.where(pixels > 0, far, np.inf))[:count]
    anchor = total(arcs.light)[chosen]
    allowed = np.hypot(stage.floor, stage.share * anchor / anchor.max())
    noise = np.sqrt(1 / precision[chosen] + allowed**2)
    width = np.sqrt((factor * scale) ** 2 + 12 * observation.psf_width**2)
    arrays = (x + 1j * y)[chosen], light[chosen] / noise, 0.2 / noise, anchor / anchor.sum()
    return Binned._make([*jax.device_put(arrays), float(width)])


@partial(jax.jit, static_argnames="side")
def _misfit(binned: Binned, side: int, space: Space, lens: Array) -> tuple[Array, ...]:
    """yᵀS⁻¹y, ln det S, and the gradient and curvature of half the first."""

    def follow(lens: Array) -> tuple[Footprints, Footprints]:
        pixels = footprints(space.unpack(lens), binned.position, binned.width)
        return (Frame.following(pixels, binned.anchor, 1.0).pixels,) * 2

    slopes, pixels = jax.jacfwd(follow, has_aux=True)(lens)
    nodes, spacing = jnp.linspace(-REACH, REACH, side, retstep=True)
    x, y, length = jnp.tile(nodes, side), jnp.repeat(nodes, side), spacing / 0.85
    envelope = 2 / (1 + x**2 + y**2)
    matrix = envelope[:, None] * grid_transfer(pixels, x, y, spacing, length) * binned.weight
    grid = Explicit.of(matrix)
    source = grid.solve(binned.data)

    # A Gaussian's gradient is Σ⁻¹(q − β) times itself, so first moments give the source's.
    model, moment_x, moment_y = jnp.stack([source, source * x, source * y]) @ matrix
    dx, dy = moment_x - model * pixels.x, moment_y - model * pixels.y
    xx, xy, yy = pixels.xx + length**2 / 2, pixels.xy, pixels.yy + length**2 / 2
    jacobian = (slopes.x.T * (yy * dx - xy * dy) + slopes.y.T * (xx * dy - xy * dx)).T
    jacobian /= (xx * yy - xy**2)[:, None]
    residual, log_det = binned.data - model, 2 * jnp.log(jnp.diag(grid.factor)).sum()
    return residual @ binned.data, log_det, -residual @ jacobian, grid.curvature(jacobian)


def _evaluate(binned: Binned, side: int, space: Space, lens: NDArray[np.float64]) -> Trial:
    lens = space.clip(lens)
    misfit, log_det, gradient, curvature = jax.device_get(_misfit(binned, side, space, lens))
    prior = space.log_prior(lens) - space.log_prior(space.mean)
    loss = float(np.nan_to_num((misfit + log_det) / 2 - prior, nan=np.inf))
    return Trial(
        lens, loss, gradient - space.prior_gradient(lens), curvature + space.prior_precision
    )


def _descend(
    evaluate: Callable[[NDArray[np.float64]], Trial], trial: Trial, steps: int, free: NDArray
) -> Trial:
    """Levenberg–Marquardt, in the ``free`` columns."""
    damping = 1e-3
    for _ in range(steps):
        curvature, lens = trial.curvature[np.ix_(free, free)], trial.lens.copy()
        damped = curvature + damping * np.diag(np.diag(curvature))
        lens[free] -= np.linalg.solve(damped, trial.gradient[free])
        new = evaluate(lens)
        gain = trial.loss - new.loss
        trial, damping = (new, damping / 10) if gain > 0 else (trial, max(damping, 1e-3) * 20)
        if abs(gain) < 0.2:
            break
    return trial
