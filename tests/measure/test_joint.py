"""Whole fits of mock lenses."""

import jax
import numpy as np
import pytest

import tdtutor
from tdtutor.measure.curves import light_curve
from tdtutor.measure.delays.joint import measure
from tdtutor.measure.simulate import simulate


def assert_found(delay, truth):
    assert delay.detected
    assert abs(delay.median - truth) < 3.5 * delay.std


def thinned(curve, keep):
    return light_curve(curve.name, curve.t[keep], curve.magnitude[keep], curve.error[keep])


@pytest.mark.parametrize("truth", [0.0, -7.5, 120.0, -730.0])
def test_any_delay_is_found(truth):
    assert_found(measure(simulate(0, [truth])).delays["B"], truth)


def test_the_sign_follows_the_toy_model():
    t = np.sort(np.random.default_rng(0).uniform(0, 1000, 200))
    y = tdtutor.ToyModel(t, noise=0.05).simulate(jax.random.key(0), delay=10.0)
    curves = [light_curve(name, t, row, 0 * t + 0.05) for name, row in zip("AB", y, strict=True)]
    assert_found(measure(curves).delays["B"], 10.0)


def test_images_may_have_their_own_epochs():
    a, b = simulate(1, [33.0], cadence=2.0)
    assert_found(
        measure([thinned(a, slice(0, None, 2)), thinned(b, slice(61, None, 4))]).delays["B"], 33.0
    )


@pytest.mark.parametrize("smooth", [False, True])
def test_the_evidence_picks_the_true_kernel(smooth):
    draws = measure(simulate(2, [20.0], smooth=smooth, length_scale=60.0, noise=0.005)).draws
    assert draws["matern"].mean() == pytest.approx(float(smooth), abs=0.05)


def test_four_images_agree_whichever_is_the_reference():
    truths = {"B": 23.0, "C": -9.0, "D": 61.0}
    curves = simulate(3, list(truths.values()), seasons=3, microlensing=0.1)
    result, other = measure(curves), measure(curves[::-1]).delays["B"]
    for name, truth in truths.items():
        assert_found(result.delays[name], truth)
    difference = result.draws["delay_B"] - result.draws["delay_D"]
    assert other.median == pytest.approx(np.median(difference), abs=0.5 * other.std)
    assert other.std == pytest.approx(difference.std(), rel=0.25)


def test_an_unrelated_image_is_left_out():
    a, b = simulate(4, [40.0])
    stranger = simulate(5, [], noise=0.01)[0]._replace(name="X")
    result = measure([a, stranger, b])
    assert_found(result.delays["B"], 40.0)
    assert not result.delays["X"].detected
    assert result.delays["X"].log_bayes_factor < 0
    assert [member.name for member in result.group.members] == ["A", "B"]


def test_white_noise_has_no_delay():
    result = measure(simulate(6, [40.0], amplitude=0.0, microlensing=0.0))
    assert not result.delays["B"].detected
    assert np.ptp(result.draws["delay_B"]) > 2000


def test_the_window_can_be_narrowed_and_the_seed_repeats():
    curves = simulate(7, [15.0], seasons=2)
    first, again = (measure(curves, max_delay=50).delays["B"] for _ in range(2))
    assert first.density.points[[0, -1]].tolist() == [-50, 50]
    assert first.median == again.median
    assert_found(first, 15.0)
    assert not measure(curves, max_delay=13).delays["B"].detected
    with pytest.raises(ValueError, match="positive"):
        measure(curves, max_delay=-1)


def test_a_batch_compiles_once(caplog):
    measure(simulate(8, [15.0], seasons=2))
    with jax.log_compiles():
        measure(simulate(9, [-40.0], seasons=3, cadence=5.0))
    assert "Compiling" not in caplog.text
