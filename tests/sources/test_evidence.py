"""The default method against the exact GP, and against the truth."""

import jax
import numpy as np
import pytest

from tdtutor.lensing.imaging import render
from tdtutor.lensing.mocks import random_galaxy, simulate
from tdtutor.measure.lens import ascent
from tdtutor.sources import dense, posterior
from tdtutor.sources.scene import Scene


def with_image(scene, image):
    """The same pixels, and so the same compiled code, with other data."""
    return scene._replace(data=jax.device_put(scene.instrument.from_image(image)))


def test_the_image_agrees_with_the_dense_gp(result):
    scene, fit, fitted = result.scene, result.fit, result.scene.instrument.fitted
    mean, std = (np.asarray(part)[fitted] for part in dense.conditional(scene, fit.parameters))
    error = (np.asarray(scene.data) - fit.residual)[fitted] - mean
    assert np.sqrt(np.mean((error / std) ** 2)) < 0.25

    draws = posterior.deviations(scene, fit, 104, np.random.default_rng(0))
    images = np.asarray(jax.jit(Scene.forward)(scene, fit.system.sky, draws))[fitted]
    assert np.median(np.sqrt(np.mean(images**2, axis=1)) / std) == pytest.approx(1, abs=0.05)


@pytest.fixture(scope="module")
def exact(result):
    return dense.laplace(result.scene, result.fit.parameters, result.fit.covariance[:8, :8])


def test_the_lens_agrees_with_the_dense_gp(result, exact):
    mean, covariance = exact
    std = np.sqrt(np.diag(covariance))
    np.testing.assert_allclose(result.lens_std, std, rtol=0.15)
    assert np.sqrt(np.mean(((mean - result.lens) / std) ** 2)) < 1


def test_pulls_are_near_one_over_fresh_noise(mock, result):
    pulls = []
    for seed in range(1, 6):
        image = np.random.default_rng(seed).normal(mock.noiseless)
        fit = ascent.fit(with_image(result.scene, image), seed=seed)
        assert fit.converged
        pulls.append((fit.parameters[:8] - mock.lens) / np.sqrt(np.diag(fit.covariance))[:8])
    assert 0.5 < np.sqrt(np.mean(np.square(pulls))) < 1.3


def test_a_bright_cusp_needs_its_widened_error_bars(mock, result, monkeypatch):
    galaxy = random_galaxy(clumpy=False)._replace(sersic_index=4.0)
    scene = with_image(result.scene, simulate(48, galaxy=galaxy, peak=150.0, psf_fwhm=0.15).image)

    def worst_pull():
        fit = ascent.fit(scene)
        assert fit.converged
        return np.max(abs(fit.parameters[:8] - mock.lens) / np.diag(fit.covariance)[:8] ** 0.5)

    assert worst_pull() < 3.5
    monkeypatch.setattr("tdtutor.measure.lens.criteria.MAX_WIDENING", 1.0)
    assert worst_pull() > 5


def test_error_bars_grow_with_noise_that_was_understated(mock, result):
    """The truth is then as far away as the real noise says, and not the stated one."""
    image = mock.noiseless + 1.2 * (mock.image - mock.noiseless)
    scene = with_image(result.scene, image)
    weight = scene.instrument._replace(weight=scene.instrument.weight / 1.2)
    honest = ascent.fit(scene._replace(data=scene.data / 1.2, instrument=weight))
    ratio = np.diag(ascent.fit(scene).covariance / honest.covariance)[:8] ** 0.5
    assert np.median(ratio) == pytest.approx(1, abs=0.1)


def test_the_seed_moves_the_lens_by_less_than_its_error_bar(result):
    fits = [ascent.fit(result.scene, seed=seed).parameters[:8] for seed in (1, 2)]
    assert np.sqrt(np.mean((np.std([result.lens, *fits], 0, ddof=1) / result.lens_std) ** 2)) < 0.4


def test_fine_layers_die_for_a_smooth_source_only(result):
    smooth = simulate(48, galaxy=random_galaxy(clumpy=False), psf_fwhm=0.15)
    fit = ascent.fit(with_image(result.scene, smooth.image))
    unpack = result.scene.space.unpack
    assert unpack(fit.parameters).source.amplitude[2] < 0.2
    assert max(unpack(result.fit.parameters).source.amplitude[1:]) > 1


def test_the_source_map_covers_the_true_galaxy(mock, result):
    truth, std = mock.galaxy(result.source.position), result.source_std.brightness
    assert np.corrcoef(np.ravel(truth), result.source.brightness.ravel())[0, 1] > 0.95
    assert np.mean(np.abs(result.source.brightness - truth) < 2 * std) > 0.85


def test_draws_scatter_like_the_dense_gp_and_still_fit_the_data(mock, result, exact):
    pairs = result.draw(52)
    offsets = np.array([lens for lens, _ in pairs]) - result.lens
    # Whitened, so that wrong correlations would show too.
    white = np.linalg.solve(np.linalg.cholesky(exact[1]), offsets.T)
    np.testing.assert_allclose(np.sqrt(np.mean(white**2, axis=1)), 1, atol=0.4)
    for lens, source in pairs[:5]:
        image = render(lens, source, (48, 48), mock.pixel_scale, psf=mock.psf, supersample=6)
        assert np.mean((image - mock.image)[result.fitted] ** 2) < 1.3
