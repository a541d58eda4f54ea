"""From a fit to pictures of the source: its mean, its scatter, and draws."""

from typing import NamedTuple

import jax
import numpy as np
from jax import Array
from jax.scipy.ndimage import map_coordinates
from numpy.typing import NDArray
from scipy.signal import fftconvolve

from tdtutor.lensing.imaging import Footprints, pixel_grid, render
from tdtutor.sources import evidence
from tdtutor.sources.evidence import Fit
from tdtutor.sources.layers import nearest, redirect
from tdtutor.sources.lights import Rays
from tdtutor.sources.scene import Scene, trace_frame


class SourceMap(NamedTuple):
    """Surface brightness on a square grid about ``center``. Call it on positions x + iy."""

    brightness: NDArray[np.float64]
    center: complex
    pixel_scale: float

    def __call__(self, position: Array) -> Array:
        index = (position - self.center) / self.pixel_scale
        middle = (len(self.brightness) - 1) / 2
        return map_coordinates(self.brightness, [index.imag + middle, index.real + middle], 1)

    @property
    def position(self) -> NDArray[np.complex128]:
        """The centres of its pixels."""
        return self.center + pixel_grid(self.brightness.shape, self.pixel_scale)


def deviations(scene: Scene, fit: Fit, count: int, rng: np.random.Generator) -> NDArray:
    """Exact draws of ξ minus its mean, given the lens, as columns.

    Draw a source from the prior, observe it, and fit it: the error of that fit is the draw.
    """
    batches = range(-(-count // evidence.BATCH))
    return np.hstack([evidence.fit_simulations(scene, fit.system, rng)[1] for _ in batches])[
        :, :count
    ]


def mean_and_std(
    scene: Scene, parameters: NDArray, mean: NDArray, deviations: NDArray
) -> tuple[SourceMap, SourceMap]:
    """Maps of the source given the lens, from the mean of ξ and draws about it."""
    pixels, targets, neighbours, close = _geometry(scene, parameters)
    columns = np.column_stack([mean, deviations])
    light, lacking = jax.device_get(
        _paint(scene, parameters, pixels, targets, neighbours, close, columns)
    )
    std = np.sqrt(np.mean(light[:, 1:] ** 2, axis=1) + lacking**2)
    return _place(scene, parameters, light[:, 0]), _place(scene, parameters, std)


def draw(
    scene: Scene, fit: Fit, count: int, rng: np.random.Generator
) -> list[tuple[NDArray, SourceMap]]:
    """Parameters from their posterior, each with a source that fits the data through that lens."""
    _, targets, neighbours, close = _geometry(scene, fit.parameters)
    moved = scene.geometry
    shifts = rng.multivariate_normal(0 * moved, fit.covariance[np.ix_(moved, moved)], count)
    pairs = []
    for shift, deviation in zip(shifts, deviations(scene, fit, count, rng).T, strict=True):
        parameters = scene.shifted(fit.parameters, fit.parameters[moved] + shift)
        xi = (fit.source + fit.response[:, moved] @ shift + deviation)[:, None]
        pixels = trace_frame(scene, parameters).pixels
        light, lacking = jax.device_get(
            _paint(scene, parameters, pixels, targets, neighbours, close, xi)
        )
        source = _place(scene, parameters, light[:, 0] + rng.normal(0, lacking))
        pairs.append((parameters, source))
    return pairs


def image(
    scene: Scene, fit: Fit, source: SourceMap, shape: tuple[int, ...], psf: NDArray | None
) -> NDArray:
    """All of the fitted light, over a whole image and in its unit."""
    model, scale = scene.space.unpack(fit.parameters), scene.instrument.pixel_scale
    light = np.asarray(render(model.masses, source, shape, scale, psf=psf))
    if not scene.grid.start:
        return light
    psf = np.ones((1, 1)) if psf is None else psf
    position = pixel_grid(tuple(np.add(shape, psf.shape) - 1), scale)
    basis = model.basis(Rays.through(model.masses, jax.device_put(position.ravel())))
    others = (fit.source[: len(basis)] @ np.asarray(basis)).reshape(position.shape)
    return light + scene.instrument.unit * fftconvolve(others, psf, mode="valid")


def _cell(scene: Scene) -> float:
    return float(np.diff(np.asarray(scene.source.layout.cells)[:2])[0])


def _geometry(scene: Scene, parameters: NDArray) -> tuple[Footprints, Footprints, Array, Array]:
    """The rays, the pixels of the map, and the closest rays to each."""
    cell, pixels = _cell(scene), trace_frame(scene, parameters).pixels
    side = 2 * int(scene.source.radius / cell) + 1
    position = pixel_grid((side, side), cell).ravel()
    square = np.full(side**2, cell**2 / 12)
    targets = Footprints(
        *jax.device_put([position.real, position.imag, square, 0 * square, square])
    )
    return pixels, targets, nearest(pixels), nearest(pixels, targets)


@jax.jit
def _paint(
    scene: Scene,
    parameters: Array,
    pixels: Footprints,
    targets: Footprints,
    neighbours: Array,
    close: Array,
    xi: Array,
) -> tuple[Array, Array]:
    source = scene.space.unpack(parameters).source
    layers, lacking = redirect(source.layout, source.kernel, pixels, neighbours, targets, close)
    return layers.dot(xi[scene.grid.start :]), lacking


def _place(scene: Scene, parameters: NDArray, light: NDArray) -> SourceMap:
    """Leave the frame that follows the source, and the noise as unit."""
    _, centre, zoom = trace_frame(scene, parameters)
    side = round(len(light) ** 0.5)
    brightness = scene.instrument.unit * light.reshape(side, side)
    return SourceMap(brightness, complex(centre), _cell(scene) / float(zoom))
