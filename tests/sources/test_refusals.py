"""Bad input gets an error that names the cause, and a bad fit is not called a lens."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tdtutor
from tdtutor.measure.lens.arcs import FitError, find_arcs
from tdtutor.measure.lens.observation import observe
from tdtutor.sources import checks, evidence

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


def check(result, *, fit=None, light=0.0):
    observation = result.observation._replace(image=result.observation.image + light)
    arcs = find_arcs(observation)
    checks.check_fit(observation, arcs, result.scene, fit or result.fit, result.model)


def test_faint_lens_light_is_refused(mock, result):
    light = 2.5 * np.exp(-np.abs(result.observation.position - mock.lens.center) / 0.3)
    with pytest.raises(FitError, match="left at the lens's centre"):
        check(result, light=light)


def test_understated_noise_is_refused(result):
    fit = evidence.fit(result.scene._replace(data=3 * result.scene.data))
    with pytest.raises(FitError, match="reduced χ²"):
        check(result, fit=fit)


def test_an_unfinished_fit_is_refused(result, monkeypatch):
    monkeypatch.setattr(evidence, "MAX_STEPS", 1)
    with pytest.raises(FitError, match="did not converge"):
        check(result, fit=evidence.fit(result.scene))


def test_an_arc_without_its_counter_images_is_not_predicted(result):
    scene = result.scene
    mirrored = checks._mirrored(result.lens, scene.position)
    lonely = scene._replace(data=scene.data * mirrored + result.fit.residual * ~mirrored)
    assert checks.predicted_share(scene, result.fit) > 0.95
    assert checks.predicted_share(lonely, result.fit) < 0.1
