"""The light given the lens: a Gaussian of precision H = I + BᵀB, reached without forming H."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.scipy.linalg import cho_solve

from tdtutor.sources.lights import Frame, Sky
from tdtutor.sources.scene import Scene

MAX_ITERATIONS, WINDOW = 1000, 12


class System(NamedTuple):
    """The operator at one set of parameters, and a cheap stand-in for H⁻¹."""

    sky: Sky
    smooth_inverse: Array  # the inverse of H's block for the grid layer and the other lights
    row_sums: Array  # of the attached layers' block


class Solution(NamedTuple):
    """For columns c: ``source`` = H⁻¹Bᵀc, and ``residual`` = c − B source, which is S⁻¹c."""

    source: Any
    residual: Any
    iterations: Any


class Explicit(NamedTuple):
    """So few unit normals that Bᵀ can be written down, with the Cholesky factor of H."""

    matrix: Array
    factor: Array

    @classmethod
    def of(cls, matrix: Array) -> "Explicit":
        return cls(matrix, jnp.linalg.cholesky(jnp.eye(len(matrix)) + matrix @ matrix.T))

    def inverse(self) -> Array:
        """H⁻¹, the covariance of ξ."""
        return cho_solve((self.factor, True), jnp.eye(len(self.factor)))

    def solve(self, y: Array) -> Array:
        """H⁻¹Bᵀy, the mean of ξ."""
        return cho_solve((self.factor, True), self.matrix @ y)

    def curvature(self, jacobian: Array) -> Array:
        """JᵀS⁻¹J: how well changes J to the image are measured, when ξ may make up for them."""
        projected = self.matrix @ jacobian
        return jacobian.T @ jacobian - projected.T @ cho_solve((self.factor, True), projected)


def smooth_part(scene: Scene, sky: Sky) -> Explicit:
    """The start of ξ, which the data constrain most: the other lights and the grid layer."""
    layers, observe = sky.layers, scene.instrument.dot

    def one_row(along_y: Array) -> Array:
        fields = jnp.kron(along_y[:, None], layers.expand)
        return observe(layers.read.dot(layers.envelope * fields)).T

    grid = jax.lax.map(one_row, layers.expand.T).reshape(-1, len(scene.data))
    return Explicit.of(jnp.vstack([observe(sky.basis.T).T, grid]) if len(sky.basis) else grid)


@jax.jit
def system(scene: Scene, frame: Frame, parameters: Array, neighbours: Array) -> System:
    """Build the operator and prepare for `solve`."""
    sky = scene.sky(frame, parameters, neighbours)
    inverse = smooth_part(scene, sky).inverse()
    attached = jnp.ones((scene.parameter_count, 1)).at[: len(inverse)].set(0)
    sums = scene.backward(sky, scene.forward(sky, attached))[len(inverse) :]
    return System(sky, inverse, 1 + jnp.abs(sums))


@jax.jit
def solve(scene: Scene, system: System, columns: Array, guess: Array, tolerance: float) -> Solution:
    """Preconditioned conjugate gradients on all columns at once.

    It stops when the last `WINDOW` iterations have lowered |c − Bx|² + |x|² by less than
    ``tolerance``: that is the squared distance moved, in posterior standard deviations.
    """
    sky, smooth = system.sky, len(system.smooth_inverse)
    quick_scene, quick_sky = _single((scene, sky))

    def iterate(state: tuple) -> tuple:
        x, gradient, direction, last, gain, count = state
        scaled = jnp.vstack(
            [system.smooth_inverse @ gradient[:smooth], gradient[smooth:] / system.row_sums]
        )
        norm = (gradient * scaled).sum(0) + 1e-100
        direction = scaled + norm / last * direction
        image = quick_scene.forward(quick_sky, _single(direction))
        product = direction + quick_scene.backward(quick_sky, image)
        step = norm / ((direction * product).sum(0) + 1e-100)
        gain = gain.at[count % WINDOW].set(step * norm)
        return x + step * direction, gradient - step * product, direction, norm, gain, count + 1

    def unfinished(state: tuple) -> Array:
        *_, gain, count = state
        return (gain.sum(0).max() > tolerance) & (count < MAX_ITERATIONS)

    residual, ones = columns - scene.forward(sky, guess), jnp.ones(columns.shape[1])
    gradient = scene.backward(sky, residual) - guess
    start = guess, gradient, 0 * guess, ones, jnp.full((WINDOW, len(ones)), jnp.inf), jnp.array(0)
    x, gradient, *_, count = jax.lax.while_loop(unfinished, iterate, start)
    # The evidence's gradient weighs the residual by the bright, smooth image, and so magnifies any
    # error left in the smooth part. One exact step in that part alone removes it.
    x = x.at[:smooth].add(system.smooth_inverse @ gradient[:smooth])
    return Solution(x, columns - scene.forward(sky, x), count)


def _single(tree: Any) -> Any:
    """On a CPU, the same arrays in single precision, which doubles the speed of an iteration.

    Iterations only find a correction to the guess; the sums and residuals stay in double.
    """
    types = {"f": jnp.float32, "c": jnp.complex64} if jax.default_backend() == "cpu" else {}
    return jax.tree.map(lambda leaf: leaf.astype(types.get(leaf.dtype.kind, leaf.dtype)), tree)
