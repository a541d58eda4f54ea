"""Two ways to solve the lens equation. Each returns which of `SLOTS` hold an image, and where."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from tdtutor.lensing.masses import cross, jacobian, trace
from tdtutor.lensing.powerlaw import Lens

SLOTS = 6
"""Images that are returned at most. A lens with more fills them all."""

# Roots crowd towards both ends of an arc, where r goes to zero or to infinity.
_ENDS = np.concatenate([[1e-13, 1e-10, 1e-7, 1e-6, 1e-5], np.geomspace(4e-5, 0.03, 36)])
_GRID = np.concatenate([_ENDS, np.linspace(0.03, 0.97, 176)[1:-1], 1 - _ENDS[::-1]])
_SIDE = np.linspace(-1, 1, 400)
_SQUARE = (_SIDE + 1j * _SIDE[:, None]) * np.exp(0.1j)  # turned, to keep its edges off the axes


def by_angle(lens: Lens, source: Any) -> tuple[Array, Array]:
    """For a power law with shear, the equation reduces to one angle.

    Put the image at x = centre + r n, with n = exp(iφ). The ellipsoid deflects by r^(2−γ) a(φ),
    and the shear is a linear map, so the lens equation reads

        r M n − r^(2−γ) a = s,    where M x = x − shear(x) and s = source − M centre.

    Crossing it with s gives r(φ) = (s × a / s × M n)^(1/(γ−1)). Crossing it with a leaves one
    equation in φ, whose roots are bracketed on a grid and bisected. No search window limits r.
    """
    centred, slope = lens.ellipsoid._replace(center_x=0.0, center_y=0.0), lens.gamma - 1
    s = source - trace(lens.shear, lens.center)

    def crosses(phi: Array) -> tuple[Array, ...]:
        n = jnp.exp(1j * phi)
        a, Mn = centred.deflection(n), trace(lens.shear, n)
        return cross(s, a), cross(s, Mn), cross(Mn, a)

    def overshoots(sa: Array, sMn: Array, Mna: Array) -> Array:
        return jnp.abs(sa / sMn) ** (1 / slope) * (Mna / sa) > 1

    # r is real on two opposite arcs, which end where M n and where a are parallel to s.
    first = jnp.angle(s + lens.shear.deflection(s))
    second = _bisect(lambda phi: crosses(phi)[0] > 0, first - jnp.pi / 2, first + jnp.pi / 2)
    arc = jnp.maximum(first, second) + _GRID * (jnp.pi - jnp.abs(first - second))
    sa, sMn, Mna = crosses(arc)
    side = jnp.stack([overshoots(sa, sMn, Mna), overshoots(-sa, -sMn, Mna)])
    changes = side[:, 1:] != side[:, :-1]
    half, i = jnp.nonzero(changes, size=SLOTS)
    bracket = arc[i] + jnp.pi * half, arc[i + 1] + jnp.pi * half
    phi = _bisect(lambda phi: overshoots(*crosses(phi)), *bracket)

    sa, sMn, _ = crosses(phi)
    offset = jnp.clip(jnp.abs(sa / sMn) ** (1 / slope), 1e-10, 1e10) * jnp.exp(1j * phi)
    return jnp.arange(SLOTS) < changes.sum(), lens.center + offset


def by_tiles(lens: Any, source: Any) -> tuple[Array, Array]:
    """For any lens: find the triangles of sky that cover the source, and start Newton in each.

    The tiles reach as far as rays are still bent onto the source, and are 1/200 of that wide.
    Images closer than a tile to each other, or to a singular centre, can be missed.
    """
    rings = np.geomspace(1e-3, 1e3, 150)[:, None] * np.exp(2j * np.pi * np.arange(32) / 32)
    inward = ((trace(lens, rings) - source) * rings.conj()).real <= 0
    x = 1.2 * jnp.max(jnp.abs(rings), where=inward, initial=1e-3) * _SQUARE
    miss = trace(lens, x) - source

    def corners(z: Array) -> Array:
        return jnp.array([[z[:-1, :-1], z[1:, 1:]], [z[1:, :-1]] * 2, [z[:-1, 1:]] * 2])

    turns = jnp.sign(cross(corners(miss), jnp.roll(corners(miss), 1, axis=0))).sum(0)
    x = corners(x).mean(0)[jnp.nonzero(jnp.abs(turns) == 3, size=4 * SLOTS)]

    def newton(_: int, x: Array) -> Array:
        return x - jacobian(lens, x).solve(trace(lens, x) - source)

    # A triangle about a singular centre covers the source too, but its start leads to no new root.
    x = jax.lax.fori_loop(0, 20, newton, x)
    root = jnp.abs(trace(lens, x) - source) < 1e-9
    root &= ~jnp.tril(root & (jnp.abs(x[:, None] - x) < 1e-6), -1).any(1)
    return jnp.arange(SLOTS) < root.sum(), x[jnp.nonzero(root, size=SLOTS)]


def _bisect(test: Callable[[Array], Array], low: Array, high: Array) -> Array:
    """Where ``test`` changes between ``low`` and ``high``, to the precision of float64."""
    at_low = test(low)

    def halve(_: int, ends: tuple[Array, Array]) -> tuple[Array, Array]:
        middle = (ends[0] + ends[1]) / 2
        same = test(middle) == at_low
        return jnp.where(same, middle, ends[0]), jnp.where(same, ends[1], middle)

    return jax.lax.fori_loop(0, 50, halve, (low, high))[0]
