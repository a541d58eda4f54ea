"""A lens is a sum of masses. Each gives a deflection and a potential, and the rest follows here.

A position on the sky is one complex number, x + iy, in arcseconds from the image centre. Wherever
a lens is asked for, one mass will do, or a tuple or dictionary of them, nested at will.
"""

from typing import Any, NamedTuple, Protocol

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from tdtutor.inference.space import parts


class Mass(Protocol):
    """A named tuple of numbers, or of priors to fit them."""

    def deflection(self, position: Array) -> Array:
        """α, in arcseconds: the gradient of the potential."""

    def potential(self, position: Array) -> Array:
        """ψ, in square arcseconds."""


class Jacobian(NamedTuple):
    """A = ∂β/∂x, as the steps in the source plane for a unit step along each axis."""

    along_x: Array
    along_y: Array

    @property
    def determinant(self) -> Array:
        """The inverse magnification, which is negative where images are mirror-reversed."""
        return cross(self.along_x, self.along_y)

    @property
    def trace(self) -> Array:
        """2 (1 − κ), for the convergence κ."""
        return self.along_x.real + self.along_y.imag

    def solve(self, step: Array) -> Array:
        """The step on the sky that makes this one in the source plane."""
        return (cross(step, self.along_y) + 1j * cross(self.along_x, step)) / self.determinant


def trace(lens: Any, position: ArrayLike) -> Array:
    """Follow rays from the image to the source plane: β = x − Σ α(x)."""
    position = jnp.asarray(position)
    return position - sum(mass.deflection(position) for mass in parts(lens, "deflection"))


def jacobian(lens: Any, position: ArrayLike) -> Jacobian:
    """The derivative of `trace`."""
    position = jnp.asarray(position, complex)
    _, derivative = jax.linearize(lambda x: trace(lens, x), position)
    steps = jnp.stack([jnp.full_like(position, 1), jnp.full_like(position, 1j)])
    return Jacobian(*jax.vmap(derivative)(steps))


def fermat(lens: Any, position: ArrayLike, source: ArrayLike) -> Array:
    """The arrival time in square arcseconds: ½ (x − β)² − Σ ψ(x)."""
    position = jnp.asarray(position)
    path = position - source
    potential = sum(mass.potential(position) for mass in parts(lens, "potential"))
    return (path.real**2 + path.imag**2) / 2 - potential


def cross(u: Any, v: Any) -> Array:
    """The cross product of two vectors in the plane."""
    return (jnp.conj(u) * v).imag
