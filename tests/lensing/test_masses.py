"""Sums of masses, and what follows from them, against lenstronomy."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lenstronomy.LensModel.lens_model import LensModel
from lenstronomy.LensModel.Solver.lens_equation_solver import LensEquationSolver

from tdtutor.lensing.images import find_images
from tdtutor.lensing.masses import fermat, jacobian, trace
from tdtutor.lensing.powerlaw import Lens, Subhalo

LENS = Lens(1.2, 2.05, 0.1, 0.05, 0.03, -0.04, 0.02, 0.01)
Z = np.random.default_rng(0).normal(size=(20, 2)) @ [1, 1j]


class Sphere(NamedTuple):
    theta_E: float
    center_x: float
    center_y: float

    def potential(self, position):
        return self.theta_E * jnp.abs(position - self.center_x - 1j * self.center_y)

    def deflection(self, position):
        offset = position - self.center_x - 1j * self.center_y
        return self.theta_E * offset / jnp.abs(offset)


SATELLITE = Sphere(0.15, 1.9, -1.3)
SUM = LENS, {"satellite": SATELLITE}
ORACLE = LensModel(["EPL", "SHEAR", "SIS"])
KEYWORDS = [part._asdict() for part in (LENS.ellipsoid, LENS.shear, SATELLITE)]


def test_a_sum_agrees_with_lenstronomy():
    x, y = ORACLE.ray_shooting(Z.real, Z.imag, KEYWORDS)
    np.testing.assert_allclose(trace(SUM, Z), x + 1j * y, atol=1e-8)
    magnification = ORACLE.magnification(Z.real, Z.imag, KEYWORDS)
    np.testing.assert_allclose(1 / jacobian(SUM, Z).determinant, magnification, rtol=1e-6)
    potential = ORACLE.fermat_potential(Z.real, Z.imag, KEYWORDS, 0.1, -0.2)
    np.testing.assert_allclose(fermat(SUM, Z, 0.1 - 0.2j), potential, atol=1e-8)


@pytest.mark.parametrize("mass", [LENS.ellipsoid, LENS.shear, Subhalo(0.05, 0.4 - 0.3j), LENS])
def test_each_deflection_is_the_gradient_of_its_potential(mass):
    x, y = ((mass.potential(Z + h) - mass.potential(Z - h)) / 2e-6 for h in (1e-6, 1e-6j))
    np.testing.assert_allclose(mass.deflection(Z), x + 1j * y, atol=1e-7)


def positions(lens, source):
    images = jax.device_get(find_images(lens, source))
    return np.sort_complex(images.position[images.found])


@pytest.mark.parametrize("source", [0.05 + 0.02j, 0.4 - 0.3j, -2.0 + 1.0j])
def test_the_images_of_a_sum_are_lenstronomys(source):
    solver = LensEquationSolver(ORACLE)
    x, y = solver.image_position_from_source(
        source.real, source.imag, KEYWORDS, search_window=10, min_distance=0.04
    )
    np.testing.assert_allclose(positions(SUM, source), np.sort_complex(x + 1j * y), atol=1e-6)


@given(seed=st.integers(0, 10_000))
def test_tiles_find_what_the_exact_solver_does(seed):
    rng = np.random.default_rng(seed)
    lens = Lens(rng.uniform(0.3, 3), rng.uniform(1.9, 2.3), *rng.normal(0, 0.07, 6).tolist())
    source = complex(*rng.normal(0, 0.15 * lens.theta_E, 2))
    exact, tiled = positions(lens, source), positions((lens.ellipsoid, lens.shear), source)
    resolved = exact[np.abs(exact - lens.center) > 0.02 * lens.theta_E]
    assert np.abs(resolved[:, None] - tiled).min(axis=1).max() < 1e-7
    assert np.abs(tiled[:, None] - exact).min(axis=1).max() < 1e-7


def test_a_part_that_is_no_mass_is_named():
    with pytest.raises(TypeError, match=r"method deflection, not 1\.5"):
        trace((LENS, 1.5), Z)
