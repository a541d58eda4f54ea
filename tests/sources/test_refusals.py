"""Bad input gets an error that names the cause, and a bad fit is not called a lens."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tdtutor
from tdtutor.lensing.powerlaw import Lens
from tdtutor.measure.lens import ascent, criteria, diagnostics
from tdtutor.measure.lens.arcs import find_arcs
from tdtutor.measure.lens.criteria import FitError
from tdtutor.measure.lens.model import choose
from tdtutor.measure.lens.observation import observe

BLANK = np.random.default_rng(0).normal(size=(48, 48))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"noise": 0.0}, "noise level must be positive"),
        ({"noise": np.nan}, "noise level must be positive"),
        ({"noise": -np.ones((48, 48))}, "negative in 2304 pixels"),
        ({"noise": np.ones((48, 47))}, r"noise map has shape \(48, 47\)"),
        ({"mask": np.ones((4, 4))}, "mask has shape"),
        ({"mask": np.zeros((48, 48))}, "no pixel is left"),
        ({"pixel_scale": -1.0}, "pixel scale must be positive"),
        ({"psf": np.ones((4, 5))}, "odd sides"),
        ({"psf": np.zeros((5, 5))}, "positive, finite sum"),
        ({"image": np.zeros((1025, 20))}, "past the limit"),
        ({"image": np.zeros((3, 48, 48))}, "two-dimensional"),
        ({"image": np.zeros((8, 8))}, "16 pixels a side"),
        ({"image": np.zeros((48, 48))}, "no arcs"),
        ({}, "no arcs"),
    ],
)
def test_bad_input(change, message):
    with pytest.raises(ValueError, match=message):
        tdtutor.reconstruct(**{"image": BLANK, "noise": 1.0, "pixel_scale": 0.1} | change)


@given(exponent=st.integers(-30, 30))
def test_the_arcs_do_not_depend_on_the_unit(mock, exponent):
    unit = 10.0**exponent
    plain, scaled = (find_arcs(observe(mock.image * u, u, 0.1)) for u in (1.0, unit))
    np.testing.assert_allclose(scaled.light / unit, plain.light, atol=1e-9)


def test_a_distant_neighbour_is_not_taken_for_an_arc(mock):
    image = np.pad(mock.noiseless, 40)
    image[5:15, 5:15] = 100
    arcs = find_arcs(observe(np.random.default_rng(0).normal(image), 1.0, mock.pixel_scale))
    assert not arcs.light[:30].any() and 1.3 < arcs.radius < 1.7


def test_bright_lens_light_is_refused(mock, result):
    light = 200 * np.exp(-np.abs(result.observation.position - mock.lens.center) / 0.3)
    with pytest.raises(FitError, match="galaxy's light"):
        tdtutor.reconstruct(mock.image + light, noise=1.0, pixel_scale=mock.pixel_scale)


def check(result, *, scene=None, fit=None, light=0.0):
    observation = result.observation._replace(image=result.observation.image + light)
    peak, fit = find_arcs(observation).light.max(), fit or result.fit
    criteria.check_fit(observation, peak, scene or result.scene, fit, result.lens, result.model)


def test_faint_lens_light_is_refused(mock, result):
    light = 2.5 * np.exp(-np.abs(result.observation.position - mock.lens.center) / 0.3)
    with pytest.raises(FitError, match="left at the lens's centre"):
        check(result, light=light)


def test_understated_noise_is_refused(result):
    fit = ascent.fit(result.scene._replace(data=3 * result.scene.data))
    with pytest.raises(FitError, match="reduced χ²"):
        check(result, fit=fit)


def test_an_unfinished_fit_is_refused(result, monkeypatch):
    monkeypatch.setattr(criteria, "MAX_STEPS", 1)
    with pytest.raises(FitError, match="did not converge"):
        check(result, fit=ascent.fit(result.scene))


def test_an_arc_without_its_counter_images_is_not_predicted(result):
    scene = result.scene
    mirrored = diagnostics.mirrored(result.lens, scene.instrument.position)
    lonely = scene._replace(data=scene.data * mirrored + result.fit.residual * ~mirrored)
    assert diagnostics.predicted_share(scene, result.fit) > 0.95
    assert diagnostics.predicted_share(lonely, result.fit) < 0.1
    with pytest.raises(FitError, match="lines the images up"):
        check(result, scene=lonely)


def test_a_parameter_at_its_bound_is_named(result):
    space = result.scene.space
    narrow = replace(space, upper=space.moved(space.upper, {"gamma": 1.8}))
    scene = result.scene._replace(space=narrow, start=narrow.clip(result.scene.start))
    with pytest.raises(FitError, match=r"gamma is at its bound, 1\.8"):
        check(result, scene=scene, fit=ascent.fit(scene))


def test_a_vague_einstein_radius_is_refused(result):
    factor = (0.2 * result.lens.theta_E / result.lens_std.theta_E) ** 2
    with pytest.raises(FitError, match="only to 20%"):
        check(result, fit=result.fit._replace(covariance=factor * result.fit.covariance))


def test_a_lens_smaller_than_three_pixels_is_refused(result):
    with pytest.raises(FitError, match="no resolved arcs"):
        criteria.check_centre(result.observation, 30.0, 0.2, Lens(0.2))


def test_a_spot_at_the_centre_is_refused(result):
    spot = 50.0 * (np.abs(result.observation.position) < 0.1)
    observation = result.observation._replace(image=spot)
    with pytest.raises(FitError, match="a spot at the centre"):
        choose(observation, find_arcs(observation), Lens(3.0))


def test_arcs_with_too_many_pixels_are_refused(result, monkeypatch):
    monkeypatch.setattr("tdtutor.measure.lens.model.MAX_RAYS", 300)
    with pytest.raises(ValueError, match="bin them"):
        choose(result.observation, find_arcs(result.observation), result.lens)


def test_a_masked_cosmic_ray_leaves_the_lens_alone(mock, result):
    image, mask = mock.image.copy(), np.ones((48, 48))
    row, column = np.unravel_index(mock.noiseless.argmax(), image.shape)
    image[row, column : column + 3], mask[row, column : column + 3] = 1e4, 0
    masked = tdtutor.reconstruct(
        image, noise=1.0, pixel_scale=mock.pixel_scale, psf=mock.psf, mask=mask
    )
    assert np.all(np.abs(np.subtract(masked.lens, result.lens)) < 2 * np.array(result.lens_std))
    assert not masked.fitted[row, column] and np.isnan(masked.residuals).sum() == 3
