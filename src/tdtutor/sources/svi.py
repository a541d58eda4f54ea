"""Stochastic variational inference, after Karchev, Coogan & Weniger: Adam on the ELBO.

The guide q is Gaussian. It has a full covariance for the lens, a cross-covariance between the
lens and the grid layer, and otherwise independent source parameters. The amplitudes are point
estimates and the lengths are fixed. Its error bars on the lens tend to be too small.
"""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array
from numpy.typing import NDArray

from tdtutor.sources import conditional
from tdtutor.sources.layers import nearest
from tdtutor.sources.lights import Sky
from tdtutor.sources.scene import Scene, trace_frame

CHUNK = 50  # steps between reports, and between updates of the neighbour lists
PROBES = 3  # random images in each step
RATES = (3e-2, 1e-4)  # Adam's first and last in each stage
ADAM = optax.scale_by_adam(b2=0.98)  # a short memory, to forget the first steps' huge gradients
STRIDE = 4.0  # standard deviations of a mean, or e-folds of an amplitude, to one of Adam's units


class Guide(NamedTuple):
    """For unit normal z and ε, lens = mean + ``lens_factor`` z, ξ = mean + ``cross`` z + ``std`` ε.

    ``cross`` has rows for the grid layer, and any other lights, only.
    """

    parameters: Array
    lens_factor: Array
    mean: Array
    cross: Array
    std: Array

    def deviations(self, count: int, rng: np.random.Generator) -> NDArray:
        """Draws of ξ minus its mean, given the lens, as columns."""
        return np.asarray(self.std)[:, None] * rng.normal(size=(len(self.std), count))


class Snapshot(NamedTuple):
    """The state after ``step`` steps, and the ELBO's terms averaged over the last `CHUNK`."""

    step: int
    guide: Guide
    expected_log_likelihood: float
    divergence: float

    @property
    def elbo(self) -> float:
        """The expected log likelihood minus the Kullback–Leibler divergence from the prior."""
        return self.expected_log_likelihood - self.divergence


class Basis(NamedTuple):
    """The starting point, and coordinates about it in which Adam's equal steps suit everything.

    They come from the grid layer's conditional posterior. Without them, the lens creeps along
    the narrow valley in which it must move together with the source.
    """

    parameters: Array
    lens_scale: Array
    grid_mean: Array
    grid_scale: Array
    response: Array  # of the grid's mean to the whitened lens
    std: Array
    prior: tuple[Array, Array]  # the lens's mean and width
    free: float  # 1 if the lens and amplitudes are fitted, 0 if not


def fit(
    scene: Scene,
    *,
    steps: tuple[int, int] = (300, 1200),
    start: NDArray | None = None,
    fixed: bool = False,
    seed: int = 0,
    progress: Callable[[str], None] = lambda message: None,
) -> list[Snapshot]:
    """Optimise the grid layer alone and then all layers, for ``steps`` steps each.

    ``start`` holds all parameters; by default the scene's own, with the stationary prior of the
    original method. If ``fixed``, only the source is fitted. The result is the last snapshot.
    """
    space, lens = scene.space, scene.geometry
    parameters = space.moved(scene.start, {"stretch": 1, "taper": 0}) if start is None else start
    prior = space.mean[lens], space.width[lens]
    neighbours = nearest(trace_frame(scene, parameters).pixels)
    basis = _basis(scene, parameters, neighbours, prior, float(not fixed))
    size, total = len(lens), scene.parameter_count
    shapes = {"lens": size, "factor": (size, size), "cross": (scene.grid.stop, size)}
    shapes |= {"mean": total, "std": total, "amplitudes": len(scene.source.amplitude)}
    phi = jax.device_put({name: np.zeros(shape) for name, shape in shapes.items()})

    history: list[Snapshot] = []
    for stage, count in enumerate(steps):
        state, chunks = ADAM.init(phi), -(-count // CHUNK)
        cosine = (1 + np.cos(np.linspace(0, np.pi, chunks * CHUNK))) / 2
        for rates in (RATES[1] + (RATES[0] - RATES[1]) * cosine**2).reshape(chunks, CHUNK):
            key = jax.random.fold_in(jax.random.key(seed), len(history))
            phi, state, guide, terms = _chunk(
                scene, basis, neighbours, stage, phi, state, key, rates
            )
            guide = jax.device_get(guide)
            history.append(Snapshot((len(history) + 1) * CHUNK, guide, *terms.tolist()))
            neighbours = nearest(trace_frame(scene, guide.parameters).pixels)
            progress(f"stage {stage + 1}, step {history[-1].step}: ELBO {history[-1].elbo:.1f}")
    return history


def elbo_terms(scene: Scene, basis: Basis, neighbours: Array, guide: Guide, key: Array) -> Array:
    """An unbiased estimate of the expected log likelihood, and the exact divergence."""
    lens_key, probe_key = jax.random.split(key)
    z = jax.random.normal(lens_key, scene.geometry.shape)
    parameters = guide.parameters.at[scene.geometry].add(guide.lens_factor @ z)
    mean = guide.mean.at[: len(guide.cross)].add(guide.cross @ z)
    sky = scene.sky(scene.frame(parameters), parameters, neighbours)
    residual = scene.data - scene.forward(sky, mean[:, None])[:, 0]
    # The source's scatter adds Σ std_j² (BᵀB)_jj to χ². Random images sent backwards estimate each
    # term apart, where draws of the source would drown it in its neighbours' noise.
    probes = scene.backward(sky, jax.random.rademacher(probe_key, (len(residual), PROBES), float))
    chi2 = residual @ residual + guide.std**2 @ jnp.mean(probes**2, axis=1)
    constant = jnp.count_nonzero(scene.instrument.weight) * np.log(2 * np.pi)

    source = jnp.sum(guide.mean**2 + guide.std**2 - 1 - 2 * jnp.log(guide.std))
    source += jnp.sum(guide.cross**2)
    centre, width = basis.prior
    factor = guide.lens_factor / width[:, None]
    pull = (guide.parameters[scene.geometry] - centre) / width
    lens = jnp.sum(pull**2 - 1) + jnp.sum(factor**2)
    lens -= 2 * jnp.log(jnp.diag(factor) + 1e-300).sum()
    return jnp.array([-(chi2 + constant), source + basis.free * lens]) / 2


def _guide(scene: Scene, basis: Basis, phi: dict[str, Array], stage: int) -> Guide:
    """Turn Adam's coordinates into a guide. In stage 0 the attached layers are switched off."""
    grid, amplitudes = scene.grid.stop, scene.space.columns(lambda model: model.source.amplitude)
    lens, growth = (basis.free * STRIDE * phi[name] for name in ("lens", "amplitudes"))
    factor = basis.free * (jnp.tril(phi["factor"], -1) + jnp.diag(jnp.exp(jnp.diag(phi["factor"]))))
    parameters = basis.parameters.at[scene.geometry].add(basis.lens_scale @ lens)
    parameters = parameters.at[amplitudes].add(growth - 30 * (1 - stage) * jnp.array([0, 1, 1]))

    # This keeps θ = αξ, and so the image, when the grid's α changes.
    shrink = jnp.ones(grid).at[scene.grid].set(jnp.exp(-growth[0]))
    mean = basis.grid_mean + basis.response @ lens + STRIDE * basis.grid_scale @ phi["mean"][:grid]
    cross = basis.response @ factor + basis.free * basis.grid_scale @ phi["cross"]
    std = jnp.exp(phi["std"]).at[:grid].multiply(shrink * basis.std)
    mean = phi["mean"].at[:grid].set(shrink * mean)
    return Guide(parameters, basis.lens_scale @ factor, mean, shrink[:, None] * cross, std)


@jax.jit
def _chunk(
    scene: Scene,
    basis: Basis,
    neighbours: Array,
    stage: int,
    phi: dict[str, Array],
    state: optax.OptState,
    key: Array,
    rates: Array,
) -> tuple[dict[str, Array], optax.OptState, Guide, Array]:
    def loss(phi: dict[str, Array], key: Array) -> tuple[Array, Array]:
        terms = elbo_terms(scene, basis, neighbours, _guide(scene, basis, phi, stage), key)
        return terms[1] - terms[0], terms

    def step(carry: tuple, inputs: tuple[Array, Array]) -> tuple[tuple, Array]:
        (phi, state), (key, rate) = carry, inputs
        gradient, terms = jax.grad(loss, has_aux=True)(phi, key)
        direction, state = ADAM.update(gradient, state)
        return (jax.tree.map(lambda p, d: p - rate * d, phi, direction), state), terms

    (phi, state), terms = jax.lax.scan(step, (phi, state), (jax.random.split(key, CHUNK), rates))
    return phi, state, _guide(scene, basis, phi, stage), terms.mean(0)


@jax.jit
def _basis(scene: Scene, parameters: Array, neighbours: Array, prior: tuple, free: float) -> Basis:
    def sky(parameters: Array) -> Sky:
        return scene.sky(scene.frame(parameters), parameters, neighbours)

    smooth = conditional.smooth_part(scene, sky(parameters))
    mean = smooth.solve(scene.data)

    def image(lens: Array) -> Array:
        xi = jnp.pad(mean, (0, scene.parameter_count - len(mean)))
        return scene.forward(sky(parameters.at[scene.geometry].set(lens)), xi[:, None])[:, 0]

    jacobian = jax.jacfwd(image)(parameters[scene.geometry])
    curvature = smooth.curvature(jacobian) + jnp.diag(prior[1] ** -2)
    lens_scale = jnp.linalg.cholesky(jnp.linalg.inv(curvature))
    response, std = -smooth.solve(jacobian) @ lens_scale, (smooth.factor**2).sum(1) ** -0.5
    grid_scale = jnp.linalg.cholesky(smooth.inverse())
    return Basis(parameters, lens_scale, mean, grid_scale, response, std, prior, free)
