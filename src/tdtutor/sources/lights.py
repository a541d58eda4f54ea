"""The light of an image: a sum of components, each a linear map from unit normals ξ to the sky.

Brightness is in units of the image's typical noise.
"""

from typing import Any, NamedTuple, Protocol

import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import NDArray

from tdtutor.lensing.imaging import Footprints
from tdtutor.lensing.masses import trace
from tdtutor.sources.layers import Kernel, Layout, Transfer, transfer


class Frame(NamedTuple):
    """The pixels' footprints, in coordinates zoom × (β − origin) that follow the source.

    A steeper lens makes a larger source. At fixed length scales the prior would therefore have an
    opinion on the slope; in this frame the source keeps its place and size.
    """

    pixels: Footprints
    origin: Array
    zoom: Array

    @classmethod
    def following(cls, pixels: Footprints, anchor: Array, size: Any) -> "Frame":
        """The frame in which the light ``anchor`` is centred and has the rms radius ``size``."""
        origin, radius = centroid(pixels, anchor)
        return cls(pixels.moved(origin, size / radius), origin, size / radius)


class Rays(NamedTuple):
    """The pixels at which a component is asked for its brightness.

    Attributes:
        position: On the sky, as x + iy in arcseconds.
        frame: Their footprints in the source plane.
        neighbours: The closest rays to each, there.
    """

    position: Array
    frame: Frame
    neighbours: Any

    @classmethod
    def through(cls, masses: Any, position: Array) -> "Rays":
        """Rays of no width, which serve all lights but the `Source`."""
        landed = Footprints.points(trace(masses, position))
        return cls(position, Frame(landed, jnp.zeros(()), jnp.ones(())), None)

    @property
    def source(self) -> Array:
        """Where they land in the source plane, for light that lies behind the lens."""
        return self.frame.origin + self.frame.pixels.position / self.frame.zoom


class Light(Protocol):
    """A named tuple of numbers, or of priors to fit them."""

    def basis(self, rays: Rays) -> Array:
        """Images of shape ``(count, rays)``. Each is multiplied by a unit normal of its own."""


class Source(NamedTuple):
    """The lensed galaxy: layered Gaussian processes, whose basis is too large to write down."""

    stretch: Any  # the factor on all of the layout's length scales
    taper: Any  # of the envelope
    amplitude: Any  # a list, with each layer's
    layout: Layout
    anchor: Array  # each pixel's share of the arcs' light
    size: float  # the rms radius of that light in the frame
    radius: float  # how far the modelled source reaches

    @property
    def kernel(self) -> Kernel:
        """Its covariance, with lengths in the frame's arcseconds."""
        lengths = self.layout.lengths * self.stretch
        return Kernel(lengths, jnp.array(self.amplitude), self.taper, self.size)

    def layers(self, rays: Rays) -> Transfer:
        """Its basis, in factors."""
        return transfer(self.layout, self.kernel, rays.frame.pixels, rays.neighbours)


class Sky(NamedTuple):
    """All light as one linear map. ξ holds the ``basis``'s factors, and then the layers'."""

    basis: Array
    layers: Transfer

    def dot(self, xi: Array) -> Array:
        """The brightness in each pixel, for columns ξ."""
        own, source = jnp.split(xi, [len(self.basis)])
        return self.layers.dot(source) + (self.basis.T @ own if len(own) else 0)

    def transpose_dot(self, y: Array) -> Array:
        """The same steps, backwards."""
        return jnp.concatenate([self.basis @ y, self.layers.transpose_dot(y)])


def centroid(pixels: Footprints, anchor: Array | NDArray[np.float64]) -> tuple[Any, Any]:
    """The centre and rms radius of the arcs' light, traced to the source plane."""
    x, y = anchor @ pixels.x, anchor @ pixels.y
    return x + 1j * y, (anchor @ ((pixels.x - x) ** 2 + (pixels.y - y) ** 2)) ** 0.5
