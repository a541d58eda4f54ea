"""The search and the sampler, against brute force."""

import numpy as np
import pytest
from scipy.special import logsumexp, softmax

from tdtutor.inference.density import Scan
from tdtutor.inference.importance import Weighted
from tdtutor.measure.delays.alone import fit_alone
from tdtutor.measure.delays.criteria import judge
from tdtutor.measure.delays.nights import coupled
from tdtutor.measure.delays.search import JointDensity, find_anchors
from tdtutor.measure.delays.weighing import weigh
from tdtutor.measure.simulate import simulate


def pair_target(curves, reach):
    first, second = map(fit_alone, curves)
    return JointDensity([first.image, coupled(second, [first])], reach, curves[0].cadence)


@pytest.mark.parametrize(("seed", "noise"), [(0, 0.001), (1, 0.01), (2, 0.1), (3, 0.2)])
def test_coarse_to_fine_loses_no_mode(seed, noise):
    target = pair_target(simulate(seed, [47.3], seasons=2, noise=noise), 580.0)
    x = target.space.mean
    scan = target.scan("exponential", x)
    delays = np.arange(-580, 580, 0.02)
    values = target.models["exponential"].log_posterior(target.at(x, delays))
    assert len(scan.points) < len(delays) / 20
    assert logsumexp(scan.cells()) == pytest.approx(logsumexp(values) + np.log(0.02), abs=0.15)
    ours = np.interp(delays + 0.01, scan.points[1:], np.cumsum(softmax(scan.cells())), left=0)
    assert np.abs(ours - np.cumsum(softmax(values))).max() < 0.07


def test_posterior_and_evidence_match_plain_monte_carlo():
    """With so few points, draws from the prior are enough, and they involve no search."""
    curves = simulate(3, [20.0], seasons=1, cadence=18.0, length_scale=40.0, noise=0.04)
    target, rng = pair_target(curves, 200.0), np.random.default_rng(0)
    space = target.space
    posterior, _ = weigh(target, find_anchors(target, [("exponential", space.mean)]), rng)

    x = space.mean + space.width * rng.normal(size=(400_000, len(space.names)))
    x[:, target.new] = rng.uniform(-200, 200, len(x))
    log_l = np.array([model(x) for model in target.models.values()])
    weight = softmax(log_l, axis=None)
    assert 1 / np.sum(weight**2) > 300
    assert posterior.log_evidence == pytest.approx(logsumexp(log_l) - np.log(log_l.size), abs=0.2)
    share = posterior.weight[posterior.model == "exponential"].sum()
    assert share == pytest.approx(weight[0].sum(), abs=0.07)
    for edge in (-100, 0, 15, 25, 100):
        below = posterior.weight[posterior.x[:, target.new] < edge].sum()
        assert below == pytest.approx(weight[:, x[:, target.new] < edge].sum(), abs=0.07)


def mixture(*peaks):
    """A posterior made of Gaussians, given as (centre, width, probability)."""
    delays = np.linspace(-1000, 1000, 20_001)
    values = logsumexp([np.log(p / s) - 0.5 * ((delays - c) / s) ** 2 for c, s, p in peaks], axis=0)
    density = Scan(delays, values - logsumexp(Scan(delays, values).cells()))
    weight = softmax(values)
    return delays, Weighted(delays[:, None], np.full(len(delays), ""), values, weight, 0.0), density


def test_modes_are_found_with_their_probabilities():
    modes = judge(*mixture((30, 2, 0.3), (-400, 10, 0.7)), 0.0, 3.0, 1000.0).modes
    np.testing.assert_allclose([m[:3] for m in modes], [(-400, 10, 0.7), (30, 2, 0.3)], atol=0.1)


@pytest.mark.parametrize(
    ("peaks", "log_bayes_factor", "doubt"),
    [
        ([(30, 2, 0.99), (-400, 10, 0.01)], 20.0, ""),
        ([(29, 1, 0.5), (33, 1, 0.5)], 20.0, ""),
        ([(30, 2, 0.7), (-400, 10, 0.3)], 20.0, "no mode dominates"),
        ([(30, 2, 1.0)], 1.0, "unrelated curves"),
        ([(30, 2, 1.0)], 4.0, ""),
        ([(600, 2, 1.0)], 4.0, "unrelated curves"),
        ([(600, 2, 1.0)], 6.0, ""),
        ([(180, 40, 1.0)], 20.0, "broad range"),
        ([(1003, 6, 1.0)], 20.0, "edge of the window"),
        ([(30, 0.1, 1.0)], 20.0, "did not converge"),
    ],
)
def test_verdicts(peaks, log_bayes_factor, doubt):
    delay = judge(*mixture(*peaks), log_bayes_factor, 3.0, 1000.0)
    assert delay.detected == (not doubt)
    assert doubt in delay.doubt
    if delay.detected:
        assert delay.std < 3
    elif len(peaks) > 1:
        assert delay.std > 100
