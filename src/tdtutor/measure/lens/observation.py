"""An image with its noise, PSF and pixel scale, checked once on the way in."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tdtutor.lensing.imaging import pixel_grid

MIN_SIDE, MAX_SIDE = 16, 1024


class Observation(NamedTuple):
    """Build one with `observe`. A pixel to be ignored has zero light and infinite noise."""

    image: NDArray[np.float64]
    noise: NDArray[np.float64]
    pixel_scale: float
    psf: NDArray[np.float64] | None

    @property
    def position(self) -> NDArray[np.complex128]:
        """The pixel centres, as x + iy in arcseconds."""
        return pixel_grid(self.image.shape, self.pixel_scale)

    @property
    def psf_width(self) -> float:
        """The standard deviation, in arcseconds, of a Gaussian as concentrated as the PSF."""
        if self.psf is None:
            return 0.0
        return self.pixel_scale * np.sqrt(max(1 / np.sum(self.psf**2) - 1, 0) / (4 * np.pi))


def check_shape(name: str, shape: tuple[int, ...]) -> None:
    """Refuse anything but a two-dimensional array within the size limit."""
    if len(shape) != 2:
        raise ValueError(f"the {name} must be two-dimensional, but has shape {shape}")
    if max(shape) > MAX_SIDE:
        raise ValueError(
            f"the {name} is {shape[0]}×{shape[1]} pixels, past the limit of "
            f"{MAX_SIDE}×{MAX_SIDE}: cut out the lens"
        )


def observe(
    image: ArrayLike,
    noise: ArrayLike,
    pixel_scale: float,
    psf: ArrayLike | None = None,
    mask: ArrayLike | None = None,
) -> Observation:
    """Check the inputs of a fit; `tdtutor.reconstruct` describes them."""
    light = _array("image", image)
    if min(light.shape) < MIN_SIDE:
        raise ValueError(f"the image has shape {light.shape}; it needs {MIN_SIDE} pixels a side")
    if not 0 < pixel_scale < np.inf:
        raise ValueError(f"the pixel scale must be positive and finite, not {pixel_scale}")

    usable = np.isfinite(light)
    if mask is not None:
        usable &= np.nan_to_num(_array("mask", mask, light.shape)) != 0
    if np.ndim(noise) == 0:
        sigma = np.full(light.shape, noise, float)
        if not 0 < sigma[0, 0] < np.inf:
            raise ValueError(f"the noise level must be positive and finite, not {sigma[0, 0]}")
    else:
        sigma = _array("noise map", noise, light.shape)
    usable &= np.isfinite(sigma)
    if count := np.sum(sigma[usable] <= 0):
        raise ValueError(
            f"the noise must be positive, but is zero or negative in {count} pixels: "
            "mask them or set them to NaN"
        )
    if not usable.any():
        raise ValueError("no pixel is left: all are NaN or masked (a mask is non-zero where used)")
    return Observation(
        np.where(usable, light, 0.0),
        np.where(usable, sigma, np.inf),
        float(pixel_scale),
        None if psf is None else _kernel(psf),
    )


def _array(name: str, values: ArrayLike, shape: tuple[int, ...] | None = None) -> NDArray:
    check_shape(name, np.shape(values))
    if shape is not None and np.shape(values) != shape:
        raise ValueError(f"the {name} has shape {np.shape(values)}, but the image has {shape}")
    return np.ma.asarray(values, float).filled(np.nan)


def _kernel(psf: ArrayLike) -> NDArray[np.float64]:
    kernel = _array("PSF", psf)
    if not all(side % 2 for side in kernel.shape):
        raise ValueError(
            f"the PSF has shape {kernel.shape}; it needs odd sides, so that one pixel is its centre"
        )
    kernel = np.where(np.isnan(kernel), 0.0, kernel)
    if not 0 < kernel.sum() < np.inf:
        raise ValueError("the PSF must have a positive, finite sum")
    return kernel / kernel.sum()
