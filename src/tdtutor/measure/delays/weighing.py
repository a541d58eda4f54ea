"""Turn the search's peaks into the posterior and the evidence.

The search only builds a proposal: the other parameters from a Student's t about each anchor, and
the new delay from that anchor's scan of the whole window. Importance weights then correct it, so
the samples follow the full posterior of both kernels.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import logsumexp

from tdtutor.inference import importance
from tdtutor.inference.density import Density, Scan
from tdtutor.inference.laplace import log_volume
from tdtutor.measure.delays.criteria import ENOUGH
from tdtutor.measure.delays.search import Anchor, JointDensity

TEMPERED = {1.0: 0.6, 0.6: 0.3, 0.25: 0.1}
"""Powers of a scan, and their shares of the proposal: other parameters move and widen its peaks."""


def weigh(
    target: JointDensity, anchors: Sequence[Anchor], rng: np.random.Generator
) -> tuple[importance.Weighted, Scan]:
    """Weighted samples, and the new delay's log posterior over the whole window, approximately.

    At each delay the latter takes the best anchor. Far below the peak, where samples never go and
    the other parameters were not refitted, it is a lower bound.
    """
    profiles = [_profile(target, anchor) for anchor in anchors]
    mixture = [
        (anchor.kernel, _proposal(target, anchor), logsumexp(profile.cells()))
        for anchor, profile in zip(anchors, profiles, strict=True)
    ]

    def log_density(kernel: str, x: np.ndarray) -> np.ndarray:
        return target.models[kernel].log_posterior(x) - np.log(len(target.models))

    delays = np.unique(np.concatenate([profile.points for profile in profiles]))
    values = np.max([profile(delays) for profile in profiles], axis=0)
    envelope = Scan(delays, values - logsumexp(Scan(delays, values).cells()))
    return importance.sample(log_density, mixture, rng, enough=ENOUGH), envelope


def _profile(target: JointDensity, anchor: Anchor) -> Scan:
    """The scan with the other parameters integrated out, in Laplace's approximation."""
    volume = log_volume(anchor.peak.precision[np.ix_(target.rest, target.rest)])
    return Scan(anchor.scan.points, anchor.scan.values + volume)


def _proposal(target: JointDensity, anchor: Anchor) -> importance.Scanned:
    (x, _, precision), new, rest = anchor.peak, target.new, target.rest
    student = importance.Student(x[rest], np.linalg.inv(precision)[np.ix_(rest, rest)])
    masses = sum(share * anchor.scan.histogram(power).masses for power, share in TEMPERED.items())
    # The data tie the new delay to the other images' delays, so it moves along with them.
    is_delay = np.isin(rest, target.space.columns(lambda model: model.delay))
    shear = -precision[new, rest] / precision[new, new] * is_delay
    along = Density(anchor.scan.points, np.asarray(masses))
    return importance.Scanned(student, new, along, x[rest], shear)
