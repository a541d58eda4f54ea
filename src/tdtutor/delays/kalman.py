"""The exact Gaussian-process likelihood of shifted light curves, in linear time.

Shifting each curve back by its delay puts all of them on one time axis. Each curve is already
sorted, so the filter merges them as it goes, with one pointer per curve, and never sorts.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from tdtutor.delays.kernels import Kernel, Matrix, Scalar

BLOCK = 4
"""Points per loop iteration. They share one logarithm, the dearest operation of a step."""


class Curves(NamedTuple):
    """Light curves, one per row.

    Attributes:
        t: Epochs in days, shape ``(curves, epochs)``, ascending in each row. A shorter curve is
            padded with ``inf``.
        y: Measurements, of the same shape; finite in the padding too.
        variance: Noise variances, of the same shape or one scalar for all.
    """

    t: jax.Array
    y: jax.Array
    variance: jax.Array


class Process(NamedTuple):
    """One additive part of the signal.

    Attributes:
        kernel: Its covariance.
        weights: Its factor in each curve, or ``None`` if every curve holds it in full.
    """

    kernel: Kernel
    weights: Sequence[Scalar] | None = None


class Correction(NamedTuple):
    """Fitted changes to the data: one ``scale``, ``floor`` and ``coupling`` per curve.

    The filter reads y − coupling × regressor, with variance scale × variance + floor. Applying
    them point by point lets a batch of trial values share one copy of the data.
    """

    scale: Sequence[Scalar]
    floor: Sequence[Scalar]
    coupling: Sequence[Scalar]
    regressor: jax.Array


class State(NamedTuple):
    """Mean and covariance of the processes' stacked states, given the points so far."""

    mean: list[Scalar]
    cov: Matrix


def log_likelihood(
    processes: Sequence[Process],
    curves: Curves,
    delays: jax.Array,
    *,
    correction: Correction | None = None,
    skip_padding: bool = False,
) -> jax.Array:
    """Log density of the curves, for one delay per curve (days; positive means later).

    Curve ``c`` is the weighted sum of the processes at ``t - delays[c]``, plus white noise.
    Batch it with ``jax.vmap``. A value that is not finite is returned as −∞.

    With ``skip_padding`` the loop stops after the last real point, so one compiled program serves
    curves of any length at no extra cost, but ``jax.grad`` cannot pass through it.
    """
    count, epochs = curves.t.shape
    # A last, infinite epoch stops the pointer of a curve that has run out.
    t = jnp.pad(curves.t, ((0, 0), (0, 1)), constant_values=jnp.inf)
    y = jnp.pad(curves.y, ((0, 0), (0, 1)))
    variance = jnp.asarray(curves.variance)
    if variance.ndim:
        variance = jnp.pad(variance, ((0, 0), (0, 1)), constant_values=1.0)
    if correction is not None:
        regressor = jnp.pad(correction.regressor, ((0, 0), (0, 1)))

    def step(carry: tuple) -> tuple[tuple, Scalar, Scalar]:
        pointers, before, state = carry
        curve, index, now = jnp.int32(0), pointers[0], _read(t, pointers[0]) - delays[0]
        for c in range(1, count):
            head = _read(t, pointers[c]) - delays[c]
            earlier = head < now
            curve = jnp.where(earlier, c, curve)
            index = jnp.where(earlier, pointers[c], index)
            now = jnp.where(earlier, head, now)
        real = now < jnp.inf
        now = jnp.where(real, now, before)
        pointers = [p + (real & (curve == c)) for c, p in enumerate(pointers)]

        state = predict(processes, state, now - before)
        noise = _read(variance, index) if variance.ndim else variance
        value = _read(y, index)
        if correction is not None:
            noise = _pick(correction.scale, curve) * noise + _pick(correction.floor, curve)
            value -= _pick(correction.coupling, curve) * _read(regressor, index)
        state, residual, spread = update(state, _readout(processes, curve), value, noise)
        chi2 = jnp.where(real, residual**2 * (1 / spread), 0.0)
        return (pointers, now, state), chi2, jnp.where(real, spread, 1.0)

    # Unrolling shares one logarithm among several points, but pays only for the smallest state.
    start = initial(processes)
    unroll = BLOCK if len(start.mean) == 1 else 1

    def block(_: Scalar, carry: tuple) -> tuple:
        walk, total = carry
        product = 1.0
        for _step in range(unroll):
            walk, chi2, spread = step(walk)
            total, product = total + chi2, product * spread
        return walk, total + jnp.log(product)

    pointers = [jnp.int32(c * (epochs + 1)) for c in range(count)]
    walk = pointers, jnp.min(t[:, 0] - delays), start
    points = jnp.isfinite(curves.t).sum()
    steps = points if skip_padding else count * epochs
    _, total = jax.lax.fori_loop(0, -(-steps // unroll), block, (walk, 0.0))
    result = -0.5 * (total + points * jnp.log(2 * jnp.pi))
    return jnp.where(jnp.isfinite(result) & jnp.isfinite(delays).all(), result, -jnp.inf)


def initial(processes: Sequence[Process]) -> State:
    """The prior state, before any data."""
    cov = _block_diagonal([process.kernel.prior() for process in processes])
    return jax.tree.map(jnp.float64, State([0.0] * len(cov), cov))


def predict(processes: Sequence[Process], state: State, gap: Scalar) -> State:
    """Carry the state across a gap: m → F m and P → F P Fᵀ + Q."""
    moves = [process.kernel.transition(gap) for process in processes]
    F, Q = (_block_diagonal(blocks) for blocks in zip(*moves, strict=True))
    FP = [[_dot(row, column) for column in state.cov] for row in F]
    size = range(len(F))
    cov = [[_dot(FP[i], F[j]) + Q[i][j] for j in range(i + 1)] for i in size]
    return State([_dot(row, state.mean) for row in F], _symmetric(cov))


def update(
    state: State, readout: Sequence[Scalar], y: Scalar, variance: Scalar
) -> tuple[State, Scalar, Scalar]:
    """Condition on y = readout · state + noise; also return y's residual and its variance."""
    link = [_dot(readout, row) for row in state.cov]
    residual, spread = y - _dot(readout, state.mean), _dot(readout, link) + variance
    gain = [entry * (1 / spread) for entry in link]
    size = range(len(link))
    mean = [state.mean[i] + gain[i] * residual for i in size]
    cov = [[state.cov[i][j] - gain[i] * link[j] for j in range(i + 1)] for i in size]
    return State(mean, _symmetric(cov)), residual, spread


def covariance(kernel: Kernel, first: Any, second: Any) -> Any:
    """Any kernel's covariance between times that count from the filter's first epoch.

    Carry the prior to the earlier time, and then the state's covariance across the gap.
    """
    gap, prior = abs(first - second), kernel.prior()
    state = predict([Process(kernel)], State([0] * len(prior), prior), (first + second - gap) / 2)
    return _dot(kernel.transition(gap)[0][0], state.cov[0])


def _readout(processes: Sequence[Process], curve: jax.Array) -> list[Scalar]:
    """The row that turns the stacked state into the signal of one curve."""
    row: list[Scalar] = []
    for kernel, weights in processes:
        weight = 1 if weights is None else _pick(weights, curve)
        row += [weight] + [0] * (len(kernel.prior()) - 1)
    return row


def _pick(values: Sequence[Scalar], curve: jax.Array) -> Scalar:
    """``values[curve]`` as plain arithmetic, which vectorises where indexing would not."""
    return _dot(values, [curve == c for c in range(len(values))])


def _read(table: jax.Array, index: jax.Array) -> jax.Array:
    return table.ravel().at[index].get(mode="promise_in_bounds", wrap_negative_indices=False)


def _dot(left: Sequence[Scalar], right: Sequence[Scalar]) -> Scalar:
    """A dot product that leaves out the literal zeros of ``left`` and ``right``."""
    pairs = zip(left, right, strict=True)
    terms = [a * b for a, b in pairs if not any(type(x) is int and x == 0 for x in (a, b))]
    return sum(terms[1:], terms[0]) if terms else 0


def _symmetric(lower: Matrix) -> Matrix:
    size = range(len(lower))
    return [[lower[max(i, j)][min(i, j)] for j in size] for i in size]


def _block_diagonal(blocks: Sequence[Matrix]) -> Matrix:
    size = sum(len(block) for block in blocks)
    rows: Matrix = []
    for block in blocks:
        left = len(rows)
        rows += [[0] * left + row + [0] * (size - left - len(block)) for row in block]
    return rows
