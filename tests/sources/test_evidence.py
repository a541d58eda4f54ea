"""The default method against the exact GP, and against the truth."""

import jax
import numpy as np
import pytest

from tdtutor.lensing.imaging import render
from tdtutor.lensing.mocks import random_galaxy, simulate
from tdtutor.sources import dense, evidence, posterior
from tdtutor.sources.scene import AMPLITUDES, Scene


def with_image(scene, image):
    """The same pixels, and so the same compiled code, with other data."""
    return scene._replace(data=jax.device_put(scene.from_image(image)))


def test_the_image_agrees_with_the_dense_gp(result):
    scene, fit, fitted = result.scene, result.fit, np.asarray(result.scene.weight) > 0
    mean, std = (np.asarray(part)[fitted] for part in dense.conditional(scene, fit.parameters))
    error = (np.asarray(scene.data) - fit.residual)[fitted] - mean
    assert np.sqrt(np.mean((error / std) ** 2)) < 0.25

    draws = posterior.deviations(scene, fit, 104, np.random.default_rng(0))
    images = np.asarray(jax.jit(Scene.forward)(scene, fit.system.layers, draws))[fitted]
    assert np.median(np.sqrt(np.mean(images**2, axis=1)) / std) == pytest.approx(1, abs=0.05)


def test_the_lens_agrees_with_the_dense_gp(result):
    fit = result.fit
    mean, covariance = dense.laplace(result.scene, fit.parameters, fit.covariance[:8, :8])
    std = np.sqrt(np.diag(covariance))
    np.testing.assert_allclose(result.lens_std, std, rtol=0.15)
    assert np.sqrt(np.mean(((mean - result.lens) / std) ** 2)) < 1


def test_pulls_are_near_one_over_fresh_noise(mock, result):
    pulls = []
    for seed in range(1, 6):
        image = np.random.default_rng(seed).normal(mock.noiseless)
        fit = evidence.fit(with_image(result.scene, image), seed=seed)
        assert fit.converged
        pulls.append((fit.parameters[:8] - mock.lens) / np.sqrt(np.diag(fit.covariance))[:8])
    assert 0.5 < np.sqrt(np.mean(np.square(pulls))) < 1.3


@pytest.mark.parametrize(("ratio", "widening"), [(0.5, 1), (2, 1), (5, 2), (100, 3)])
def test_error_bars_widen_only_if_simulations_scatter_far_beyond_the_curvature(ratio, widening):
    rng = np.random.default_rng(0)
    root = rng.normal(size=(13, 13))
    inverse, gradients = np.linalg.inv(root @ root.T), root @ rng.normal(size=(13, 20_000))
    more = evidence._Simulations(None, gradients, ratio**0.5 * gradients, None)
    covariance = evidence._covariance(inverse, more, 1.0)
    np.testing.assert_allclose(np.diag(covariance), widening**2 * np.diag(inverse), rtol=0.03)


def test_error_bars_include_the_noise_of_the_simulations_mean():
    rng = np.random.default_rng(0)
    root, draws = rng.normal(size=(13, 13)), rng.normal(size=(13, 51))
    inverse = np.linalg.inv(root @ root.T)
    gradients = root @ np.linalg.solve(np.linalg.cholesky(np.cov(draws)), draws)
    more = evidence._Simulations(None, gradients, gradients, None)
    np.testing.assert_allclose(evidence._covariance(inverse, more, 1.0), inverse * 52 / 51)


def test_fine_layers_die_for_a_smooth_source_only(result):
    smooth = simulate(48, galaxy=random_galaxy(clumpy=False), psf_fwhm=0.15)
    fit = evidence.fit(with_image(result.scene, smooth.image))
    assert np.exp(fit.parameters[AMPLITUDES])[2] < 0.2
    assert np.exp(result.fit.parameters[AMPLITUDES])[1:].max() > 1


def test_the_source_map_covers_the_true_galaxy(mock, result):
    truth, std = mock.galaxy(result.source.position), result.source_std.brightness
    assert np.corrcoef(np.ravel(truth), result.source.brightness.ravel())[0, 1] > 0.95
    assert np.mean(np.abs(result.source.brightness - truth) < 2 * std) > 0.85


def test_draws_scatter_like_the_posterior_and_still_fit_the_data(mock, result):
    pairs = result.draw(26)
    scatter = np.std([lens for lens, _ in pairs], axis=0) / result.lens_std
    np.testing.assert_allclose(scatter, 1, atol=0.45)
    for lens, source in pairs[:5]:
        image = render(lens, source, (48, 48), mock.pixel_scale, psf=mock.psf, supersample=6)
        assert np.mean((image - mock.image)[result.fitted] ** 2) < 1.3
