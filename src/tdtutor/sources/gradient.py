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

from tdtutor.sources.conditional import Solution, System
from tdtutor.sources.layers import nearest
from tdtutor.sources.lights import Frame
from tdtutor.sources.scene import Scene, forward


class Point(NamedTuple):
    """The parameters, and where they send the pixels."""

    parameters: NDArray
    frame: Frame
    slopes: Frame  # the derivatives of `frame` by each parameter
    neighbours: Array


def locate(scene: Scene, parameters: NDArray) -> Point:
    """Trace the pixels, ready for `derivatives`."""
    slopes, frame = _trace(scene, parameters)
    return Point(parameters, frame, slopes, nearest(frame.pixels))


@jax.jit
def _trace(scene: Scene, parameters: Array) -> tuple[Frame, Frame]:
    return jax.jacfwd(lambda p: (scene.frame(p),) * 2, has_aux=True)(parameters)


def of_errors(
    scene: Scene, system: System, solved: Solution, errors: NDArray, first: int = 0
) -> Solution:
    """``solved``, with e and Be in place of x and r from the column ``first`` on."""
    simulated = np.arange(errors.shape[1]) >= first
    source = np.where(simulated, errors, solved.source)
    residual = np.where(simulated, forward(scene, system.sky, errors), solved.residual)
    return Solution(jnp.asarray(source), jnp.asarray(residual), solved.iterations)


@jax.jit
def derivatives(
    scene: Scene, point: Point, for_lens: Solution, for_kernel: Solution
) -> tuple[Array, Array]:
    """rᵀ(∂B)x for each parameter and each column, and J = (∂B)x for the first column."""

    def along(direction: tuple[Array, Frame, Array]) -> tuple[Array, Array]:
        is_lens, *tangent = direction
        x, r, _ = jax.tree.map(lambda a, b: jnp.where(is_lens, a, b), for_lens, for_kernel)

        def image(frame: Frame, parameters: Array) -> Array:
            return scene.forward(scene.sky(frame, parameters, point.neighbours), x)

        _, change = jax.jvp(image, [point.frame, point.parameters], tangent)
        return (r * change).sum(0), change[:, 0]

    count, slopes = len(point.parameters), jax.tree.map(jnp.transpose, point.slopes)
    is_lens = np.isin(np.arange(count), scene.geometry)
    scores, jacobian = jax.lax.map(along, (is_lens, slopes, jnp.eye(count)))
    return scores, jacobian.T
