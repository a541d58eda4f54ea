"""The joint likelihood and its by-products, against dense algebra."""

import threading
from collections import defaultdict
from typing import Any, NamedTuple

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import block_diag
from scipy.stats import multivariate_normal

from tdtutor import delays
from tdtutor.delays import kalman
from tdtutor.delays.kernels import Exponential, IntegratedWalk, Matern32
from tdtutor.delays.model import Image
from tdtutor.delays.signals import PerImage, apart
from tdtutor.inference.priors import log_normal
from tdtutor.measure.delays.components import components
from tdtutor.measure.delays.model import KERNELS, likelihoods
from tdtutor.measure.delays.placement import Group


class RedNoise(NamedTuple):
    amplitude: Any = PerImage(log_normal(0.05, 1.0))
    length_scale: Any = log_normal(30.0, 1.0)

    def processes(self, starts):
        return apart([Exponential(a, self.length_scale) for a in self.amplitude])


def random_problem(seed, count, kernel, signals=()):
    rng = np.random.default_rng(seed)
    images = []
    for name, size in zip("DABC", rng.integers(5, 40, count), strict=False):
        t = 2.45e6 + np.sort(rng.integers(0, 1500, size)).astype(float)
        y, regressor = rng.normal(0, [[0.1], [0.02]], (2, size))
        images.append(Image(name, t, y, rng.uniform(0.01, 0.05, size) ** 2, regressor))
    model = likelihoods(images, signals, 2000.0)[kernel]
    x = model.space.mean + 0.5 * rng.normal(0, np.minimum(model.space.std, 2))
    delays = rng.integers(-2000, 2000, count) // (seed % 3 * 20 + 1)
    later = list(zip(images, delays, strict=True))[1:]
    return model, model.space.moved(x, {f"delay_{image.name}": delay for image, delay in later})


def dense(model, x, kernel):
    """The corrected data, their covariance, and that of each drift."""
    p = defaultdict(float, model.space.values(x))
    t = np.concatenate([image.t - p[f"delay_{image.name}"] for image in model.images])
    u = np.abs(t[:, None] - t) / p["length_scale"]
    shape = np.exp(-u) if kernel == "exponential" else (1 + 3**0.5 * u) * np.exp(-(3**0.5) * u)
    y, drifts, noise = [], [], []
    for name, t, values, variance, regressor in model.images:
        age = (t - t[0] + 1000) / 365.25
        low, high = np.minimum.outer(age, age), np.maximum.outer(age, age)
        drifts.append(1 + p[f"microlensing_{name}"] ** 2 * low**2 * (3 * high - low) / 2)
        lag = np.abs(t[:, None] - t) / p.get("red_length_scale", 1)
        drifts[-1] += p[f"red_amplitude_{name}"] ** 2 * np.exp(-lag)
        share = p[f"error_floor_{name}"]
        variance = (1 - share) * variance + share * np.median(variance)
        noise.append(p[f"error_scale_{name}"] ** 2 * variance + 1e-8)
        y.append(values - p[f"coupling_{name}"] * regressor)
    cov = p["amplitude"] ** 2 * shape + block_diag(*drifts) + np.diag(np.concatenate(noise))
    return np.concatenate(y), cov, drifts


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize(
    ("count", "signals"), [(1, ()), (2, ()), (4, ()), (2, {"red": RedNoise()})]
)
@given(seed=st.integers(0, 10_000))
def test_likelihood_matches_dense_algebra(kernel, count, signals, seed):
    model, x = random_problem(seed, count, kernel, signals)
    y, cov, _ = dense(model, x, kernel)
    assert model(x) == pytest.approx(multivariate_normal(cov=cov).logpdf(y), rel=1e-8, abs=1e-7)


@pytest.mark.parametrize(
    "kernel", [Exponential(2, 30), Matern32(2, 30), IntegratedWalk(1e-3, 9, 2)]
)
def test_the_covariance_from_transitions_is_each_kernels_formula(kernel):
    s, t = np.random.default_rng(0).uniform(0, 100, (2, 50))
    expected = kernel(s, t) if isinstance(kernel, IntegratedWalk) else kernel(s - t)
    np.testing.assert_allclose(kalman.covariance(kernel, s, t), expected, rtol=1e-10)


def test_a_batch_gives_each_row_its_own_value():
    model, x = random_problem(0, 2, "exponential")
    rows = np.tile(x, (3, 50, 1))
    rows[..., model.space.index("delay_A")] = np.arange(150).reshape(3, 50)
    values = model(rows)
    assert values.shape == (3, 50)
    assert values[2, 7] == pytest.approx(model(rows[2, 7]), rel=1e-12)
    assert len(np.unique(values)) == 150


def test_curves_that_do_not_overlap_are_independent():
    model, x = random_problem(1, 2, "Matérn-3/2")
    x = model.space.moved(x, {"delay_A": 2e4})
    each = [likelihoods([image])["Matérn-3/2"] for image in model.images]
    separately = sum(one(one.space.pack(model.space.values(x))) for one in each)
    assert model(x) == pytest.approx(separately, abs=1e-6)


def test_it_uses_every_core_beside_a_gpu_and_runs_where_jax_has_no_cpu(monkeypatch):
    model, x = random_problem(0, 2, "exponential")
    threads, batch, cpus = set(), delays.model._batch, jax.devices()

    def spy(*args):
        threads.add(threading.current_thread())
        return batch(*args)

    def devices(backend=None):
        if backend:
            raise RuntimeError(f"Unknown backend {backend}")
        return cpus

    monkeypatch.setattr(jax, "default_backend", lambda: "gpu")
    monkeypatch.setattr(delays.model, "_batch", spy)
    expected = model(np.tile(x, (200, 1)))[0]
    assert threading.main_thread() not in threads
    monkeypatch.setattr(jax, "devices", devices)
    assert random_problem(0, 2, "exponential")[0](x) == expected


def test_residuals_and_microlensing_match_dense_algebra():
    model, x = random_problem(2, 2, "exponential")
    y, cov, drifts = dense(model, x, "exponential")
    parts = dict(zip("AB", components(Group([], "", model, x, 0.0)).values(), strict=True))

    left_out = []
    for i in range(len(y)):
        rest = np.arange(len(y)) != i
        gain = np.linalg.solve(cov[np.ix_(rest, rest)], cov[rest, i])
        left_out.append((y[i] - gain @ y[rest]) / np.sqrt(cov[i, i] - gain @ cov[rest, i]))
    np.testing.assert_allclose(np.r_[parts["A"].residual, parts["B"].residual], left_out, atol=1e-6)

    first, second = np.split(np.linalg.solve(cov, y), [len(drifts[0])])
    reference = np.interp(parts["B"].t, parts["A"].t, drifts[0] @ first, left=np.nan, right=np.nan)
    inside = np.isfinite(reference)
    assert inside.sum() > 3
    expected = (drifts[1] @ second - reference)[inside]
    np.testing.assert_allclose(parts["B"].microlensing[inside], expected, atol=1e-3)
