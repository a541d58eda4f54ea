"""The usual masses, in lenstronomy's conventions: a power-law ellipsoid, a shear and a subhalo."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

TERMS = 80
"""Of the ellipsoid's series: enough for 1e-6 down to an axis ratio of 0.1."""


class PowerLaw(NamedTuple):
    """lenstronomy's ``EPL``, with the parameters that `Lens` describes."""

    theta_E: float = 1.0
    gamma: float = 2.0
    e1: float = 0.0
    e2: float = 0.0
    center_x: float = 0.0
    center_y: float = 0.0

    def deflection(self, position: Array, terms: int = TERMS) -> Array:
        """The series of Tessore & Metcalf (2015), whose error falls as abs(e)^terms.

        It is written in the complex ellipticity e, so as to stay differentiable for a round lens.
        """
        e, t = self.e1 + 1j * self.e2, self.gamma - 1
        offset = position - (self.center_x + 1j * self.center_y)
        elliptical = offset - e * jnp.conj(offset)
        radius = jnp.sqrt(elliptical.real**2 + elliptical.imag**2 + 1e-24)
        direction = elliptical / radius

        n = np.arange(terms, 0, -1)
        ratio = -jnp.conj(e) * direction**2
        series, _ = jax.lax.scan(
            lambda total, factor: (1 + factor * ratio * total, None),
            jnp.ones_like(ratio),
            (2 * n - 2 + t) / (2 * n + 2 - t),
        )
        scale = self.theta_E * jnp.sqrt(1 - self.e1**2 - self.e2**2)
        return scale * (scale / radius) ** (t - 1) * direction * series

    def potential(self, position: Array) -> Array:
        """ψ has degree 3 − γ in the offset r from the centre, so r · α = (3 − γ) ψ."""
        offset = position - (self.center_x + 1j * self.center_y)
        return (jnp.conj(offset) * self.deflection(position)).real / (3 - self.gamma)


class QuickPowerLaw(PowerLaw):
    """For whole images: 16 terms hold 1e-6 at an axis ratio of 0.4, and 1e-4 at 0.25."""

    def deflection(self, position: Array, terms: int = 16) -> Array:
        return super().deflection(position, terms)


class Shear(NamedTuple):
    """The tide of distant masses, centred on the origin: ψ = ½ γ₁ (x² − y²) + γ₂ x y."""

    gamma1: float = 0.0
    gamma2: float = 0.0

    def deflection(self, position: Array) -> Array:
        return (self.gamma1 + 1j * self.gamma2) * jnp.conj(position)

    def potential(self, position: Array) -> Array:
        return ((self.gamma1 - 1j * self.gamma2) * position**2).real / 2


class Lens(NamedTuple):
    """The sum of a `PowerLaw` and a `Shear`: lenstronomy's ``EPL`` plus ``SHEAR``.

    ``theta_E`` is the Einstein radius and ``gamma`` the slope of the density (2 is isothermal).
    For axis ratio q and position angle φ, ``e1 + i e2`` is (1 − q)/(1 + q) exp(2iφ).
    The shear is centred on the origin, not on the lens. Angles are in arcseconds.
    """

    theta_E: float = 1.0
    gamma: float = 2.0
    e1: float = 0.0
    e2: float = 0.0
    center_x: float = 0.0
    center_y: float = 0.0
    gamma1: float = 0.0
    gamma2: float = 0.0

    @property
    def center(self) -> complex:
        """The centre of the ellipsoid, as x + iy."""
        return self.center_x + 1j * self.center_y

    @property
    def ellipsoid(self) -> PowerLaw:
        return PowerLaw(*(getattr(self, name) for name in PowerLaw._fields))

    @property
    def shear(self) -> Shear:
        return Shear(self.gamma1, self.gamma2)

    def deflection(self, position: Array, terms: int = TERMS) -> Array:
        return self.ellipsoid.deflection(position, terms) + self.shear.deflection(position)

    def potential(self, position: Array) -> Array:
        return self.ellipsoid.potential(position) + self.shear.potential(position)

    def trace(self, position: ArrayLike, terms: int = TERMS) -> Array:
        """Follow rays, at x + iy, from the image to the source plane: β = x − α(x).

        The ellipsoid's deflection is a series, whose default length holds 1e-6 down to an axis
        ratio of 0.1.
        """
        position = jnp.asarray(position)
        return position - self.deflection(position, terms)


class Subhalo(NamedTuple):
    """A small isothermal sphere at ``position``, truncated at ``radius`` (a pseudo-Jaffe halo)."""

    theta_E: float
    position: complex
    radius: float = 0.25

    def deflection(self, position: Array) -> Array:
        """Its size is θ_E (r + radius − √(r² + radius²)) / r."""
        offset = position - self.position
        r = jnp.abs(offset) + 1e-12
        return self.theta_E * (r + self.radius - jnp.hypot(r, self.radius)) * offset / r**2

    def potential(self, position: Array) -> Array:
        r = jnp.abs(position - self.position)
        outer = jnp.hypot(r, self.radius)
        return self.theta_E * (r - outer + self.radius * jnp.log(self.radius + outer))
