"""The gradient of the evidence, from solves alone.

With S = I + BBᵀ, ln p(y) = −½ yᵀS⁻¹y − ½ ln det S. The first term's gradient is u(y) = rᵀ(∂B)x,
for the residual r and source x of a solve. The second's is −tr(H⁻¹Bᵀ∂B), and a simulation gives
two unbiased estimates of that trace:

- its own u, because the whole gradient has zero mean under the model;
- (Be)ᵀ(∂B)e, because the error e of its fitted source has the covariance H⁻¹.

The first is the less noisy for the kernel's parameters. For the lens it is noisy wherever the
prior's sources are bright and rough, so the lens takes the second.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import NDArray

from tdtutor.lensing.imaging import Footprints
from tdtutor.sources.conditional import Solution, System
from tdtutor.sources.layers import nearest
from tdtutor.sources.scene import DILATION, LENS, Scene, forward


class Point(NamedTuple):
    """The parameters, and where they send the pixels."""

    parameters: NDArray
    pixels: Footprints
    slopes: Footprints  # the derivatives of `pixels` by each parameter
    neighbours: Array


def locate(scene: Scene, parameters: NDArray) -> Point:
    """Trace the pixels, ready for `derivatives`."""
    slopes, pixels = _trace(scene, parameters)
    return Point(parameters, pixels, slopes, nearest(pixels))


@jax.jit
def _trace(scene: Scene, parameters: Array) -> tuple[Footprints, Footprints]:
    return jax.jacfwd(lambda p: (scene.frame(p[LENS])[0],) * 2, has_aux=True)(parameters)


def of_errors(
    scene: Scene, system: System, solved: Solution, errors: NDArray, first: int = 0
) -> Solution:
    """``solved``, with e and Be in place of x and r from the column ``first`` on."""
    simulated = np.arange(errors.shape[1]) >= first
    source = np.where(simulated, errors, solved.source)
    residual = np.where(simulated, forward(scene, system.layers, errors), solved.residual)
    return Solution(jnp.asarray(source), jnp.asarray(residual), solved.iterations)


@jax.jit
def derivatives(
    scene: Scene, point: Point, for_lens: Solution, for_kernel: Solution
) -> tuple[Array, Array]:
    """rᵀ(∂B)x for each parameter and each column, and J = (∂B)x for the first column."""

    def along(direction: tuple[Array, Footprints, Array]) -> tuple[Array, Array]:
        is_lens, *tangent = direction
        x, r, _ = jax.tree.map(lambda a, b: jnp.where(is_lens, a, b), for_lens, for_kernel)

        def image(pixels: Footprints, parameters: Array) -> Array:
            return scene.forward(scene.layers(pixels, parameters, point.neighbours), x)

        _, change = jax.jvp(image, [point.pixels, point.parameters], tangent)
        return (r * change).sum(0), change[:, 0]

    count, slopes = len(point.parameters), jax.tree.map(jnp.transpose, point.slopes)
    scores, jacobian = jax.lax.map(along, (jnp.arange(count) < DILATION, slopes, jnp.eye(count)))
    return scores, jacobian.T
