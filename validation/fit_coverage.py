"""Do the error bars cover the truth? Mock lenses with random delays, one fault at a time."""

import numpy as np
from workers import run_all

import tdtutor
from tdtutor.files.records import record
from tdtutor.measure.simulate import simulate

SEED = 0
FAULTS = {"microlensing": 0.15, "understated": 2.0, "shared": 0.02, "outliers": 0.03}
NIGHTLY = {"smooth": True, "length_scale": 60.0, "cadence": 1.0, "seasons": 2}
# Name: the number of lenses, of delays in each, the range of their sizes, and the mock's settings.
SCENARIOS = {
    "damped random walk": (100, 1, (0, 150), {}),
    "smooth quasar": (100, 1, (0, 150), {"smooth": True, "length_scale": 60.0}),
    "strong microlensing": (100, 1, (0, 150), {"microlensing": 0.4}),
    "errors understated threefold": (100, 1, (0, 150), {"understated": 3.0}),
    "5% outliers": (100, 1, (0, 150), {"outliers": 0.05}),
    "shared errors": (100, 1, (0, 150), {"shared": 0.04}),
    "shared errors, delay under 10 days": (100, 1, (0, 10), {"shared": 0.04}),
    "shared errors, nightly, under 4 days": (100, 1, (0, 4), {"shared": 0.03, **NIGHTLY}),
    "delays of 200 to 900 days": (100, 1, (200, 900), {}),
    "four images, all faults": (50, 3, (0, 120), FAULTS),
}


def attempt(scenario: str, number: int) -> list[tuple[bool, float, float]]:
    """For each delay: the verdict, the miss in error bars, and the truth's posterior quantile."""
    _, count, sizes, settings = SCENARIOS[scenario]
    rng = np.random.default_rng([SEED, list(SCENARIOS).index(scenario), number])
    truths = rng.uniform(*sizes, count) * rng.choice([-1, 1], count)
    result = tdtutor.fit(simulate(int(rng.integers(2**31)), truths, **settings))
    draws = result.measurement.draws
    return [
        (
            delay.detected,
            (delay.median - truth) / delay.std,
            np.mean(draws[f"delay_{name}"] < truth),
        )
        for truth, (name, delay) in zip(truths, result.delays.items(), strict=True)
    ]


def tally(attempts: list[list[tuple]]) -> dict:
    """Of the detected delays, the shares inside the central 68% and 95% of their posteriors."""
    detected, miss, quantile = np.concatenate(attempts).T
    miss, off_centre = miss[detected > 0], np.abs(2 * quantile[detected > 0] - 1)
    return {
        "delays": len(detected),
        "detected": int(detected.sum()),
        "inside_68": round(np.mean(off_centre < 0.683), 3),
        "inside_95": round(np.mean(off_centre < 0.95), 3),
        "chi2": round(np.mean(miss**2), 2),
        "worst": round(np.abs(miss).max(), 2),
    }


if __name__ == "__main__":
    cases = [(name, number) for name, (count, *_) in SCENARIOS.items() for number in range(count)]
    attempts = dict(zip(cases, run_all(attempt, cases), strict=True))
    results = {
        name: tally([found for (scenario, _), found in attempts.items() if scenario == name])
        for name in SCENARIOS
    }
    print(*results.items(), sep="\n")
    record("fit_coverage", results, seed=SEED)
