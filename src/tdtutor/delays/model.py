"""Light curves as a sum of signals plus noise, and their likelihood at many points at once."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental.xla_metadata import set_xla_metadata

from tdtutor.batching import WIDE_VECTORS, in_threads, serial_device
from tdtutor.delays import kalman
from tdtutor.delays.signals import PerImage
from tdtutor.inference.priors import Prior
from tdtutor.inference.space import Space, parts

FINEST = 1e-4
"""Magnitudes of noise that always remain, so that a perfect match has a finite likelihood."""
LANES = 64
"""Points per call: enough to fill the vector units, few enough to stay in the cache."""


class Image(NamedTuple):
    """A light curve as the model reads it.

    Attributes:
        name: It ends the names of the image's own parameters.
        t: Ascending epochs in days.
        y: Magnitudes about their median.
        variance: Stated noise variances.
        regressor: The noise that other images suggest for each night.
    """

    name: str
    t: np.ndarray
    y: np.ndarray
    variance: np.ndarray
    regressor: np.ndarray


class Noise(NamedTuple):
    """How each image's true errors differ from the stated ones. By default they do not.

    Attributes:
        error_scale: The factor by which they were understated.
        error_floor: The share of their variance that is the same at all epochs.
        coupling: How much of the regressor the image repeats.
    """

    error_scale: Any = PerImage(1.0)
    error_floor: Any = PerImage(0.0)
    coupling: Any = PerImage(0.0)

    def correction(self, typical: Any, regressor: Any) -> kalman.Correction:
        """For the filter, given each image's ``typical`` stated variance."""
        terms = list(zip(self.error_scale, self.error_floor, typical, strict=True))
        scale = [factor**2 * (1 - share) for factor, share, _ in terms]
        floor = [factor**2 * share * variance + FINEST**2 for factor, share, variance in terms]
        return kalman.Correction(scale, floor, self.coupling, regressor)


class Model(NamedTuple):
    """Image i is the sum of the signals at t − delay[i], plus noise.

    Attributes:
        signals: A tuple or dictionary of `Signal`, nested at will.
        noise: The corrections to the stated errors.
        delay: Per image, in days; positive means later.
    """

    signals: Any
    noise: Noise
    delay: Any

    def processes(self, first_epochs: Any) -> list[kalman.Process]:
        """Those of all signals, for images that are first observed at these epochs."""
        xp = np if isinstance(first_epochs, np.ndarray) else jnp
        starts = first_epochs - xp.asarray(self.delay)
        starts = list(starts - starts.min())
        return [p for signal in parts(self.signals, "processes") for p in signal.processes(starts)]


class Likelihood:
    """Of a `Model` with priors in it, given some images. Its parameters are ``space``."""

    def __init__(self, model: Model, images: Sequence[Image]):
        self.images, self.space = images, Space.of(_labelled(model, images))
        # A few sizes of table serve all files, so a batch compiles once.
        size = 1024
        while size < max(len(image.t) for image in images):
            size *= 4

        def table(column: str, fill: float) -> Any:
            rows = np.full((len(images), size), fill)
            for row, image in zip(rows, images, strict=True):
                row[: len(image.t)] = getattr(image, column)
            return rows

        curves = kalman.Curves(table("t", np.inf), table("y", 0.0), table("variance", 1.0))
        self._typical = np.array([np.median(image.variance) for image in images])
        # Without names or priors, so that other images can use the same compiled code.
        bare = replace(self.space, mean=None, std=None, lower=None, upper=None, names=())
        self._device = serial_device()
        data = bare, curves, self._typical, table("regressor", 0.0)
        self._data = jax.device_put(data, self._device)

    def __call__(self, x: np.ndarray) -> np.ndarray:
        """The log-likelihood of each row of ``x``, with all signals integrated out."""
        rows = x.reshape(-1, x.shape[-1])
        batches = np.resize(rows, (-(-len(rows) // LANES), LANES, rows.shape[1]))
        values = in_threads(lambda batch: _batch(batch, self._data), batches, self._device)
        return np.concatenate(values)[: len(rows)].reshape(x.shape[:-1])

    def log_posterior(self, x: np.ndarray) -> np.ndarray:
        """Likelihood times prior, whose integral is the evidence."""
        return self(x) + self.space.log_prior(x)

    def noise_variance(self, x: np.ndarray) -> list[np.ndarray]:
        """Each image's noise variances, corrected as the point ``x`` says."""
        scale, floor, *_ = self.space.unpack(x).noise.correction(self._typical, None)
        return [a * one.variance + b for a, b, one in zip(scale, floor, self.images, strict=True)]

    def weights(self, x: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each image, its part of α = K⁻¹y and of the diagonal of K⁻¹.

        No smoother is needed, since both are derivatives of the filter's result:
        ∂ log L / ∂y = −α and ∂ log L / ∂Kᵢᵢ = (αᵢ² − K⁻¹ᵢᵢ) / 2.
        """
        by_value, by_variance = map(np.asarray, _derivatives(x, *self._data))
        scale = self.space.unpack(x).noise.correction(self._typical, None).scale
        precision = by_value**2 - 2 * by_variance / np.array(scale)[:, None]
        sizes = [len(image.t) for image in self.images]
        return [(-by_value[i, :n], precision[i, :n]) for i, n in enumerate(sizes)]


def _labelled(model: Model, images: Sequence[Image]) -> Model:
    """Expand each `PerImage`, and name the priors in each list after their images."""

    def expand(leaf: Any) -> Any:
        values = [leaf.value] * len(images) if isinstance(leaf, PerImage) else leaf
        if not isinstance(values, list):
            return leaf
        pairs = zip(values, images, strict=True)
        return [replace(v, label=one.name) if isinstance(v, Prior) else v for v, one in pairs]

    return jax.tree.map(expand, model, is_leaf=lambda node: isinstance(node, list))


def _log_likelihood(
    x: jax.Array, space: Space, curves: Any, typical: Any, regressor: Any, skip_padding: bool = True
) -> jax.Array:
    model = space.unpack(x)
    return kalman.log_likelihood(
        model.processes(curves.t[:, 0]),
        curves,
        jnp.array(model.delay),
        correction=model.noise.correction(typical, regressor),
        skip_padding=skip_padding,
    )


@partial(jax.jit, compiler_options=WIDE_VECTORS)
def _batch(rows: jax.Array, data: tuple) -> jax.Array:
    filters = jax.jit(jax.vmap(lambda x, data: _log_likelihood(x, *data), in_axes=(0, None)))
    # This hint has XLA compile the whole loop as one function, where it would otherwise schedule
    # every entry of the state as a task of its own at every step: several times slower. It must
    # stay outside other loops, such as the samplers', where it aborts the compiler.
    return set_xla_metadata(filters(rows, data), xla_cpu_small_call="true", inlineable="false")


@jax.jit
def _derivatives(x: jax.Array, space: Space, curves: Any, typical: Any, regressor: Any) -> tuple:
    def value(y: jax.Array, variance: jax.Array) -> jax.Array:
        changed = curves._replace(y=y, variance=variance)
        return _log_likelihood(x, space, changed, typical, regressor, skip_padding=False)

    return jax.grad(value, argnums=(0, 1))(curves.y, curves.variance)
