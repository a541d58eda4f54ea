"""The generic methods, on densities whose answers are known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import logsumexp

from tdtutor.inference import importance, refine
from tdtutor.inference.laplace import climb, secant


@given(seed=st.integers(0, 1000))
def test_laplace_recovers_a_gaussian(seed):
    rng = np.random.default_rng(seed)
    root, centre = rng.normal(size=(4, 4)) * [1, 3, 10, 30], rng.normal(size=4)
    precision, start = root.T @ root + np.eye(4), np.full(4, 2.0)
    peak = climb(
        stats.multivariate_normal(centre, np.linalg.inv(precision)).logpdf, start, start + 1
    )
    np.testing.assert_allclose(peak.x, centre, atol=1e-5)
    np.testing.assert_allclose(peak.precision, precision, rtol=1e-5, atol=1e-5)
    assert peak.log_mass == pytest.approx(0, abs=1e-5)
    mean, covariance = secant(lambda x: precision @ (centre - x), start, np.eye(4))
    np.testing.assert_allclose(mean, centre, atol=1e-9)
    np.testing.assert_allclose(covariance @ precision, np.eye(4), atol=1e-9)


@given(centre=st.floats(-40, -10), width=st.floats(0.01, 1), share=st.floats(0.1, 0.9))
def test_refinement_weighs_a_narrow_peak_beside_a_broad_one(centre, width, share):
    def log_density(x):
        narrow = np.log(share) + stats.laplace.logpdf(x, centre, width)
        return np.logaddexp(narrow, np.log(1 - share) + stats.norm.logpdf(x, 60, 2))

    grid = np.union1d(np.linspace(-100, 100, 201), centre)
    ends, log_areas = refine.quadrature(log_density, grid[:-1], grid[1:], 1e-2)
    assert np.exp(log_areas[ends[:, 0] < 20]).sum() == pytest.approx(share, rel=1e-2)
    scan = refine.scan(log_density, grid, 12.0)
    assert logsumexp(scan.cells()) == pytest.approx(0, abs=0.05)
    peaks, bounds = scan.histogram().basins(2.0)
    np.testing.assert_allclose(peaks, [centre, 60], atol=0.6)
    np.testing.assert_allclose(np.diff(scan.histogram().cdf(bounds)), [share, 1 - share], atol=0.02)


def test_importance_sampling_weighs_two_models_from_poor_proposals():
    def log_density(model, x):
        centre, log_mass = {"near": (1.0, np.log(3.0)), "far": (-2.0, 0.0)}[model]
        return stats.norm.logpdf(x, centre, 0.5).sum(axis=1) + log_mass

    mixture = [
        (name, importance.Student(np.zeros(3), 4 * np.eye(3)), 0) for name in ("near", "far")
    ]
    posterior = importance.sample(log_density, mixture, np.random.default_rng(0), enough=3000)
    assert posterior.log_evidence == pytest.approx(np.log(4), abs=0.06)
    assert posterior.weight[posterior.model == "near"].sum() == pytest.approx(0.75, abs=0.03)
    np.testing.assert_allclose(posterior.weight @ posterior.x, 0.25, atol=0.08)
    assert posterior.pareto_k < 0.5


@pytest.mark.parametrize("k", [-0.3, 0.2, 0.5, 0.9])
def test_pareto_k_is_the_shape_of_the_weights_tail(k):
    weight = stats.genpareto.rvs(k, size=200_000, random_state=0)
    weighted = importance.Weighted(None, None, None, weight / weight.sum(), 0.0)
    assert weighted.pareto_k == pytest.approx(k, abs=0.12)  # its standard error is under 0.05
