"""Add one image to a group whose delays are known: its posterior, and whether it belongs."""

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from tdtutor.measure.importance import Weighted, envelope, sample
from tdtutor.measure.laplace import Peak
from tdtutor.measure.model import KERNELS, Image, Model, Parameters
from tdtutor.measure.modes import Delay, judge
from tdtutor.measure.nights import coupled
from tdtutor.measure.noise import Alone, fit_unrelated
from tdtutor.measure.search import JointDensity, find_anchors


class Group(NamedTuple):
    """Images fitted jointly, the reference first.

    Attributes:
        members: Each curve as it was fitted alone.
        model: Their joint model, under the better kernel.
        best: Its most probable parameters.
        log_evidence: With a prior density of one per day on each delay.
    """

    members: list[Alone]
    model: Model
    best: np.ndarray
    log_evidence: float


class Placement(NamedTuple):
    """The verdict on an image's delay, and the enlarged group in that delay's main mode.

    The ``posterior`` keeps to the main mode only if the delay is detected.
    """

    delay: Delay
    posterior: Weighted
    group: Group


def start_group(reference: Alone) -> Group:
    """The group that holds only the reference image."""
    peaks = fit_unrelated(reference, reference.image)
    model = Model([reference.image], reference.kernel)
    return Group([reference], model, peaks[reference.kernel].x, _log_evidence(peaks))


def place(
    group: Group, curve: Alone, reach: float, cadence: float, rng: np.random.Generator
) -> Placement:
    """Fit ``curve`` jointly with the ``group``, at any delay within ± ``reach`` days."""
    image = coupled(curve, group.members)
    images: list[Image] = [*group.model.images, image]
    unrelated = fit_unrelated(curve, image)
    target = JointDensity(images, (-reach, reach), cadence)
    anchors = find_anchors(target, _starts(group, curve, unrelated))
    posterior = sample(target, anchors, rng)
    log_bayes_factor = posterior.log_evidence - group.log_evidence - _log_evidence(unrelated)
    span = np.ptp(np.concatenate([one.t for one in images]))
    delay = judge(posterior, envelope(anchors), log_bayes_factor, target.step, span)

    main = posterior.where(delay.modes[0].holds(posterior.x[:, -1]))
    kernel = max(KERNELS, key=lambda name: main.weight[main.kernel == name].sum())
    rows = main.x[main.kernel == kernel]
    best = rows[main.log_density[main.kernel == kernel].argmax()]
    log_evidence = main.log_evidence + np.log(2 * reach)
    larger = Group([*group.members, curve], target.models[kernel], best, log_evidence)
    return Placement(delay, main if delay.detected else posterior, larger)


def _starts(group: Group, curve: Alone, unrelated: dict[str, Peak]) -> list[tuple[str, np.ndarray]]:
    """Hyperparameters to scan from, with microlensing from faint to overwhelming.

    A curve alone cannot tell the quasar from microlensing, nor shared errors from a delay of zero.
    """

    def start(kernel: str, known: np.ndarray, *drifts: float, shared: bool = True) -> tuple:
        x = np.r_[known, unrelated[kernel].x[2:]]
        p = Parameters.unpack(x)
        p.log_microlensing[-len(drifts) :] = np.log(drifts)
        p.coupling[-1] *= shared
        return kernel, x

    if len(group.members) > 1:
        kernel = group.model.kernel
        return [start(kernel, group.best, 0.01, shared=False), start(kernel, group.best, 0.2)]

    def like(one: Alone, kernel: str, *drifts: float, shared: bool = True) -> tuple:
        known = np.r_[one.peaks[kernel].x[:2], first.peaks[kernel].x[2:]]
        return start(kernel, known, *drifts, shared=shared)

    first = group.members[0]
    clearer = max(first, curve, key=lambda one: one.quality)
    kernel = max(KERNELS, key=lambda k: first.peaks[k].log_mass + curve.peaks[k].log_mass)
    return [
        like(clearer, kernel, 0.005, 0.005),
        like(clearer, kernel, 0.05, 0.05, shared=False),
        like(first, first.kernel, 0.05, 1.0),
        like(curve, curve.kernel, 1.0, 0.05),
        like(clearer, kernel, 0.25, 0.25),
    ]


def _log_evidence(peaks: dict[str, Peak]) -> float:
    return logsumexp([peak.log_mass for peak in peaks.values()]) - np.log(len(peaks))
