"""The model of a lensed quasar's images, and its likelihood for many trial values at once.

Image i, in magnitudes, is the quasar at t − delay_i, plus its own offset and microlensing, plus
noise. Trial values are the rows of an array; ``Parameters`` names the columns.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental.xla_metadata import set_xla_metadata

from tdtutor.batching import WIDE_VECTORS, in_threads
from tdtutor.delays import kalman
from tdtutor.delays.kernels import Exponential, IntegratedWalk, Matern32

KERNELS: dict[str, Any] = {"exponential": Exponential, "Matérn-3/2": Matern32}
YEAR = 365.25
WALK_AGE = 1000.0
"""Days for which microlensing has been drifting when an image is first observed."""
OFFSET = 1.0
"""Prior width of an image's offset from its median magnitude."""
FINEST = 1e-4
"""Magnitudes of noise that always remain, so that a perfect match has a finite likelihood."""
LANES = 64
"""Trial values per call: enough to fill the vector units, few enough to stay in the cache."""


class Parameters(NamedTuple):
    """Two numbers for the quasar, then five arrays with one entry per image.

    Attributes:
        log_amplitude: The quasar's standard deviation, in magnitudes.
        log_length_scale: Its time scale, in days.
        log_microlensing: The drift in a year that the slope did not foretell, in magnitudes.
        log_error_scale: The factor by which the errors were understated.
        logit_floor: The share of the noise variance that is the same at all epochs.
        coupling: How much of the earlier images' noise on the same night this one repeats.
        delay: In days; positive means later.
    """

    log_amplitude: Any
    log_length_scale: Any
    log_microlensing: Any
    log_error_scale: Any
    logit_floor: Any
    coupling: Any
    delay: Any

    @classmethod
    def unpack(cls, x: Any) -> "Parameters":
        """Name the last axis of ``x``. For a NumPy array the fields are writable views."""
        images = x[..., 2:].reshape(*x.shape[:-1], -1, 5)
        return cls(x[..., 0], x[..., 1], *(images[..., column] for column in range(5)))

    def pack(self) -> np.ndarray:
        """One row of trial values; a scalar stands for all images."""
        return np.r_[self[:2], np.stack(np.broadcast_arrays(*self[2:]), axis=-1).ravel()]


# Independent Gaussian priors, wide enough for any quasar. The delays' prior is flat: their width
# here is never used as a prior.
PRIOR_MEAN = Parameters(np.log(0.15), np.log(200.0), np.log(0.01), 0.0, -1.0, 0.0, 0.0)
PRIOR_WIDTH = Parameters(1.5, 2.0, 2.5, 1.0, 2.5, 0.5, np.inf)


class Image(NamedTuple):
    """A light curve as the model reads it.

    Attributes:
        t: Epochs in days.
        y: Magnitudes about their median.
        variance: Stated noise variances.
        regressor: The noise that other images suggest for each night; see ``nights``.
    """

    t: np.ndarray
    y: np.ndarray
    variance: np.ndarray
    regressor: np.ndarray


class Model:
    """The joint likelihood and the prior of some images, under one kernel for the quasar."""

    def __init__(self, images: Sequence[Image], kernel: str):
        self.images, self.kernel = images, kernel
        zeros = np.zeros(len(images))
        self.prior_mean = PRIOR_MEAN._replace(delay=zeros).pack()
        self.prior_width = PRIOR_WIDTH._replace(delay=zeros + np.inf).pack()
        # A few sizes of table serve all files, so a batch compiles once.
        size = 1024
        while size < max(len(image.t) for image in images):
            size *= 4
        tables = [
            np.stack([np.pad(x, (0, size - len(x)), constant_values=fill) for x in column])
            for column, fill in zip(zip(*images, strict=True), (np.inf, 0, 1, 0), strict=True)
        ]
        typical = np.array([np.median(image.variance) for image in images])
        # Thousands of tiny dependent steps suit a CPU; a GPU would spend its time on launches.
        self._data = jax.device_put((Image(*tables), typical), jax.devices("cpu")[0])

    def log_likelihood(self, x: np.ndarray) -> np.ndarray:
        """For each row of ``x``, with the quasar, offsets and microlensing integrated out."""
        rows = x.reshape(-1, x.shape[-1])
        batches = np.resize(rows, (-(-len(rows) // LANES), LANES, rows.shape[1]))
        values = in_threads(lambda batch: _batch(self.kernel, batch, *self._data), batches)
        return np.concatenate(values)[: len(rows)].reshape(x.shape[:-1])

    def log_prior(self, x: np.ndarray, free: np.ndarray) -> np.ndarray:
        """The normalised prior of the ``free`` hyperparameters; delays are left out."""
        free = free & np.isfinite(self.prior_width)
        width = self.prior_width[free]
        z = (x[..., free] - self.prior_mean[free]) / width
        return -0.5 * (z**2 + np.log(2 * np.pi * width**2)).sum(axis=-1)

    def noise_variance(self, x: np.ndarray) -> list[np.ndarray]:
        """Each image's noise variances, corrected as the row ``x`` says."""
        scale, floor = _error_terms(Parameters.unpack(x), np.asarray(self._data[1]), np)
        return [
            a * image.variance + b for a, b, image in zip(scale, floor, self.images, strict=True)
        ]

    def weights(self, x: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each image, its part of α = K⁻¹y and of the diagonal of K⁻¹.

        No smoother is needed, since both are derivatives of the filter's result:
        ∂ log L / ∂y = −α and ∂ log L / ∂Kᵢᵢ = (αᵢ² − K⁻¹ᵢᵢ) / 2.
        """
        by_value, by_variance = map(np.asarray, _derivatives(self.kernel, x, *self._data))
        scale, _ = _error_terms(Parameters.unpack(x), np.asarray(self._data[1]), np)
        precision = by_value**2 - 2 * by_variance / scale[:, None]
        sizes = [len(image.t) for image in self.images]
        return [(-by_value[i, :n], precision[i, :n]) for i, n in enumerate(sizes)]


def microlensing_kernel(log_strength: Any, first_epoch: Any) -> IntegratedWalk:
    """The walk of an image that is first observed ``first_epoch`` days after time zero."""
    return IntegratedWalk(3 * jnp.exp(2 * log_strength) / YEAR**3, WALK_AGE - first_epoch, OFFSET)


def _error_terms(p: Parameters, typical: Any, xp: Any = jnp) -> tuple[Any, Any]:
    total, share = xp.exp(2 * p.log_error_scale), 1 / (1 + xp.exp(-p.logit_floor))
    return total * (1 - share), total * share * typical + FINEST**2


def _log_likelihood(
    kernel: str, x: jax.Array, data: Any, typical: jax.Array, skip_padding: bool = True
) -> jax.Array:
    p, count = Parameters.unpack(x), len(data.t)
    quasar = KERNELS[kernel](jnp.exp(p.log_amplitude), jnp.exp(p.log_length_scale))
    processes = [kalman.Process(quasar)]
    # Each walk is timed by its own image, so that no curve's own probability depends on a delay.
    starts = data.t[:, 0] - p.delay
    for i in range(count):
        walk = microlensing_kernel(p.log_microlensing[i], starts[i] - starts.min())
        processes.append(kalman.Process(walk, [int(i == j) for j in range(count)]))
    scale, floor = _error_terms(p, typical)
    return kalman.log_likelihood(
        processes,
        kalman.Curves(data.t, data.y, data.variance),
        p.delay,
        correction=kalman.Correction(list(scale), list(floor), list(p.coupling), data.regressor),
        skip_padding=skip_padding,
    )


@partial(jax.jit, static_argnums=0, compiler_options=WIDE_VECTORS)
def _batch(kernel: str, x: jax.Array, data: Image, typical: jax.Array) -> jax.Array:
    filters = jax.jit(jax.vmap(partial(_log_likelihood, kernel), in_axes=(0, None, None)))
    # This hint has XLA compile the whole loop as one function, where it would otherwise schedule
    # every entry of the state as a task of its own at every step: several times slower. It must
    # stay outside other loops, such as the samplers', where it aborts the compiler.
    return set_xla_metadata(
        filters(x, data, typical), xla_cpu_small_call="true", inlineable="false"
    )


@partial(jax.jit, static_argnums=0)
def _derivatives(kernel: str, x: jax.Array, data: Any, typical: jax.Array) -> tuple:
    def value(y: jax.Array, variance: jax.Array) -> jax.Array:
        changed = data._replace(y=y, variance=variance)
        return _log_likelihood(kernel, x, changed, typical, skip_padding=False)

    return jax.grad(value, argnums=(0, 1))(data.y, data.variance)
