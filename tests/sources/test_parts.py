"""A further mass and a further light, defined here and nowhere else, are fitted with the rest."""

import json
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
import pytest

import tdtutor
from tdtutor.inference.priors import log_normal, uniform
from tdtutor.lensing.imaging import render
from tdtutor.lensing.powerlaw import Subhalo
from tdtutor.sources import dense, svi

HALO, LEVEL, RADIUS = Subhalo(0.12, 1.4 + 0.9j), 6.0, 0.3
PLACE = -1.2 + 1.3j


class Neighbour(NamedTuple):
    radius: Any

    def basis(self, rays):
        return 10 * jnp.exp(-(jnp.abs(rays.position - PLACE) ** 2) / (2 * self.radius**2))[None]


@pytest.fixture(scope="module")
def fitted(mock, result):
    lensed = render((mock.lens, HALO), mock.galaxy, (48, 48), mock.pixel_scale, psf=mock.psf)
    width = np.hypot(RADIUS, 0.15 / 2.355)  # with the PSF
    distance = np.abs(result.observation.position - PLACE)
    neighbour = LEVEL * (RADIUS / width) ** 2 * np.exp(-(distance**2) / (2 * width**2))
    image = np.random.default_rng(1).normal(lensed + neighbour)
    return tdtutor.reconstruct(
        image,
        noise=1.0,
        pixel_scale=mock.pixel_scale,
        psf=mock.psf,
        masses={"halo": HALO._replace(theta_E=uniform(-0.2, 0.3))},
        lights={"neighbour": Neighbour(log_normal(0.4, 0.5))},
    )


def test_their_parameters_are_recovered_by_name(mock, fitted):
    truth = mock.lens._asdict() | {"halo_theta_E": HALO.theta_E, "neighbour_radius": RADIUS}
    table = fitted.parameters
    assert list(table.index) == list(truth)
    assert np.all(np.abs(table["mean"] - list(truth.values())) < 3.5 * table["std"])
    assert table["std"]["halo_theta_E"] < 0.04 and table["std"]["neighbour_radius"] < 0.05
    assert np.nanstd(fitted.residuals) < 1.05
    summary = json.loads(json.dumps(fitted.summary()))
    assert summary["covariance"]["parameters"] == list(summary["lens"]) == list(truth)
    np.testing.assert_allclose(np.diag(summary["covariance"]["matrix"]), table["std"] ** 2)


def test_their_error_bars_are_the_dense_gps(fitted):
    scene, fit = fitted.scene, fitted.fit
    ours = fit.covariance[np.ix_(scene.geometry, scene.geometry)]
    mean, exact = dense.laplace(scene, fit.parameters, ours)
    std = np.sqrt(np.diag(exact))
    np.testing.assert_allclose(np.sqrt(np.diag(ours)), std, rtol=0.25)
    assert np.sqrt(np.mean(((mean - fit.parameters[scene.geometry]) / std) ** 2)) < 1


def test_draws_and_the_variational_fit_hold_them_too(fitted):
    [((_, _, others), _)] = fitted.draw(1)
    assert others["halo"].theta_E == pytest.approx(HALO.theta_E, abs=0.1)
    guide = svi.fit(fitted.scene, steps=(50, 150), start=fitted.fit.parameters)[-1].guide
    shift = (guide.parameters - fitted.fit.parameters) / np.diag(fitted.fit.covariance) ** 0.5
    assert np.abs(shift[fitted.scene.geometry]).max() < 4
