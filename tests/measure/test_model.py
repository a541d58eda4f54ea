"""The joint likelihood and its by-products, against dense algebra."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import block_diag
from scipy.special import expit
from scipy.stats import multivariate_normal
from tdtutor.measure.model import KERNELS, Image, Model, Parameters

from tdtutor.measure.delays.alone import Alone
from tdtutor.measure.delays.components import components
from tdtutor.measure.delays.placement import Group


def random_problem(seed, count, kernel):
    rng = np.random.default_rng(seed)
    images = []
    for size in rng.integers(5, 40, count):
        t = 2.45e6 + np.sort(rng.integers(0, 1500, size)).astype(float)
        y, regressor = rng.normal(0, [[0.1], [0.02]], (2, size))
        images.append(Image(t, y, rng.uniform(0.01, 0.05, size) ** 2, regressor))
    model = Model(images, kernel)
    x = model.prior_mean + 0.5 * rng.normal(size=2 + 5 * count) * np.minimum(model.prior_width, 2)
    Parameters.unpack(x).delay[:] = np.r_[
        0, rng.integers(-2000, 2000, count - 1) // (seed % 3 * 20 + 1)
    ]
    return model, x


def dense(model, x):
    """The corrected data, and the covariances of the quasar, each drift and the noise."""
    p, images = Parameters.unpack(x), model.images
    t = np.concatenate([image.t - delay for image, delay in zip(images, p.delay, strict=True)])
    u = np.abs(t[:, None] - t) / np.exp(p.log_length_scale)
    shape = (
        np.exp(-u) if model.kernel == "exponential" else (1 + 3**0.5 * u) * np.exp(-(3**0.5) * u)
    )
    y, drifts, noise = [], [], []
    for i, image in enumerate(images):
        age = (image.t - image.t[0] + 1000) / 365.25
        low, high = np.minimum.outer(age, age), np.maximum.outer(age, age)
        drifts.append(1 + np.exp(2 * p.log_microlensing[i]) * low**2 * (3 * high - low) / 2)
        share = expit(p.logit_floor[i])
        variance = (1 - share) * image.variance + share * np.median(image.variance)
        noise.append(np.exp(2 * p.log_error_scale[i]) * variance + 1e-8)
        y.append(image.y - p.coupling[i] * image.regressor)
    cov = np.exp(2 * p.log_amplitude) * shape + block_diag(*drifts) + np.diag(np.concatenate(noise))
    return np.concatenate(y), cov, drifts


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("count", [1, 2, 4])
@given(seed=st.integers(0, 10_000))
def test_likelihood_matches_dense_algebra(kernel, count, seed):
    model, x = random_problem(seed, count, kernel)
    y, cov, _ = dense(model, x)
    expected = multivariate_normal(cov=cov).logpdf(y)
    assert model.log_likelihood(x[None])[0] == pytest.approx(expected, rel=1e-8, abs=1e-7)


def test_a_batch_gives_each_row_its_own_value():
    model, x = random_problem(0, 2, "exponential")
    rows = np.tile(x, (3, 50, 1))
    rows[..., -1] = np.arange(150).reshape(3, 50)
    values = model.log_likelihood(rows)
    assert values.shape == (3, 50)
    assert values[2, 7] == pytest.approx(model.log_likelihood(rows[2, 7:8])[0], rel=1e-12)
    assert len(np.unique(values)) == 150


def test_curves_that_do_not_overlap_are_independent():
    model, x = random_problem(1, 2, "Matérn-3/2")
    x[-1] = 2e4
    first, second = (Model([image], model.kernel) for image in model.images)
    apart = first.log_likelihood(x[None, :7]) + second.log_likelihood(np.r_[x[:2], x[7:]][None])
    assert model.log_likelihood(x[None]) == pytest.approx(apart, abs=1e-6)


def test_residuals_and_microlensing_match_dense_algebra():
    model, x = random_problem(2, 2, "exponential")
    y, cov, drifts = dense(model, x)
    members = [Alone(name, *[None] * 6) for name in "AB"]
    parts = components(Group(members, model, x, 0.0))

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
