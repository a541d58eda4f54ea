"""An image and its model: y ~ N(Bξ, I) with ξ ~ N(0, I).

B is the instrument applied to the sum of the lights, seen through the sum of the masses. It
depends on the parameters, which are the priors that those parts hold.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import NDArray

from tdtutor.inference.space import Space, parts
from tdtutor.lensing.imaging import footprints
from tdtutor.sources.instrument import Instrument
from tdtutor.sources.lights import Frame, Rays, Sky, Source


class Model(NamedTuple):
    """``masses`` and ``lights`` are tuples or dictionaries of `Mass` and `Light`."""

    masses: Any
    lights: Any
    source: Source

    def basis(self, rays: Rays) -> Array:
        """Those of all lights but the source, stacked."""
        each = [light.basis(rays) for light in parts(self.lights, "basis")]
        return jnp.vstack([jnp.zeros((0, len(rays.position))), *each])


class Scene(NamedTuple):
    """All that a fit needs. ``space`` holds a `Model`, and ``start`` is a point in it."""

    instrument: Instrument
    data: Array  # over the noise
    space: Space
    start: NDArray[np.float64]

    @property
    def source(self) -> Source:
        """At the start."""
        return self.space.unpack(self.start).source

    @property
    def geometry(self) -> NDArray[np.int_]:
        """The columns of the parameters that move light about: all but the source's kernel."""
        return self.space.columns(lambda model: (model.masses, model.lights))

    @property
    def kernel(self) -> NDArray[np.int_]:
        """The columns of the others."""
        return self.space.columns(lambda model: model.source)

    @property
    def grid(self) -> slice:
        """The part of ξ for the source's grid layer. The other lights' part lies before it."""
        model = self.space.unpack(self.start)
        first = len(jax.eval_shape(lambda: model.basis(Rays.through((), jnp.zeros(1, complex)))))
        return slice(first, first + len(model.source.layout.nodes) ** 2)

    @property
    def parameter_count(self) -> int:
        """The length of ξ."""
        return self.grid.stop + 2 * len(self.data)

    def frame(self, parameters: Any) -> Frame:
        """Trace the pixels to the source plane."""
        (masses, _, source), pixels = self.space.unpack(parameters), self.instrument
        traced = footprints(masses, pixels.position, pixels.pixel_scale)
        return Frame.following(traced, source.anchor, source.size)

    def sky(self, frame: Frame, parameters: Any, neighbours: Array) -> Sky:
        """The map from ξ to the brightness of the pixels, which lie in ``frame``."""
        model = self.space.unpack(parameters)
        rays = Rays(self.instrument.position, frame, neighbours)
        return Sky(model.basis(rays), model.source.layers(rays))

    def forward(self, sky: Sky, xi: Array) -> Array:
        """Bξ, for columns ξ."""
        return self.instrument.dot(sky.dot(xi))

    def backward(self, sky: Sky, y: Array) -> Array:
        """Bᵀy, for columns y."""
        return sky.transpose_dot(self.instrument.transpose_dot(y))

    def shifted(self, parameters: NDArray, geometry: NDArray) -> NDArray:
        """The parameters with another ``geometry``."""
        moved = np.array(parameters)
        moved[self.geometry] = geometry
        return moved


trace_frame = jax.jit(Scene.frame)
forward = jax.jit(Scene.forward)
