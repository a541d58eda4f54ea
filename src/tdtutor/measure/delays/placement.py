"""Add one image to a group whose delays are known: its posterior, and whether it belongs."""

from typing import Any, NamedTuple

import numpy as np

from tdtutor.delays.model import Likelihood
from tdtutor.inference.importance import Weighted
from tdtutor.measure.delays.alone import Alone, Single, fit_single
from tdtutor.measure.delays.criteria import judge
from tdtutor.measure.delays.nights import coupled
from tdtutor.measure.delays.search import JointDensity, find_anchors
from tdtutor.measure.delays.weighing import weigh
from tdtutor.measure.modes import Delay


class Group(NamedTuple):
    """Images fitted jointly, the reference first.

    Attributes:
        members: Each curve as it was fitted alone.
        kernel: The quasar's more probable kernel.
        likelihood: The joint model under that kernel.
        best: Its most probable parameters.
        log_evidence: With a prior density of one per day on each delay.
    """

    members: list[Alone]
    kernel: str
    likelihood: Likelihood
    best: np.ndarray
    log_evidence: float

    @classmethod
    def of(cls, reference: Alone) -> "Group":
        """The group that holds only the reference image."""
        fit, kernel = reference.fit, reference.fit.kernel
        best = fit.peaks[kernel].x
        return cls([reference], kernel, fit.likelihoods[kernel], best, fit.log_evidence)


class Placement(NamedTuple):
    """The verdict on an image's delay, and the enlarged group in that delay's main mode.

    The ``posterior`` keeps to the main mode only if the delay is detected.
    """

    delay: Delay
    posterior: Weighted
    group: Group

    def draws(self, rng: np.random.Generator, count: int) -> dict[str, np.ndarray]:
        """Equally weighted samples by name. ``matern`` is 1 where the kernel is that one."""
        drawn = self.posterior.resample(rng, count)
        matern = (drawn.model != "exponential").astype(float)
        return self.group.likelihood.space.values(drawn.x) | {"matern": matern}


def place(
    group: Group, curve: Alone, signals: Any, reach: float, cadence: float, rng: np.random.Generator
) -> Placement:
    """Fit ``curve`` jointly with the ``group``, at any delay within ± ``reach`` days."""
    image = coupled(curve, group.members)
    images = [*group.likelihood.images, image]
    unrelated = fit_single(image, signals, curve.fit)  # it shares only errors with the others
    target = JointDensity(images, reach, cadence, signals)
    starts = [(k, target.space.pack(values)) for k, values in _starts(group, curve, unrelated)]
    posterior, density = weigh(target, find_anchors(target, starts), rng)
    log_bayes_factor = posterior.log_evidence - group.log_evidence - unrelated.log_evidence
    delays, span = posterior.x[:, target.new], np.ptp(np.concatenate([one.t for one in images]))
    delay = judge(delays, posterior, density, log_bayes_factor, target.step, span)

    main = posterior.where(delay.modes[0].holds(delays))
    kernel = max(target.models, key=lambda name: main.weight[main.model == name].sum())
    best = main.x[np.where(main.model == kernel, main.log_density, -np.inf).argmax()]
    log_evidence = main.log_evidence + np.log(2 * reach)
    larger = Group([*group.members, curve], kernel, target.models[kernel], best, log_evidence)
    return Placement(delay, main if delay.detected else posterior, larger)


def _starts(group: Group, curve: Alone, unrelated: Single) -> list[tuple[str, dict[str, float]]]:
    """Kernels and values to scan from, with microlensing from faint to overwhelming.

    A curve alone cannot tell the quasar from microlensing, nor shared errors from a delay of zero.
    """
    first = group.members[0]
    drift, unshared = f"microlensing_{curve.name}", {f"coupling_{curve.name}": 0.0}
    if len(group.members) > 1:
        known = unrelated.values(group.kernel) | group.likelihood.space.values(group.best)
        changes = {drift: 0.01} | unshared, {drift: 0.2}
        return [(group.kernel, known | change) for change in changes]

    def like(one: Alone, kernel: str, *drifts: float, **change: float) -> tuple[str, dict]:
        """With the parameters that the two images share as ``one`` of them has them alone."""
        old, new = first.fit.values(kernel), unrelated.values(kernel)
        common = {name: one.fit.values(kernel)[name] for name in old.keys() & new.keys()}
        change |= zip((f"microlensing_{first.name}", drift), drifts, strict=True)
        return kernel, old | new | common | change

    clearer, peaks = max(first, curve, key=lambda one: one.quality), first.fit.peaks
    kernel = max(peaks, key=lambda k: peaks[k].log_mass + curve.fit.peaks[k].log_mass)
    return [
        like(clearer, kernel, 0.005, 0.005),
        like(clearer, kernel, 0.05, 0.05, **unshared),
        like(first, first.fit.kernel, 0.05, 1.0),
        like(curve, curve.fit.kernel, 1.0, 0.05),
        like(clearer, kernel, 0.25, 0.25),
    ]
