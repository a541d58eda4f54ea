import subprocess
import sys

import celerite2
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_normal

from tdtutor import ToyModel
from tdtutor.delays import dense

T = np.linspace(0, 1000, 100)
MODEL = ToyModel(T)
Y = MODEL.simulate(jax.random.key(0), delay=10.0)


def covariance(t, delay, amplitude=1.0, length_scale=10.0, noise=0.01):
    u = np.concatenate([t - t.min(), t - t.min() - delay])
    return amplitude**2 * np.exp(-abs(u[:, None] - u) / length_scale) + noise**2 * np.eye(len(u))


@given(
    seed=st.integers(0, 2**31),
    n=st.sampled_from([1, 2, 7, 40]),
    origin=st.sampled_from([0.0, -300.0, 2_460_000.5]),
    delay=st.floats(-400, 400) | st.integers(-5, 5),
    amplitude=st.floats(0.05, 20),
    length_scale=st.floats(0.3, 500),
    relative_noise=st.floats(0.005, 3),
)
def test_matches_dense_algebra(seed, n, origin, delay, amplitude, length_scale, relative_noise):
    rng = np.random.default_rng(seed)
    t = origin + rng.choice(np.r_[np.arange(10), rng.uniform(0, 300, 30)], n)  # with repeats
    scales = {"amplitude": amplitude, "length_scale": length_scale}
    scales["noise"] = relative_noise * amplitude
    model = ToyModel(t, **scales)
    y = model.simulate(jax.random.key(seed), delay=3.0)
    exact = multivariate_normal(cov=covariance(t, delay, **scales)).logpdf(y.ravel())
    assert model.log_likelihood(delay, y) == pytest.approx(exact, rel=1e-9)


def test_matches_celerite2_on_a_long_curve():
    t = np.random.default_rng(0).uniform(0, 5000, 3000)
    model = ToyModel(t, amplitude=2.0, length_scale=80.0, noise=0.1)
    y = model.simulate(jax.random.key(1), delay=-40.0)
    u = np.r_[t, t + 41.0]
    gp = celerite2.GaussianProcess(celerite2.terms.RealTerm(a=4.0, c=1 / 80))
    gp.compute(np.sort(u), yerr=0.1)
    expected = gp.log_likelihood(np.ravel(y)[np.argsort(u)])
    assert model.log_likelihood(-41.0, y) == pytest.approx(expected, rel=1e-11)


@pytest.mark.parametrize("shape", [(), (0,), (3,), (2, 5), (5001,)])
def test_any_shape_of_delays_eagerly_and_under_jit(shape):
    delays = np.random.default_rng(0).uniform(-1000, 1000, shape)
    values = MODEL.log_likelihood(delays, Y)
    assert values.shape == shape
    np.testing.assert_allclose(jax.jit(ToyModel.log_likelihood)(MODEL, delays, Y), values, 1e-11)
    np.testing.assert_allclose(jax.jit(lambda: MODEL.log_likelihood(delays, Y))(), values, 1e-11)


def test_gradients_match_dense_algebra():
    def fast(p):
        model = ToyModel(T, amplitude=p[1], length_scale=p[2], noise=p[3])
        return model.log_likelihood(p[0], Y)

    def slow(p):
        model = ToyModel(T, amplitude=p[1], length_scale=p[2], noise=p[3])
        return dense.log_density(model.covariance(p[0]), Y.ravel())

    p = jnp.array([12.3, 1.1, 9.0, 0.05])
    np.testing.assert_allclose(jax.grad(fast)(p), jax.grad(slow)(p), rtol=1e-8)
    assert jax.grad(lambda m: m.log_likelihood(12.3, Y))(MODEL).noise != 0


def test_gradient_is_finite_where_epochs_coincide_and_far_away():
    slope = jax.vmap(jax.grad(lambda delay: MODEL.log_likelihood(delay, Y)))
    assert np.isfinite(slope(jnp.array([0.0, T[1], 1e6]))).all()


@pytest.mark.parametrize("unit", [1e-45, 1e45])
def test_any_unit_of_brightness(unit):
    value = ToyModel(T, amplitude=unit, noise=0.01 * unit).log_likelihood(10.0, unit * Y)
    assert float(value + 200 * np.log(unit)) == pytest.approx(float(MODEL.log_likelihood(10.0, Y)))


def test_vmap_over_models():
    scales = jnp.array([5.0, 20.0])
    models = jax.vmap(lambda scale: ToyModel(T, length_scale=scale))(scales)
    values = jax.vmap(lambda model: model.log_likelihood(10.0, Y))(models)
    expected = [ToyModel(T, length_scale=scale).log_likelihood(10.0, Y) for scale in scales]
    np.testing.assert_allclose(values, expected, rtol=1e-12)


def test_simulations_have_the_covariance_and_the_second_image_is_later():
    t = np.array([30.0, 0.0, 10.0, 10.0, 22.0])
    model = ToyModel(t, amplitude=2.0, noise=0.5)
    keys = jax.random.split(jax.random.key(0), 100_000)
    draws = jax.vmap(lambda key: model.simulate(key, delay=10.0).ravel())(keys)
    np.testing.assert_allclose(np.cov(draws.T), covariance(t, 10.0, 2.0, noise=0.5), atol=0.08)
    assert np.corrcoef(draws[:, 1], draws[:, 5 + 2])[0, 1] > 0.9  # y₂(10) repeats y₁(0)


def test_expected_log_likelihood_matches_monte_carlo():
    delays = np.array([10.0, 0.0, 100.0, 700.0])
    keys = jax.random.split(jax.random.key(0), 10_000)
    draws = jax.vmap(lambda key: MODEL.log_likelihood(delays, MODEL.simulate(key, 10.0)))(keys)
    moments = MODEL.expected_log_likelihood(delays, true_delay=10.0)
    assert np.all(abs(draws.mean(0) - moments.mean) < 4 * moments.std / 100)
    np.testing.assert_allclose(draws.std(0), moments.std, rtol=0.04)
    assert MODEL.expected_log_likelihood(10.0).std == pytest.approx(10.0)  # χ² with 200 degrees


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ToyModel([]), "t must have shape"),
        (lambda: ToyModel(np.zeros((2, 3))), "t must have shape"),
        (lambda: ToyModel([0, np.nan]), "t must be finite"),
        (lambda: ToyModel(np.ma.masked_equal([0, 1], 1)), "t must be finite"),
        (lambda: ToyModel(["a"]), "t must be an array of real numbers"),
        (lambda: ToyModel(np.array(["2020-01-01"], "M8[s]")), "t must be an array of real"),
        (lambda: ToyModel(T, noise=0), "noise must be positive"),
        (lambda: ToyModel(T, amplitude=-1), "amplitude must be positive"),
        (lambda: ToyModel(T, length_scale=[1, 2]), "length_scale must be a scalar"),
        (lambda: MODEL.log_likelihood(1.0, Y.T), r"y must have shape \(2, 100\)"),
        (lambda: MODEL.log_likelihood(1.0, Y.at[0, 0].set(np.nan)), "y must be finite"),
        (lambda: MODEL.log_likelihood([1, np.inf], Y), "delays must be finite"),
        (lambda: MODEL.simulate(jax.random.key(0), [1, 2]), "delay must be a scalar"),
        (lambda: MODEL.expected_log_likelihood(1, np.nan), "true_delay must be finite"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_bad_values_under_jit_give_minus_infinity():
    value = jax.jit(lambda delay, scale: ToyModel(T, length_scale=scale).log_likelihood(delay, Y))
    assert value(jnp.nan, 10.0) == value(1.0, -1.0) == value(1.0, jnp.nan) == -np.inf


@pytest.mark.parametrize("imports", ["tdtutor, jax", "jax, tdtutor"])
def test_float64_in_either_order_of_import(imports, monkeypatch):
    monkeypatch.delenv("JAX_ENABLE_X64", raising=False)
    code = f"import {imports}; print(jax.numpy.zeros(1).dtype)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "float64"


def test_julian_dates_that_have_been_float32_are_refused():
    t = 2_459_000 + np.sort(np.random.default_rng(0).uniform(0, 300, 40))
    for rounded in t.astype("f4"), t.astype("f4").astype(float).tolist():
        with pytest.raises(ValueError, match="float32"):
            ToyModel(rounded)
    for sound in t, t.round(1), np.floor(t) + 0.5, 2_459_000 + np.arange(40) / 4:
        np.testing.assert_array_equal(ToyModel(sound).t, sound)
