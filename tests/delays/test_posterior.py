import runpy
from pathlib import Path

import jax
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import softmax
from scipy.stats import kstest

from tdtutor import ToyModel

STUDY = runpy.run_path(str(Path(__file__).parents[2] / "validation" / "exact_posterior.py"))
MODEL = ToyModel(np.linspace(0, 1000, 100))
Y = MODEL.simulate(jax.random.key(0), delay=10.0)


def test_a_small_version_of_the_validation_study():
    result = STUDY["study"](seed=7, count=30, sizes=[30], points=2**17)
    assert result["worst_evidence_error"] < 0.01 and result["worst_mass_error"] < 0.01
    assert result["ranks_uniform_p"] > 0.001


@settings(max_examples=12)
@given(
    seed=st.integers(0, 1000),
    length_scale=st.sampled_from([1.0, 10.0, 300.0]),
    noise=st.sampled_from([0.01, 0.1, 2.0]),
    offset=st.sampled_from([0.0, 0.5, 3.0]),
)
def test_data_that_the_model_does_not_describe(seed, length_scale, noise, offset):
    rng = np.random.default_rng(seed)
    t = rng.permutation(2_460_000 + np.round(STUDY["seasonal_epochs"](rng, 30), 1))
    y = ToyModel(t, length_scale=50.0).simulate(jax.random.key(seed)) + np.array([[0], [offset]])
    _, errors = STUDY["compare"](ToyModel(t, length_scale=length_scale, noise=noise), y, 2**18)
    assert errors["evidence_error"] < 0.01 and errors["mass_error"] < 0.01


def test_moments_modes_and_samples_of_a_twin_peak():
    posterior, grid = MODEL.posterior(Y), np.linspace(9, 11, 100_001)
    weights = softmax(np.asarray(MODEL.log_likelihood(grid, Y)))
    mean = weights @ grid
    assert posterior.mean == pytest.approx(mean, abs=1e-3)
    assert posterior.std == pytest.approx(np.sqrt(weights @ (grid - mean) ** 2), rel=0.01)
    early, late = sorted(posterior.modes)
    assert early.delay < 1000 / 99 < late.delay
    assert early.mass == pytest.approx(weights[grid < 1000 / 99].sum(), abs=0.005)
    samples = posterior.sample(jax.random.key(1), 5000)
    assert kstest(samples, lambda x: np.interp(x, grid, np.cumsum(weights))).pvalue > 0.001
    assert np.diff(posterior.cdf(posterior.interval(0.9))) == pytest.approx(0.9)


def test_uninformative_data_return_the_prior():
    model = ToyModel(MODEL.t, noise=1e3)
    posterior = model.posterior(Y)
    assert posterior.std == pytest.approx(2000 / 12**0.5, rel=1e-3)
    assert posterior.log_evidence == pytest.approx(float(model.log_likelihood(0.0, Y)), abs=1e-3)


@pytest.mark.parametrize(
    ("model", "y", "message"),
    [
        (ToyModel(np.zeros(100)), Y, "two different epochs"),
        (ToyModel(MODEL.t, length_scale=1e-6), Y, "length_scale or noise is too small"),
        (MODEL, 1e200 * Y, "not finite"),
    ],
)
def test_impossible_problems_are_refused(model, y, message):
    with pytest.raises(ValueError, match=message):
        model.posterior(y)
