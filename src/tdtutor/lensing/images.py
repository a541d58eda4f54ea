"""All images of a point source, with their arrival times and magnifications."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from tdtutor.lensing import roots
from tdtutor.lensing.masses import fermat, jacobian, trace
from tdtutor.lensing.powerlaw import Lens


class Images(NamedTuple):
    """The images of one source, in six slots. A lens with more fills them all.

    Attributes:
        found: Which slots hold an image.
        position: x + iy, in arcseconds.
        fermat: The Fermat potential, in square arcseconds.
        magnification: Negative at a saddle point of the arrival time.
        maximum: Whether the image is a maximum of the arrival time: the central one.
        miss: How far from the source its ray lands, in arcseconds.
    """

    found: jax.Array
    position: jax.Array
    fermat: jax.Array
    magnification: jax.Array
    maximum: jax.Array
    miss: jax.Array


@jax.jit
def find_images(lens: Any, source: complex = 0j) -> Images:
    """Solve the lens equation. The result is differentiable in the lens and the source.

    For a `Lens` with 1 < γ < 3 every image is found, unless the source lies exactly behind its
    centre. Any other mass, or sum of masses, is searched on a grid, which can miss images that lie
    within about 1% of the Einstein radius of each other or of a mass's centre.
    """
    solve = roots.by_angle if isinstance(lens, Lens) else roots.by_tiles
    fixed = jax.lax.stop_gradient((lens, source))
    found, x = solve(*fixed)
    x = jnp.where(found, x, 0.6 + 0.7j)  # a NaN in an empty slot would spoil all gradients

    # The root's derivative is that of a Newton step from it, by the implicit function theorem.
    miss = trace(lens, x) - source
    x -= jacobian(fixed[0], x).solve(miss - jax.lax.stop_gradient(miss))
    A = jacobian(lens, x)
    return Images(
        found=found,
        position=x,
        fermat=fermat(lens, x, source),
        magnification=1 / A.determinant,
        maximum=found & (A.determinant > 0) & (A.trace < 0),
        miss=jnp.abs(jax.lax.stop_gradient(miss)),
    )
