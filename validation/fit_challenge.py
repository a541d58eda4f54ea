"""Score default fits on 100 pairs from each rung of the Time Delay Challenge.

This is a subset, and not blind: the truth was public, and these pairs were in view while the
method was designed.
"""

import numpy as np
from workers import run_all

import tdtutor
from tdtutor.files.challenge import PAIRS, RUNGS, challenge_file, challenge_truth
from tdtutor.files.records import record
from tdtutor.measure.scores import challenge_scores


def attempt(rung: int, pair: int) -> tuple[float, float, float, bool]:
    """The truth, and the fit's median, error bar and verdict."""
    delay = tdtutor.fit(challenge_file(rung, pair)).delays["B"]
    return challenge_truth(rung, pair), delay.median, delay.std, delay.detected


def score(attempts: list[tuple]) -> dict:
    """The challenge's scores, and the miss of every detection in error bars, scored or not."""
    truth, median, std, detected = map(np.array, zip(*attempts, strict=True))
    scores = challenge_scores(truth, median, std, detected)
    misses = np.sort(((median - truth) / std)[detected]).round(2)
    return {**{name: round(value, 5) for name, value in scores.items()}, "misses": misses}


if __name__ == "__main__":
    attempts = run_all(attempt, [(rung, pair) for rung in RUNGS for pair in PAIRS])
    results = [score(attempts[rung * len(PAIRS) :][: len(PAIRS)]) for rung in RUNGS]
    for rung, scores in enumerate(results):
        print("rung", rung, {name: value for name, value in scores.items() if name != "misses"})
    record("fit_challenge", results, seed=0)
