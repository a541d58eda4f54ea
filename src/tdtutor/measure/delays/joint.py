"""Measure all the delays of one lens, by adding its images to a joint fit one at a time.

Each new image is searched for against all the earlier ones at once, with every parameter free, so
the last step gives the joint posterior. An image that is not detected stays out of the group,
where it could only spoil the others' delays, and is tried again whenever the group has grown.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from tdtutor import checks
from tdtutor.measure.curves import LightCurve, check_system
from tdtutor.measure.delays.alone import Alone, fit_alone
from tdtutor.measure.delays.criteria import widening
from tdtutor.measure.delays.nights import close_pairs, take_turns
from tdtutor.measure.delays.placement import Group, Placement, place
from tdtutor.measure.modes import Delay

DRAWS = 2000


class Measurement(NamedTuple):
    """All that was learnt about one lens.

    Attributes:
        curves: The data, the reference first.
        delays: By name, for every other image.
        draws: Equally weighted posterior samples, by parameter.
        group: The joint fit of the detected images or, if there is none, of the likeliest pair.
        outliers: By name, the epochs that were set aside.
        alternating: The images that were fitted on alternate nights; see ``nights``.
    """

    curves: list[LightCurve]
    delays: dict[str, Delay]
    draws: dict[str, np.ndarray]
    group: Group
    outliers: dict[str, np.ndarray]
    alternating: list[str]


def measure(
    curves: Sequence[LightCurve],
    *,
    signals: Any = (),
    max_delay: float | None = None,
    seed: int = 0,
    progress: Callable[[str], None] = lambda stage: None,
) -> Measurement:
    """The delay of each curve behind the first, under a flat prior over ± ``max_delay`` days.

    By default that is the whole time that the curves span. The ``signals`` are added to the default
    model, and ``progress`` is told each stage.
    """
    check_system(curves)
    reach = float(np.ptp(np.concatenate([curve.t for curve in curves])))
    if max_delay is not None:
        reach = min(reach, float(checks.positive("the largest delay", max_delay)))
    rng = np.random.default_rng(checks.count("the seed", seed, least=0))
    cadence = {curve.name: curve.cadence for curve in curves}

    def attempt(used: Sequence[LightCurve]) -> tuple[list[Alone], dict[str, Placement], Placement]:
        progress("fitting each curve alone")
        alone = [fit_alone(curve, signals) for curve in used]
        return alone, *_grow(alone, signals, reach, cadence, rng, progress)

    used, pairs = list(curves), []
    alone, placements, last = attempt(used)
    if last.delay.detected:
        pairs = close_pairs(last.group.members, last.draws(rng, DRAWS), min(cadence.values()))
    if pairs:
        progress("shared errors could bend so short a delay: again, on alternate nights")
        used = take_turns(curves, pairs)
        alone, placements, last = attempt(used)

    delays, draws = _collect({c.name: placements[c.name] for c in curves[1:]}, last, rng)
    outliers = {curve.name: curve.t[~one.kept] for curve, one in zip(used, alone, strict=True)}
    return Measurement(
        list(curves), delays, draws, last.group, outliers, sorted(set().union(*pairs))
    )


def _grow(
    alone: list[Alone],
    signals: Any,
    reach: float,
    cadence: dict[str, float],
    rng: np.random.Generator,
    progress: Callable[[str], None],
) -> tuple[dict[str, Placement], Placement]:
    """Each image's last placement, and the last detection or, failing any, the likeliest pair."""
    group = Group.of(alone[0])
    waiting = sorted(alone[1:], key=lambda curve: -curve.quality)
    placements: dict[str, Placement] = {}
    last, failures = None, 0
    while failures < len(waiting):
        curve = waiting.pop(0)
        progress(f"searching ±{reach:.0f} days for image {curve.name}")
        step = min(cadence[one.name] for one in [*group.members, curve])
        placements[curve.name] = placement = place(group, curve, signals, reach, step, rng)
        if placement.delay.detected:
            last, group, failures = placement, placement.group, 0
        else:
            waiting.append(curve)
            failures += 1
    return placements, last or max(placements.values(), key=lambda p: p.delay.log_bayes_factor)


def _collect(
    placements: dict[str, Placement], last: Placement, rng: np.random.Generator
) -> tuple[dict[str, Delay], dict[str, np.ndarray]]:
    """The delays and the samples: from the ``last`` joint fit for every image that is in it."""
    joint, delays, draws = last.draws(rng, DRAWS), {}, {}
    factor = widening([joint[f"coupling_{member.name}"] for member in last.group.members[1:]])
    for name, placement in placements.items():
        key, delay = f"delay_{name}", placement.delay
        column = joint.pop(key) if key in joint else placement.draws(rng, DRAWS)[key]
        if delay.detected:
            median = float(np.median(column))
            column = median + factor * (column - median)
            delay = delay.refined(median, float(column.std()))
        delays[name], draws[key] = delay, column
    return delays, draws | joint
