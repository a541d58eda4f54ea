"""The approximate treatment of shared errors and outliers, against the exact dense posterior."""

import numpy as np
import pytest
from scipy.linalg import cho_factor, cho_solve
from scipy.special import softmax

from tdtutor.measure.delays.alone import fit_alone
from tdtutor.measure.delays.joint import measure
from tdtutor.measure.delays.nights import take_turns
from tdtutor.measure.simulate import simulate

SMALL = {"seasons": 2, "microlensing": 0.0}


def exact(curves, truth, shared=0.0):
    """Mean and width of the delay's posterior, given the mock's true covariance."""
    a, b = curves
    y, t = np.r_[a.magnitude, b.magnitude] - 18, np.r_[a.t, b.t]
    second = np.arange(len(t)) >= len(a.t)
    fixed = np.diag(np.r_[a.error, b.error] ** 2) + shared**2 * (t[:, None] == t)
    fixed += second[:, None] == second
    delays, log_l = truth + np.linspace(-8, 8, 129), []
    for delay in delays:
        shifted = t - delay * second
        factor = cho_factor(fixed + 0.15**2 * np.exp(-np.abs(shifted[:, None] - shifted) / 150))
        log_l.append(-0.5 * y @ cho_solve(factor, y) - np.log(np.diag(factor[0])).sum())
    weight = softmax(log_l)
    return weight @ delays, np.sqrt(np.cov(delays, aweights=weight, ddof=0))


@pytest.mark.parametrize(("truth", "widening"), [(1.0, 4.0), (30.0, 1.5)])
def test_shared_errors_stay_within_their_error_of_the_exact_posterior(truth, widening):
    """The price of the approximation is a wider error bar, most of all near zero."""
    shifts, ratios = [], []
    for seed in range(12):
        curves = simulate(seed, [truth], shared=0.03, **SMALL)
        delay = measure(curves, max_delay=100).delays["B"]
        mean, std = exact(curves, truth, shared=0.03)
        assert delay.detected
        shifts.append((delay.median - mean) / delay.std)
        ratios.append(delay.std / std)
    assert np.sqrt(np.mean(np.square(shifts))) < 1
    assert 0.85 < np.median(ratios) < widening


def test_shared_errors_alone_fake_no_delay_of_zero():
    for seed in range(4):
        curves = simulate(seed, [61.0], amplitude=0.01, shared=0.06)
        delay = measure(curves).delays["B"]
        assert not delay.detected or abs(delay.median - 61) < 3 * delay.std


def test_a_delay_of_zero_is_always_checked_on_alternate_nights():
    result = measure(simulate(0, [0.0], smooth=True, length_scale=30.0, **SMALL), max_delay=100)
    assert result.alternating == ["A", "B"]
    assert abs(result.delays["B"].median) < 3 * result.delays["B"].std


def test_only_close_images_take_turns():
    result = measure(simulate(0, [1.0, 50.0], shared=0.03, **SMALL), max_delay=100)
    assert result.alternating == ["A", "B"]
    epochs = {member.name: set(member.image.t) for member in result.group.members}
    assert not epochs["A"] & epochs["B"]
    assert len(epochs["C"]) > 1.9 * len(epochs["A"])


def test_taking_turns_keeps_the_nights_that_are_not_shared():
    a, b, c = simulate(0, [1.0, 2.0])
    b = b._replace(t=b.t + 0.01 + 1e4 * (np.arange(len(b.t)) >= 100))
    first, second, third = take_turns([a, b, c], [{"A", "B"}])
    assert len(first.t) == len(second.t) == len(a.t) - 50
    assert np.abs(first.t[:, None] - second.t).min() > 0.3
    assert np.array_equal(third.t, c.t)
    everyone = take_turns([a, a._replace(name="B"), c], [{"A", "B"}, {"A", "C"}, {"B", "C"}])
    assert np.array_equal(np.sort(np.concatenate([curve.t for curve in everyone])), a.t)


def test_outliers_give_nearly_the_exact_posterior_without_them():
    curves = simulate(0, [30.0], **SMALL)
    bad = np.isin(np.arange(len(curves[1].t)), [0, 20, 21, 55, 80])
    jumps = np.zeros(len(bad))
    jumps[bad] = [0.5, -0.3, 0.4, 81.0, -2.0]
    result = measure([curves[0], curves[1]._replace(magnitude=curves[1].magnitude + jumps)])
    assert np.array_equal(result.outliers["B"], curves[1].t[bad])
    mean, std = exact([curves[0], curves[1].select(~bad)], 30.0)
    assert result.delays["B"].median == pytest.approx(mean, abs=0.5 * std)
    assert result.delays["B"].std == pytest.approx(std, rel=0.3)


@pytest.mark.parametrize("factor", [0.5, 1.0, 3.0, 30.0])
def test_misstated_errors_are_found(factor):
    curve = simulate(1, [], smooth=True, noise=0.02 / factor, understated=factor)[0]
    alone = fit_alone(curve)
    assert np.median(alone.noise / curve.error) == pytest.approx(factor, rel=0.15)
    assert alone.kept.mean() > 0.99
