"""Small versions of the studies in ``validation/``."""

import importlib
from pathlib import Path

import numpy as np
import pytest

from tdtutor.measure.scores import challenge_scores


@pytest.fixture
def study(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "validation")
    return importlib.import_module


def test_scores_follow_the_challenge():
    scores = challenge_scores(
        truth=[5, 20, -50, 100], estimate=[9, 22, -49, 0], error=[1, 1, 2, 1], detected=[1, 1, 1, 0]
    )
    expected = {"pairs": 3, "f": 2 / 3, "chi2": 2.125, "P": 0.045, "A": 0.04, "worst": 2}
    assert scores == pytest.approx({**expected, "A_error": np.hypot(0.05, 0.04) / 2})


def test_error_bars_cover(study):
    coverage = study("fit_coverage")
    pairs = [name for name, (_, delays, *_) in coverage.SCENARIOS.items() if delays == 1]
    result = coverage.tally([coverage.attempt(name, n) for name in pairs for n in range(3)])
    assert result["detected"] >= 20
    assert result["inside_95"] >= 0.8
    assert 0.4 < result["chi2"] < 2


def test_unrelated_mocks_are_not_detected(study):
    unrelated = study("fit_unrelated")
    attempts = [unrelated.attempt(*pair) for pair in unrelated.mock_mixes(10)]
    assert unrelated.tally(attempts)["detected"] == 0


@pytest.mark.usefixtures("real_data")
@pytest.mark.parametrize("lens", ["SDSS J1206+4332", "DES J0408−5354", "WFI2033−4723"])
def test_published_delays(study, lens):
    for row in study("fit_lenses").compare(lens):
        assert abs(row["tension"]) < 2 if row["detected"] else row["image"] == "D"


@pytest.mark.usefixtures("real_data")
def test_challenge_pairs(study):
    challenge = study("fit_challenge")
    # The last has errors shared on each night, which imitate a delay of zero.
    cases = [*((rung, pair) for rung in range(5) for pair in (3, 4)), (1, 67)]
    scores = challenge.score([challenge.attempt(*case) for case in cases])
    assert scores["f"] >= 0.6
    assert np.abs(scores["misses"]).max() < 3.5


def test_four_images_cover(study):
    coverage = study("fit_coverage")
    result = coverage.tally([coverage.attempt("four images, all faults", n) for n in range(6)])
    assert result["detected"] >= 15
    assert result["inside_95"] >= 0.8
    assert 0.3 < result["chi2"] < 2.2
