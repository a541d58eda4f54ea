"""Every threshold by which light curves are judged, and the verdict on a delay."""

import numpy as np

from tdtutor.inference.density import Scan, modes, summarise
from tdtutor.inference.importance import Weighted
from tdtutor.measure.modes import Delay

OUTLIER = 4.0
"""Standard deviations from the neighbours' prediction beyond which a point is set aside."""
MOST_OUTLIERS = 0.2
"""The share of points after which no more are set aside."""
ABSURD = 10.0
"""Magnitudes from the median beyond which a value is a placeholder, such as 99."""
MOST_ABSURD = 0.4
"""The share of such values beyond which the curve cannot be in magnitudes."""
SAME_NIGHT = 0.3
"""Days within which two images' measurements may share an error."""
HARMLESS = 0.45
"""The coupling up to which mocks show no pull towards a delay of zero."""

NEGLIGIBLE = 12.0
"""A drop in log probability beyond which the search leaves a peak out."""
ENOUGH = 500
"""The effective number of samples at which to stop: a 3% error on a standard deviation."""

VALLEY = 2.0
"""The dip in log density that parts two modes."""
DOMINANT = 0.9
"""The probability that the main mode must hold."""
FAVOURED = 3.0
"""The least log Bayes factor over unrelated curves: odds of 20 to 1."""
FAVOURED_FAR = 5.0
"""The same beyond a quarter of the span, where few features overlap and can match by chance."""
RESOLVED = 50.0
"""The least effective number of samples for which the other tests mean anything."""


def judge(
    delays: np.ndarray,
    posterior: Weighted,
    density: Scan,
    log_bayes_factor: float,
    cadence: float,
    span: float,
) -> Delay:
    """Summarise one column of the ``posterior``, for curves with this cadence and span."""
    # Blurred, so that the teeth which the sampling cuts into one peak are not modes of their own.
    _, bounds = density.histogram().blurred(cadence).basins(VALLEY)
    main, *others = modes(delays, posterior.weight, bounds)
    # Where shifted seasons fall into each other's gaps, the posterior can be a plateau: one mode,
    # but set by the calendar and not by any feature that the curves share.
    widest = max(cadence, np.clip(0.1 * abs(main.median), 5.0, 15.0))
    needed = FAVOURED if abs(main.median) < span / 4 else FAVOURED_FAR
    room = density.points[-1] - abs(main.median)
    doubts = {
        "the sampling did not converge": posterior.effective_size < RESOLVED,
        "too little evidence against unrelated curves": log_bayes_factor < needed,
        "no mode dominates": main.probability < DOMINANT,
        "the main mode is a broad range and not a peak": main.std > widest,
        "the main mode lies at the edge of the window": room < 3 * main.std,
    }
    doubt = next((words for words, holds in doubts.items() if holds), "")
    median, std = summarise(delays, posterior.weight) if doubt else (main.median, main.std)
    listed = [main, *(mode for mode in others if mode.probability >= 0.01)]
    return Delay(median, std, doubt, listed, float(log_bayes_factor), density, posterior.pareto_k)


def confounded(gap: np.ndarray, coupling: np.ndarray, shared: float, cadence: float) -> bool:
    """Whether errors shared on a night could be bending the delay between two images.

    It takes samples of that delay and of the coupling, and the share of nights in common.
    """
    close = abs(gap.mean()) < max(1.5 * cadence, 3 * gap.std())
    possible = abs(coupling.mean()) + 2 * coupling.std() > HARMLESS
    # At zero the quasar itself absorbs shared errors, so a low coupling proves nothing.
    at_zero = abs(gap.mean()) < 0.1 * cadence
    return bool(shared > 0.1 and (at_zero or (close and possible)))


def widening(couplings: list[np.ndarray]) -> float:
    """The factor by which shared errors leave the delays too narrow, as measured on mocks."""
    return float(np.sqrt(1 + 0.5 * max(np.mean(samples) ** 2 for samples in couplings)))
