"""Refuse rows that are read as one curve, but behave as several.

A quasar changes little from one visit to the next. So where rows of two kinds alternate in time,
a step from one kind to the other should look like any other step.
"""

from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd

from tdtutor.files.reading.brightness import Brightness
from tdtutor.files.reading.columns import Column
from tdtutor.files.reading.options import hint, listed
from tdtutor.files.reading.times import Times

FEW = 5
"""The least number of rows of one kind, and of steps between kinds, that says anything."""


def check(
    times: Times, light: Brightness, rows: np.ndarray, others: list[Column], *, trust_times: bool
) -> None:
    """Check one image's ``rows`` against the ``others`` of its columns, telescope by telescope."""
    sites = [column.labels for column in others if column.role == "telescope"]
    unknown = [column for column in others if column.role not in ("ignore", "telescope")]
    table = pd.DataFrame({"t": times.days, "value": light.value, "error": light.error})
    table = table[rows & np.isfinite(table).all(axis=1)]
    for _, own in table.groupby(lambda row: str([site[row] for site in sites])):
        if len(own) >= 2 * FEW:
            _refuse_levels(own.sort_values("t", kind="stable"), unknown)
        if not trust_times and own.t.max() < 10_000:  # larger numbers can be nothing but times
            _refuse_scrambled(own.t.to_numpy(), own.value.to_numpy(), times.column)


def _refuse_levels(rows: pd.DataFrame, others: list[Column]) -> None:
    t, value, noise = rows.t.to_numpy(), rows.value.to_numpy(), rows.error.abs().median()
    for column in others:
        labels = column.labels[rows.index]
        counts = Counter(labels)
        common = [label for label, count in counts.most_common(8) if count >= FEW]
        if len(counts) > len(rows) / FEW:
            continue
        # Seasons differ in level because the quasar varies, so known extras get one test only.
        blocks = column.role not in ("extra", "time")
        if _distinct(t, value, [labels == label for label in common], noise, blocks=blocks):
            raise ValueError(
                f"column {column.name} ({listed(sorted(counts), 8)}) splits the brightness into "
                f"distinct levels; say what it is with {hint('column', 'band', column.name)}, or "
                "with image, lens, telescope or ignore in place of band"
            )
    _refuse_clashes(t, value, noise)


def _refuse_clashes(t: np.ndarray, value: np.ndarray, noise: float) -> None:
    """Two curves with no label at all show as very different values at the same times."""
    step, same = np.abs(np.diff(value)), np.diff(t) == 0
    first = np.unique(t, return_index=True)[1]
    if np.sum(clash := same & (step > 0)) > max(FEW, 0.3 * len(first)):
        nightly = np.abs(np.diff(np.minimum.reduceat(value, first)))
        if np.median(step[clash]) > max(10 * noise, 3 * np.median(nightly) if nightly.size else 0):
            raise ValueError(
                f"{clash.sum()} times occur twice with very different values, first "
                f"{t[1:][clash][0]:.10g}; if the rows mix images or bands, they need a column that "
                f"says which, named with {hint('column', 'image', 'NAME')}"
            )


def _refuse_scrambled(t: np.ndarray, value: np.ndarray, column: str) -> None:
    """Refuse a "time", such as an exposure's, that puts rows which vary smoothly out of order."""
    steps = np.diff(value)
    if len(steps) < 4 * FEW or (steps >= 0).all() or (steps <= 0).all():
        return
    in_time = np.diff(value[np.argsort(t, kind="stable")])
    if np.median(np.abs(in_time)) > 2.5 * np.median(np.abs(steps)):
        raise ValueError(
            f"the brightness follows the order of the rows, and not column {column}; "
            f"name the time with {hint('column', 'time', 'NAME')}"
        )


def _distinct(
    t: np.ndarray, value: np.ndarray, kinds: list[np.ndarray], noise: float, *, blocks: bool
) -> bool:
    """Whether any two ``kinds`` of rows, which are in order of time, are different curves."""
    for one, other in combinations(kinds, 2):
        cadence, usual = np.max([_usual_step(t[kind], value[kind]) for kind in (one, other)], 0)
        usual, both = max(usual, noise), one | other
        change = np.diff(one[both].astype(int))
        steps = (np.diff(value[both]) * change)[change != 0]  # always from the other to the one
        near = steps[np.diff(t[both])[change != 0] <= 3 * cadence]
        if len(near) > FEW:
            if _steps_stand_out(near, usual, noise):
                return True
        elif blocks and len(kinds) <= 4:
            # One follows the other: the level must jump at once, or by more than either varies.
            reach = max(np.ptp(np.quantile(value[kind], [0.05, 0.95])) for kind in kinds)
            gap = np.median(value[one]) - np.median(value[other])
            sudden = near.size and min(abs(gap), *(near * np.sign(gap))) > 10 * usual
            if sudden or min(abs(gap), np.median(np.abs(steps))) > max(reach, 5 * noise):
                return True
    return False


def _steps_stand_out(steps: np.ndarray, usual: float, noise: float) -> bool:
    """Whether their median is five errors from zero, or they are far larger than the ``usual``."""
    offset, root = np.median(steps), np.sqrt(len(steps))
    scatter = 1.48 * max(usual, np.median(np.abs(steps - offset)))  # a robust standard deviation
    shifted = abs(offset) > max(2 * noise, 5 * 1.25 * scatter / root)
    return bool(shifted or np.median(np.abs(steps)) > usual * (2 + 10 / root))


def _usual_step(t: np.ndarray, value: np.ndarray) -> tuple[float, float]:
    """The median step from one visit to the next, in days and in value."""
    lags = np.diff(t)
    visits = lags >= lags.mean() / 20
    return np.median(lags[visits]), np.median(np.abs(np.diff(value))[visits])
