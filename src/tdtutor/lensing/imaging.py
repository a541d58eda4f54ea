"""From a lens and a source to pixels: footprints, the PSF and the differentiable simulator."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.scipy.signal import fftconvolve
from jax.typing import ArrayLike
from numpy.typing import NDArray

from tdtutor.lensing.masses import Mass, trace


def pixel_grid(shape: tuple[int, ...], pixel_scale: float) -> NDArray[np.complex128]:
    """Pixel centres as x + iy: x along columns, y along rows, the origin in the middle."""
    y, x = ((np.arange(n) - (n - 1) / 2) * pixel_scale for n in shape)
    return x + 1j * y[:, None]


class Footprints(NamedTuple):
    """Where pixels collect their light in the source plane: one Gaussian for each.

    ``x`` and ``y`` are the centres β, and ``xx``, ``xy`` and ``yy`` the covariances C.
    """

    x: Array
    y: Array
    xx: Array
    xy: Array
    yy: Array

    @classmethod
    def points(cls, position: ArrayLike) -> "Footprints":
        """Footprints of no extent."""
        x, y = jnp.real(position), jnp.imag(position)
        return cls(x, y, *jnp.zeros((3, *x.shape)))

    @property
    def position(self) -> Array:
        """The centres, as x + iy."""
        return self.x + 1j * self.y

    def moved(self, origin: ArrayLike, zoom: ArrayLike) -> "Footprints":
        """The same footprints in the coordinates zoom × (β − origin)."""
        x, y = self.x - jnp.real(origin), self.y - jnp.imag(origin)
        return Footprints(x * zoom, y * zoom, *(c * zoom**2 for c in self[2:]))

    def density(self, x: ArrayLike, y: ArrayLike, variance: ArrayLike) -> Array:
        """G(β − q; C + variance × I) at the points q = (x, y), which broadcast against β."""
        dx, dy, xx, yy = self.x - x, self.y - y, self.xx + variance, self.yy + variance
        inverse = 1 / (xx * yy - self.xy**2)
        distance = (yy * dx**2 - 2 * self.xy * dx * dy + xx * dy**2) * inverse
        return jnp.exp(-distance / 2) * (jnp.sqrt(inverse) / (2 * np.pi))


def footprints(lens: Any, position: ArrayLike, pixel_scale: ArrayLike) -> Footprints:
    """Map square pixels to Gaussians with the same moments: C = (Δ²/12) A Aᵀ.

    Four rays at each pixel's Gauss–Legendre points give its mean position and the Jacobian A.
    """
    corners = jnp.array([1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j]) * pixel_scale / np.sqrt(12)
    a, b, c, d = trace(lens, jnp.add.outer(corners, position))
    centre, u, v = (a + b + c + d) / 4, (a + b - c - d) / 4, (a - b + c - d) / 4
    return Footprints(
        centre.real,
        centre.imag,
        u.real**2 + v.real**2,
        u.real * u.imag + v.real * v.imag,
        u.imag**2 + v.imag**2,
    )


def gaussian_psf(fwhm: float, pixel_scale: float) -> NDArray[np.float64]:
    """A round Gaussian PSF of unit sum, out to four standard deviations."""
    width = fwhm / np.sqrt(8 * np.log(2))
    side = 2 * int(np.ceil(4 * width / pixel_scale)) + 1
    psf = np.exp(-(np.abs(pixel_grid((side, side), pixel_scale) / width) ** 2) / 2)
    return psf / psf.sum()


@partial(jax.jit, static_argnames=("shape", "pixel_scale", "supersample"))
def render(
    lens: Any,
    source: Callable[[Array], Array],
    shape: tuple[int, ...],
    pixel_scale: float,
    *,
    psf: ArrayLike | None = None,
    subhalo: Mass | None = None,
    supersample: int = 3,
) -> Array:
    """The noiseless image of ``source``, which maps x + iy to surface brightness.

    The lens is any sum of masses, to which a ``subhalo`` is added.
    The source is a callable pytree, such as a `Galaxy` or ``jax.tree_util.Partial(function)``.
    Each pixel averages ``supersample**2`` rays. The PSF has unit sum and odd sides; light from
    just outside the frame is blurred into it. Differentiable in the masses and the source.
    """
    kernel = jnp.ones((1, 1)) if psf is None else jnp.asarray(psf)
    rows, columns = (n + k - 1 for n, k in zip(shape, kernel.shape, strict=True))
    position = pixel_grid((rows * supersample, columns * supersample), pixel_scale / supersample)
    rays = trace((lens, subhalo), position)
    image = source(rays).reshape(rows, supersample, columns, supersample).mean((1, 3))
    return image if psf is None else fftconvolve(image, kernel, mode="valid")
