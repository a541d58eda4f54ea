import numpy as np
import pandas as pd
import pytest
from astropy import constants, units
from astropy.cosmology import FlatLambdaCDM
from hypothesis import given
from hypothesis import strategies as st
from lenstronomy.LensModel.lens_model import LensModel
from lenstronomy.LensModel.Solver.lens_equation_solver import LensEquationSolver

import tdtutor
from tdtutor.lensing import quads
from tdtutor.lensing.cosmology import Z_LENS, Z_SOURCE, days_per_square_arcsec
from tdtutor.lensing.images import find_images
from tdtutor.lensing.powerlaw import Lens

MODEL = LensModel(["EPL", "SHEAR"])


def keywords(row):
    shear = {"gamma1": row["gamma1"], "gamma2": row["gamma2"], "ra_0": 0, "dec_0": 0}
    return [{name: row[name] for name in Lens._fields[:6]}, shear]


def columns(table, letter):
    return table[[f"{letter}{i}" for i in range(1, 5)]].to_numpy()


@pytest.fixture(scope="module")
def table():
    return tdtutor.sample_quads(500, seed=1)


def test_columns_and_prior(table):
    assert list(table) == [*quads.PRIOR, *(f"{c}{i}" for c in "xyt" for i in range(1, 5))]
    assert list(table.index) == list(range(500)) and np.isfinite(table.to_numpy()).all()
    assert all(table[name].between(*limits).all() for name, limits in quads.PRIOR.items())
    assert np.all(np.diff(columns(table, "t")) > 0)


def test_lenstronomy_traces_every_image_back_and_finds_two_minima_then_two_saddles(table):
    for (_, row), x, y in zip(
        table.iterrows(), columns(table, "x"), columns(table, "y"), strict=True
    ):
        assert np.hypot(*MODEL.ray_shooting(x, y, keywords(row))).max() < 1e-6
        assert list(np.sign(MODEL.magnification(x, y, keywords(row), diff=None))) == [1, 1, -1, -1]


def test_arrival_times_match_lenstronomy(table):
    for i, row in table.head(15).iterrows():
        cosmo = FlatLambdaCDM(H0=row["H0"], Om0=row["Om0"])
        model = LensModel(["EPL", "SHEAR"], z_lens=Z_LENS, z_source=Z_SOURCE, cosmo=cosmo)
        days = model.arrival_time(columns(table, "x")[i], columns(table, "y")[i], keywords(row))
        np.testing.assert_allclose(columns(table, "t")[i], days, rtol=1e-5)


def test_no_image_that_lenstronomy_finds_is_missed():
    solver, checked = LensEquationSolver(MODEL), 0
    for _, row in quads.draw(np.random.default_rng(0), 150).iterrows():
        source = 0.1 - 0.2j
        x, y = solver.image_position_from_source(source.real, source.imag, keywords(row))
        images = find_images(Lens(*row.iloc[:8]), source)
        ours = np.asarray(images.position)[np.asarray(images.found)]
        for position in x + 1j * y:
            assert np.abs(ours - position).min() < 1e-5
            checked += 1
    assert checked > 100


def test_a_faint_central_image_does_not_count():
    row = {**Lens(1.0, 1.7, 0.2, 0.0, 0.02, 0.03)._asdict(), "H0": 70.0, "Om0": 0.3}
    assert find_images(Lens(*list(row.values())[:8])).found.sum() == 5
    assert len(quads.select_quads(pd.DataFrame([row, row | {"center_x": 1.5}]))) == 1


@given(H0=st.floats(1, 100), Om0=st.floats(1e-4, 1))
def test_distances_match_astropy(H0, Om0):
    lens, source = FlatLambdaCDM(H0=H0, Om0=Om0).comoving_distance([Z_LENS, Z_SOURCE])
    days = (lens * source / (source - lens) / constants.c).to_value(units.day)
    expected = days * units.arcsec.to(units.rad) ** 2
    assert days_per_square_arcsec(H0, Om0, Z_LENS, Z_SOURCE) == pytest.approx(expected, rel=1e-6)


def test_a_seed_fixes_the_rows(table):
    assert tdtutor.sample_quads(7, seed=1).equals(table.head(7))
    assert not tdtutor.sample_quads(7, seed=2).equals(table.head(7))
    assert list(tdtutor.sample_quads(0)) == list(table)


@pytest.mark.parametrize("n", [-1, 2.5, "3", 10**9])
def test_a_bad_count_is_refused(n):
    with pytest.raises(ValueError, match="n must be"):
        tdtutor.sample_quads(n)
