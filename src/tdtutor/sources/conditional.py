"""The source given the lens: a Gaussian of precision H = I + BᵀB, reached without forming H."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.scipy.linalg import cho_solve

from tdtutor.lensing.imaging import Footprints
from tdtutor.sources.layers import Transfer
from tdtutor.sources.scene import Scene

MAX_ITERATIONS, WINDOW = 1000, 12


class System(NamedTuple):
    """The operator at one set of parameters, and a cheap stand-in for H⁻¹."""

    layers: Transfer
    grid_inverse: Array  # the inverse of the grid layer's block of H
    row_sums: Array  # of the attached layers' block


class Solution(NamedTuple):
    """For columns c: ``source`` = H⁻¹Bᵀc, and ``residual`` = c − B source, which is S⁻¹c."""

    source: Array
    residual: Array
    iterations: Array


def grid_precision(scene: Scene, layers: Transfer) -> Array:
    """I + B₀ᵀB₀, the grid layer's block of H."""

    def one_row(along_y: Array) -> Array:
        fields = jnp.kron(along_y[:, None], layers.expand)
        return scene.observe(layers.read.dot(layers.envelope * fields)).T

    matrix = jax.lax.map(one_row, layers.expand.T).reshape(-1, len(scene.data))
    return jnp.eye(len(matrix)) + matrix @ matrix.T


@jax.jit
def system(scene: Scene, pixels: Footprints, parameters: Array, neighbours: Array) -> System:
    """Build the operator and prepare for `solve`."""
    layers = scene.layers(pixels, parameters, neighbours)
    factor = jnp.linalg.cholesky(grid_precision(scene, layers))
    grid, eye = len(factor), jnp.eye(len(factor))
    attached = jnp.ones((scene.parameter_count, 1)).at[:grid].set(0)
    sums = scene.backward(layers, scene.forward(layers, attached))[grid:]
    return System(layers, cho_solve((factor, True), eye), 1 + jnp.abs(sums))


@jax.jit
def solve(scene: Scene, system: System, columns: Array, guess: Array, tolerance: float) -> Solution:
    """Preconditioned conjugate gradients on all columns at once.

    It stops when the last `WINDOW` iterations have lowered |c − Bx|² + |x|² by less than
    ``tolerance``: that is the squared distance moved, in posterior standard deviations.
    """
    layers, grid = system.layers, len(system.grid_inverse)
    quick_scene, quick_layers = _single((scene, layers))

    def iterate(state: tuple) -> tuple:
        x, gradient, direction, last, gain, count = state
        scaled = jnp.vstack(
            [system.grid_inverse @ gradient[:grid], gradient[grid:] / system.row_sums]
        )
        norm = (gradient * scaled).sum(0) + 1e-100
        direction = scaled + norm / last * direction
        image = quick_scene.forward(quick_layers, _single(direction))
        product = direction + quick_scene.backward(quick_layers, image)
        step = norm / ((direction * product).sum(0) + 1e-100)
        gain = gain.at[count % WINDOW].set(step * norm)
        return x + step * direction, gradient - step * product, direction, norm, gain, count + 1

    def unfinished(state: tuple) -> Array:
        *_, gain, count = state
        return (gain.sum(0).max() > tolerance) & (count < MAX_ITERATIONS)

    residual, ones = columns - scene.forward(layers, guess), jnp.ones(columns.shape[1])
    gradient = scene.backward(layers, residual) - guess
    start = guess, gradient, 0 * guess, ones, jnp.full((WINDOW, len(ones)), jnp.inf), jnp.array(0)
    x, gradient, *_, count = jax.lax.while_loop(unfinished, iterate, start)
    # The evidence's gradient weighs the residual by the bright, smooth image, and so magnifies any
    # error left in the grid layer. One exact step in that layer alone removes it.
    x = x.at[:grid].add(system.grid_inverse @ gradient[:grid])
    return Solution(x, columns - scene.forward(layers, x), count)


def _single(tree: Any) -> Any:
    """On a CPU, the same arrays in single precision, which doubles the speed of an iteration.

    Iterations only find a correction to the guess; the sums and residuals stay in double.
    """
    types = {"f": jnp.float32, "c": jnp.complex64} if jax.default_backend() == "cpu" else {}
    return jax.tree.map(lambda leaf: leaf.astype(types.get(leaf.dtype.kind, leaf.dtype)), tree)
