"""Measured delays as plain data: the content of ``…_delays.json`` and ``…_samples.csv``."""

from itertools import combinations
from typing import Any

import numpy as np

from tdtutor.measure.delays.joint import Measurement
from tdtutor.measure.modes import Delay


def delay_record(measurement: Measurement) -> dict[str, Any]:
    """Each delay, each pair's, the covariance of the detected ones, and the outliers' epochs."""
    reference, delays = measurement.curves[0].name, measurement.delays
    joint = {name: measurement.draws[f"delay_{name}"] for name in delays if delays[name].detected}
    matrix: Any = np.atleast_2d(np.cov(list(joint.values()), ddof=0)) if joint else []
    arrivals = {reference: np.zeros(1), **joint}
    return {
        "reference": reference,
        "delays": {name: _delay(delay) for name, delay in delays.items()},
        "pairs": [_pair(*pair, arrivals) for pair in combinations([reference, *delays], 2)],
        "covariance": {"images": list(joint), "matrix": matrix},
        "outliers": measurement.outliers,
    }


def marked_draws(measurement: Measurement) -> dict[str, np.ndarray]:
    """The samples, in which only a detected delay is called ``delay_…``."""
    doubtful = {f"delay_{name}" for name, delay in measurement.delays.items() if not delay.detected}
    return {
        f"undetected_{name}" if name in doubtful else name: draws
        for name, draws in measurement.draws.items()
    }


def _delay(delay: Delay) -> dict[str, Any]:
    return {
        "median": delay.median,
        "std": delay.std,
        "detected": delay.detected,
        "modes": [
            {"median": mode.median, "std": mode.std, "probability": mode.probability}
            for mode in delay.modes
        ],
        "log_bayes_factor": delay.log_bayes_factor,
        "pareto_k": delay.pareto_k,
        "doubt": delay.doubt or None,
    }


def _pair(first: str, second: str, arrivals: dict[str, np.ndarray]) -> dict[str, Any]:
    """How much later ``second`` is than ``first``. Only detected images were drawn jointly."""
    pair = {"from": first, "to": second, "median": None, "std": None, "detected": False}
    if first not in arrivals or second not in arrivals:
        return pair
    gap = arrivals[second] - arrivals[first]
    return pair | {"median": np.median(gap), "std": gap.std(), "detected": True}
