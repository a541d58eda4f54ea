"""From brightness on the sky to data with unit noise, and back."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import NDArray
from scipy import fft

from tdtutor.lensing.imaging import pixel_grid


class Blur(NamedTuple):
    """Convolution by FFT, for pixels scattered in a box with room for the PSF's wings."""

    row: Array
    column: Array
    spectrum: Array

    @classmethod
    def of(cls, psf: NDArray[np.float64], row: NDArray, column: NDArray) -> "Blur":
        """For the pixels in these rows and columns of an image."""
        row, column, half = row - row.min(), column - column.min(), np.array(psf.shape) // 2
        sides = np.maximum(np.array([row.max(), column.max()]) + 1 + half, psf.shape)
        box = np.zeros([16 * fft.next_fast_len(int(np.ceil(side / 16))) for side in sides])
        box[: psf.shape[0], : psf.shape[1]] = psf
        spectrum = fft.rfft2(np.roll(box, -half, (0, 1)))
        return cls(jnp.asarray(row), jnp.asarray(column), jnp.asarray(spectrum))

    def dot(self, x: Array) -> Array:
        """Convolve each column of ``x``."""
        shape = self.spectrum.shape[0], 2 * self.spectrum.shape[1] - 2
        boxes = jnp.zeros((x.shape[1], *shape), x.dtype).at[:, self.row, self.column].set(x.T)
        return jnp.fft.irfft2(jnp.fft.rfft2(boxes) * self.spectrum)[:, self.row, self.column].T


class Instrument(NamedTuple):
    """The pixels, the PSF and the noise. Pixels of zero weight only feed the PSF."""

    position: Array
    pixel_scale: float
    blur: Blur | None
    unit: float  # of all brightness in the model: the typical noise, in the image's own unit
    weight: Array  # `unit` over each pixel's noise

    def dot(self, light: Array) -> Array:
        """Blur columns of brightness by the PSF, and divide them by the noise."""
        return self.weight[:, None] * (light if self.blur is None else self.blur.dot(light))

    def transpose_dot(self, y: Array) -> Array:
        """The same steps, backwards."""
        y = self.weight[:, None] * y
        if self.blur is None:
            return y
        return self.blur._replace(spectrum=self.blur.spectrum.conj()).dot(y)

    @property
    def fitted(self) -> NDArray[np.bool_]:
        """Which pixels have data."""
        return np.asarray(self.weight) > 0

    def to_image(self, values: Array | NDArray, shape: tuple[int, ...]) -> NDArray[np.float64]:
        """Put one value for each pixel into an image, with NaN where nothing is fitted."""
        image = np.full(shape, np.nan)
        image[self._index(shape)] = np.asarray(values)[self.fitted]
        return image

    def from_image(self, image: NDArray) -> NDArray[np.float64]:
        """An image as data: one value for each pixel, over the noise."""
        values = np.zeros(len(self.position))
        values[self.fitted] = image[self._index(image.shape)]
        return values * np.asarray(self.weight) / self.unit

    def _index(self, shape: tuple[int, ...]) -> tuple[NDArray, ...]:
        offset = np.asarray(self.position)[self.fitted] - pixel_grid(shape, self.pixel_scale)[0, 0]
        return tuple(np.rint(np.array([offset.imag, offset.real]) / self.pixel_scale).astype(int))
