"""Count detections between light curves of different quasars, where every one is false."""

import itertools

import numpy as np
from fit_lenses import PUBLISHED
from workers import run_all

import tdtutor
from tdtutor.files.challenge import PAIRS, RUNGS, challenge_file
from tdtutor.files.datasets import fetch
from tdtutor.files.light_curves import read_light_curves
from tdtutor.files.records import record
from tdtutor.measure.curves import LightCurve
from tdtutor.measure.simulate import simulate

SEED = 100
"""The first mock's. Those before it were in view when the detection rule was set."""
SHIFT = 17
"""Image A of each challenge pair meets image B of the pair this many places on."""


def challenge_mixes() -> list[tuple[LightCurve, LightCurve]]:
    """Within a rung, so that the two curves have the same seasons and cadence."""
    mixes = []
    for rung in RUNGS:
        pairs = [read_light_curves(challenge_file(rung, pair)) for pair in PAIRS]
        mixes += [(a, pairs[(i + SHIFT) % len(pairs)][1]) for i, (a, _) in enumerate(pairs)]
    return mixes


def lens_mixes() -> list[tuple[LightCurve, LightCurve]]:
    """Every real image with every image of another lens, moved to start on the same day."""
    lenses = [read_light_curves(fetch(f"lenses/{file}")) for file, _ in PUBLISHED.values()]
    return [
        (first, second._replace(t=second.t - second.t[0] + first.t[0]))
        for one, other in itertools.combinations(lenses, 2)
        for first, second in itertools.product(one, other)
    ]


def mock_mixes(count: int = 100) -> list[list[LightCurve]]:
    """The hardest case: the same statistics and nightly errors, but no common feature."""
    return [
        simulate(seed, [10_000.0], seasons=3, smooth=seed % 2 == 1, shared=0.05)
        for seed in range(SEED, SEED + count)
    ]


def attempt(first: LightCurve, second: LightCurve) -> tuple[bool, float, float]:
    """The verdict, the main mode's probability and the log Bayes factor."""
    delay = tdtutor.fit({"A": first, "B": second}).delays["B"]
    return delay.detected, delay.modes[0].probability, delay.log_bayes_factor


def tally(attempts: list[tuple]) -> dict:
    """The false detections, and how near every pair came to being one."""
    detected, probability, factor = map(np.array, zip(*attempts, strict=True))
    return {
        "pairs": len(detected),
        "detected": int(detected.sum()),
        "probability": probability.round(2),
        "log_bayes_factor": factor.round(1),
    }


if __name__ == "__main__":
    mixes = {"challenge": challenge_mixes(), "lenses": lens_mixes(), "mocks": mock_mixes()}
    results = {name: tally(run_all(attempt, pairs)) for name, pairs in mixes.items()}
    for name, counts in results.items():
        print(f"{name}: {counts['detected']} false detections in {counts['pairs']} pairs")
    record("fit_unrelated", results, seed=SEED)
