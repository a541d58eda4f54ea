"""The exact Gaussian process: cubic in the pixels, so for small images, teaching and tests."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.scipy.linalg import cho_solve, solve_triangular
from jax.typing import ArrayLike
from numpy.typing import NDArray

from tdtutor.inference.laplace import secant
from tdtutor.lensing.imaging import Footprints
from tdtutor.sources.layers import Kernel
from tdtutor.sources.lights import Rays
from tdtutor.sources.scene import Scene

MAX_RAYS = 8192


def kernel(pixels: Footprints, length: ArrayLike) -> Array:
    """exp(−r²/2ℓ²) averaged over pairs of footprints: 2πℓ² G(β_i − β_j; ℓ²I + C_i + C_j)."""
    if len(pixels.x) > MAX_RAYS:
        raise ValueError(f"the dense GP takes up to {MAX_RAYS} pixels, not {len(pixels.x)}")
    pairs = Footprints(pixels.x[:, None], pixels.y[:, None], *(c + c[:, None] for c in pixels[2:]))
    return 2 * np.pi * length**2 * pairs.density(pixels.x, pixels.y, length**2)


def signal_covariance(scene: Scene, parameters: Array) -> Array:
    """The prior covariance of the noiseless data, in units of the noise: what BBᵀ approximates."""
    model, frame = scene.space.unpack(parameters), scene.frame(parameters)
    layers, basis = model.source.kernel, model.basis(Rays(scene.instrument.position, frame, None))
    pixels, envelope = _under_envelope(frame.pixels, layers)
    total = sum(a**2 * kernel(pixels, length) for length, a in zip(*layers[:2], strict=True))
    total = total * jnp.outer(envelope, envelope) + (basis.T @ basis if len(basis) else 0)
    return scene.instrument.dot(scene.instrument.dot(total).T)


@jax.jit
def log_evidence(scene: Scene, parameters: Array) -> Array:
    """ln p(y | parameters), with the source integrated out."""
    factor = _factor(signal_covariance(scene, parameters))
    white = solve_triangular(factor, scene.data, lower=True)
    constant = jnp.count_nonzero(scene.instrument.weight) * np.log(2 * np.pi)
    return -(white @ white + constant) / 2 - jnp.log(jnp.diag(factor)).sum()


@jax.jit
def conditional(scene: Scene, parameters: Array) -> tuple[Array, Array]:
    """The posterior mean and standard deviation of the noiseless data, in units of the noise."""
    inverse = _inverse(signal_covariance(scene, parameters))
    return scene.data - inverse @ scene.data, jnp.sqrt(jnp.maximum(1 - jnp.diag(inverse), 0))


@jax.jit
def gradient(scene: Scene, parameters: Array) -> Array:
    """The gradient of `log_evidence`: ½ tr[(rrᵀ − S⁻¹) ∂S], with r = S⁻¹y."""
    signal, pull_back = jax.vjp(lambda p: signal_covariance(scene, p), parameters)
    inverse = _inverse(signal)
    residual = inverse @ scene.data
    return pull_back((jnp.outer(residual, residual) - inverse) / 2)[0]


def laplace(scene: Scene, parameters: NDArray, scale: NDArray) -> tuple[NDArray, NDArray]:
    """The mean and covariance of the lens, from the exact gradient around ``parameters``.

    The source's kernel stays fixed. ``scale`` is a rough covariance, and the curvature is taken
    across ±1σ of it: on finer scales, rays that meet by chance make the evidence bumpy.
    """

    def slope(geometry: NDArray) -> NDArray:
        moved = scene.shifted(parameters, geometry)
        total = np.asarray(gradient(scene, moved)) + scene.space.prior_gradient(moved)
        return total[scene.geometry]

    return secant(slope, parameters[scene.geometry], scale)


def _under_envelope(pixels: Footprints, layers: Kernel) -> tuple[Footprints, Array]:
    """Each footprint times the envelope, as a new footprint and its integral.

    The envelope draws a footprint towards the source's centre, by more than the lens's error bars
    if the pixels are coarse. Its logarithm is taken to second order, so the product is Gaussian.
    """

    def log_envelope(beta: Array) -> Array:
        return jnp.log(layers.envelope(*beta))

    def weigh(pixel: Footprints) -> tuple[Footprints, Array]:
        beta = jnp.array([pixel.x, pixel.y])
        C = jnp.array([[pixel.xx, pixel.xy], [pixel.xy, pixel.yy]])
        slope = jax.grad(log_envelope)(beta)
        squeeze = jnp.eye(2) - C @ jax.hessian(log_envelope)(beta)
        C = jnp.linalg.solve(squeeze, C)
        total = jnp.exp(log_envelope(beta) + slope @ C @ slope / 2) / jnp.linalg.det(squeeze) ** 0.5
        x, y = beta + C @ slope
        return Footprints(x, y, C[0, 0], C[0, 1], C[1, 1]), total

    return jax.vmap(weigh)(pixels)


def _factor(signal: Array) -> Array:
    return jnp.linalg.cholesky(signal + jnp.eye(len(signal)))


def _inverse(signal: Array) -> Array:
    return cho_solve((_factor(signal), True), jnp.eye(len(signal)))
