"""Errors that the images share on a night, which are no longer Markov once the curves are shifted.

Let n̂ = E[noise of A | A]. It has the same covariance with A as A's noise has, so for the right
coupling B − coupling × n̂ is tied to A through the quasar alone, at every delay. The subtraction
has a unit Jacobian, and the coupling is fitted like any other hyperparameter.

The approximation is to call the corrected curve's own noise white, although it inherits the error
of n̂. Against dense algebra that has two effects. It adds a little scatter, for which the error
bars are widened. And it draws a delay of about one visit or less towards zero, so such images take
turns: with no night in common, their likelihood is exact whatever they share.
"""

from collections.abc import Sequence
from itertools import combinations, count

import numpy as np

from tdtutor.delays.model import Image
from tdtutor.measure.curves import LightCurve
from tdtutor.measure.delays.alone import Alone
from tdtutor.measure.delays.criteria import SAME_NIGHT, confounded


def coupled(curve: Alone, earlier: Sequence[Alone]) -> Image:
    """The curve, with the mean noise of the ``earlier`` ones on each night as its regressor."""
    t = curve.image.t
    total, sharing = np.zeros_like(t), np.zeros_like(t)
    for other in earlier:
        nearest, shared = _match(t, other.image.t)
        total += shared * other.pull[nearest]
        sharing += shared
    return curve.image._replace(regressor=curve.noise * total / np.maximum(sharing, 1))


def close_pairs(
    members: Sequence[Alone], draws: dict[str, np.ndarray], cadence: float
) -> list[set[str]]:
    """The pairs of images whose delay is so short that shared errors could be bending it."""
    pairs = []
    for earlier, later in combinations(members, 2):
        gap = draws[f"delay_{later.name}"] - draws.get(f"delay_{earlier.name}", 0.0)
        shared = _match(later.image.t, earlier.image.t)[1].mean()
        if confounded(gap, draws[f"coupling_{later.name}"], shared, cadence):
            pairs.append({earlier.name, later.name})
    return pairs


def take_turns(curves: Sequence[LightCurve], pairs: list[set[str]]) -> list[LightCurve]:
    """Deal out the nights that each of the ``pairs`` of images has in common."""
    turn: dict[str, int] = {}
    rivals = {a.name: [b for b in curves if {a.name, b.name} in pairs] for a in curves}
    for name, others in rivals.items():
        turn[name] = next(n for n in count() if all(turn.get(b.name) != n for b in others))
    epochs = np.unique(np.concatenate([curve.t for curve in curves if rivals[curve.name]]))
    pause = min(SAME_NIGHT, *(curve.cadence / 2 for curve in curves))
    dusks = epochs[1:][np.diff(epochs) > pause]

    def thinned(curve: LightCurve) -> LightCurve:
        night = np.searchsorted(dusks, curve.t, side="right")
        keep = np.ones(len(night), dtype=bool)
        for other in rivals[curve.name]:
            keep &= ~np.isin(night, np.searchsorted(dusks, other.t, side="right"))
        keep |= night % (max(turn.values()) + 1) == turn[curve.name]
        keep[0] |= not keep.any()
        return curve.select(keep)

    return [thinned(curve) for curve in curves]


def _match(t: np.ndarray, epochs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each of ``t``, the nearest of ``epochs`` and whether it lies in the same night."""
    nearest = np.searchsorted((epochs[1:] + epochs[:-1]) / 2, t)
    return nearest, np.abs(epochs[nearest] - t) < SAME_NIGHT
