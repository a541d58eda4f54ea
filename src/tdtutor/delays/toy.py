"""The toy model of Kroupa & Handley (2026): one damped random walk, seen twice."""

from typing import Any, Self

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike

from tdtutor import checks
from tdtutor.batching import batched, on_cpu
from tdtutor.delays import dense, kalman, quadrature
from tdtutor.delays.kernels import Exponential
from tdtutor.delays.posterior import Posterior
from tdtutor.epochs import refuse_float32


@jax.tree_util.register_pytree_node_class
class ToyModel:
    """Two light curves, y₁(t) = f(t) + noise and y₂(t) = f(t − Δt) + noise.

    f is a zero-mean Gaussian process with covariance A² exp(−|τ| / ℓ), so a positive delay Δt
    means that the second image is later. The model is a pytree, and its likelihood works under
    ``jit``, ``vmap`` and ``grad``.

    Args:
        t: Epochs of both curves in days, shape ``(n,)``. They may be irregular, unsorted,
            repeated, or full Julian dates that have never been float32.
        amplitude: A, the standard deviation of f.
        length_scale: ℓ, in days.
        noise: σ, the standard deviation of each measurement's error.

    Raises:
        ValueError: For a wrong shape, a NaN or a scale that is not positive. Under ``jit`` only
            shapes can be checked, and such values give a log-likelihood of −∞.
    """

    def __init__(
        self,
        t: ArrayLike,
        *,
        amplitude: ArrayLike = 1.0,
        length_scale: ArrayLike = 10.0,
        noise: ArrayLike = 0.01,
    ) -> None:
        self.t = checks.finite("t", t)
        if self.t.ndim != 1 or self.t.size == 0:
            raise ValueError(f"t must have shape (n,) with n ≥ 1, but has shape {self.t.shape}")
        if not checks.traced(t):
            refuse_float32("t", t)
        self.amplitude = checks.positive("amplitude", amplitude)
        self.length_scale = checks.positive("length_scale", length_scale)
        self.noise = checks.positive("noise", noise)

    @property
    def kernel(self) -> Exponential:
        """The covariance function of f."""
        return Exponential(self.amplitude, self.length_scale)

    @property
    def t_range(self) -> Any:
        """Length of the observing window in days. The prior on the delay is ±t_range."""
        return self.t.max() - self.t.min()

    def covariance(self, delay: ArrayLike) -> jax.Array:
        """Covariance of the two curves laid end to end, shape ``(2n, 2n)``."""
        u = self._source_times(checks.scalar("delay", delay))
        return self.kernel(u[:, None] - u) + self.noise**2 * jnp.eye(len(u))

    def simulate(self, key: jax.Array, delay: ArrayLike = 10.0) -> jax.Array:
        """Draw both curves, shape ``(2, n)``, in the order of ``t``."""
        return _simulate(self, key, checks.scalar("delay", delay))

    def log_likelihood(self, delays: ArrayLike, y: ArrayLike) -> jax.Array:
        """log p(y | Δt) for a scalar or an array of delays: exact, and linear in n."""
        return _scan(checks.finite("delays", delays), self, self.curves(y))

    def expected_log_likelihood(
        self, delays: ArrayLike, true_delay: ArrayLike = 10.0
    ) -> dense.Moments:
        """``.mean`` and ``.std`` of the log-likelihood over data sets drawn at ``true_delay``.

        Both are exact. They take dense algebra, so each delay costs O(n³).
        """
        delays = checks.finite("delays", delays)
        return _moments(self, delays, checks.scalar("true_delay", true_delay))

    def posterior(self, y: ArrayLike) -> Posterior:
        """The posterior of the delay under a uniform prior on ±t_range, by adaptive quadrature.

        It chooses its own resolution. It runs outside ``jit``, since that depends on the data.
        """
        curves = jax.device_get(self.curves(y))
        blur = np.random.default_rng(0).normal(size=curves.y.shape)

        def log_likelihood(delays: np.ndarray, extra_noise: float) -> np.ndarray:
            noisier = curves._replace(
                y=curves.y + extra_noise * blur, variance=curves.variance + extra_noise**2
            )
            return np.asarray(_scan(delays, self, noisier))

        scales = (float(scale) for scale in (self.amplitude, self.length_scale, self.noise))
        return quadrature.integrate(log_likelihood, curves.t[0], *scales)

    def curves(self, y: ArrayLike) -> kalman.Curves:
        """The data ``y``, checked and sorted by time for the filter."""
        data = checks.finite("y", y)
        if data.shape != (2, self.t.size):
            raise ValueError(
                f"y must have shape (2, {self.t.size}), one row per image, but has {data.shape}"
            )
        return _sort(self, data)

    def _source_times(self, delay: jax.Array) -> jax.Array:
        t = self.t - self.t.min()  # a Julian date would swallow the delay's last digits
        return jnp.concatenate([t, t - delay])

    def tree_flatten(self) -> tuple[tuple, None]:
        return (self.t, self.amplitude, self.length_scale, self.noise), None

    @classmethod
    def tree_unflatten(cls, _: None, leaves: tuple) -> Self:
        model = object.__new__(cls)  # JAX passes placeholders here, so skip the checks
        model.t, model.amplitude, model.length_scale, model.noise = leaves
        return model

    def __repr__(self) -> str:
        return (
            f"ToyModel({jnp.size(self.t)} epochs, amplitude={self.amplitude}, "
            f"length_scale={self.length_scale}, noise={self.noise})"
        )


@jax.jit
def _sort(model: ToyModel, y: jax.Array) -> kalman.Curves:
    order = jnp.argsort(model.t)
    t = model.t[order] - model.t.min()
    return kalman.Curves(jnp.stack([t, t]), y[:, order], model.noise**2)


@jax.jit
def filtered(delay: jax.Array, model: ToyModel, curves: kalman.Curves) -> jax.Array:
    """The log-likelihood of one delay, for ``model.curves(y)``: what a sampler's loop calls."""
    # In units of A, the filter's products of variances cannot overflow, whatever the unit of y.
    A, quasar = model.amplitude, kalman.Process(Exponential(1.0, model.length_scale))
    scaled = kalman.Curves(curves.t, curves.y / A, curves.variance / A**2)
    value = kalman.log_likelihood([quasar], scaled, jnp.array([0, delay]))
    value -= curves.y.size * jnp.log(A)
    allowed = (model.amplitude > 0) & (model.length_scale > 0) & (model.noise > 0)
    return jnp.where(allowed, value, -jnp.inf)


_scan = batched(filtered)


@jax.jit
def _simulate(model: ToyModel, key: jax.Array, delay: jax.Array) -> jax.Array:
    u = model._source_times(delay)
    order = jnp.argsort(u)
    kicks, errors = jax.random.normal(key, (2, len(u)))
    [[decay]], [[variance]] = model.kernel.transition(jnp.diff(u[order]))

    def step(f: jax.Array, move: tuple) -> tuple[jax.Array, jax.Array]:
        return (move[0] * f + move[1],) * 2

    first = model.amplitude * kicks[0]
    _, rest = jax.lax.scan(step, first, (decay, jnp.sqrt(variance) * kicks[1:]))
    f = jnp.empty_like(u).at[order].set(jnp.append(first, rest))
    return (f + model.noise * errors).reshape(2, -1)


@jax.jit
def _moments(model: ToyModel, delays: jax.Array, true_delay: jax.Array) -> dense.Moments:
    true_root = jnp.linalg.cholesky(model.covariance(true_delay))
    moments = jax.lax.map(
        lambda delay: dense.log_density_moments(model.covariance(delay), true_root),
        delays.ravel(),
        batch_size=None if on_cpu() else max(1, 2**26 // true_root.size),
    )
    return dense.Moments(*(moment.reshape(delays.shape) for moment in moments))
