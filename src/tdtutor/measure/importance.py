"""Turn the search's peaks into the posterior and the evidence, by adaptive importance sampling.

The search only builds a proposal: hyperparameters from a Student's t about each anchor, and the
delay from that anchor's scan of the whole window. The weights then correct it, so the samples
follow the full posterior of both kernels, with the hyperparameters' uncertainty in the delays.
Every round refits the proposal, and all rounds are pooled as draws from one mixture.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax
from scipy.stats import multivariate_t

from tdtutor.measure.model import KERNELS, Parameters
from tdtutor.measure.search import Anchor, JointDensity, Scan

ROUND = 1024
MAX_ROUNDS = 16
ENOUGH = 500
"""The effective number of samples at which to stop: a 3% error on a standard deviation."""
DEGREES_OF_FREEDOM = 10


class Weighted(NamedTuple):
    """Weighted samples: rows of parameters, with a kernel, a density and a weight for each."""

    x: np.ndarray
    kernel: np.ndarray
    log_density: np.ndarray
    weight: np.ndarray
    log_evidence: float

    @property
    def effective_size(self) -> float:
        return float(1 / np.sum(self.weight**2))

    def where(self, chosen: np.ndarray) -> "Weighted":
        """The posterior and the evidence of the ``chosen`` samples' region."""
        mass = self.weight[chosen].sum()
        x, kernel, log_density, weight = (column[chosen] for column in self[:4])
        return Weighted(x, kernel, log_density, weight / mass, self.log_evidence + np.log(mass))

    def resample(self, rng: np.random.Generator, count: int) -> "Weighted":
        """``count`` equally weighted samples, in random order."""
        marks = (np.arange(count) + 0.5) / count
        rows = rng.permutation(np.searchsorted(np.cumsum(self.weight), marks))
        x, kernel, log_density = (column[rows] for column in self[:3])
        return Weighted(x, kernel, log_density, np.full(count, 1 / count), self.log_evidence)


class Proposal(NamedTuple):
    """One part of the mixture. Rows hold the free parameters, with the new delay last.

    The new delay is drawn from the ``cells`` between ``edges``, then moved by ``shear`` along with
    the other images' delays, to which the data tie it.
    """

    kernel: str
    mean: np.ndarray
    covariance: np.ndarray
    origin: np.ndarray
    shear: np.ndarray
    edges: np.ndarray
    cells: np.ndarray

    def draw(self, rng: np.random.Generator, count: int) -> np.ndarray:
        rest = self._student().rvs(count, random_state=rng).reshape(count, -1)
        cell = rng.choice(len(self.cells), count, p=self.cells)
        delay = rng.uniform(self.edges[cell], self.edges[cell + 1])
        return np.c_[rest, delay + (rest - self.origin) @ self.shear]

    def log_density(self, rows: np.ndarray) -> np.ndarray:
        rest = rows[:, :-1]
        cell = np.searchsorted(self.edges, rows[:, -1] - (rest - self.origin) @ self.shear)
        density = np.pad(self.cells / np.diff(self.edges), 1)[cell]
        return self._student().logpdf(rest) + np.log(density + 1e-300)

    def refit(self, rows: np.ndarray, weight: np.ndarray) -> "Proposal":
        """Move towards the weighted rows' mean and covariance, as far as their number warrants."""
        rest, size = rows[:, :-1], 1 / np.sum(weight**2)
        trust = size / (size + 2 * len(self.mean))
        mean = (1 - trust) * self.mean + trust * weight @ rest
        spread = (weight * (rest - mean).T) @ (rest - mean)
        return self._replace(mean=mean, covariance=(1 - trust) * self.covariance + trust * spread)

    def _student(self) -> multivariate_t:
        return multivariate_t(self.mean, self.covariance, DEGREES_OF_FREEDOM, allow_singular=True)


def sample(target: JointDensity, anchors: Sequence[Anchor], rng: np.random.Generator) -> Weighted:
    """Sample the ``target`` until the effective sample size is ``ENOUGH``, or give up."""
    proposals = [_proposal(anchor, target.free) for anchor in anchors]
    masses = softmax([logsumexp(anchor.profile.cells()) for anchor in anchors])
    used: list[tuple[int, Proposal, int]] = []
    x, kernel, log_target = np.empty((0, len(target.free))), np.empty(0, dtype=str), np.empty(0)
    log_proposal = np.empty((0, 0))

    def log_share(proposal: Proposal, count: int, first: int) -> np.ndarray:
        density = proposal.log_density(x[first:, target.free]) + np.log(count)
        return np.where(kernel[first:] == proposal.kernel, density, -np.inf)

    for round_ in range(MAX_ROUNDS):
        old, known = len(x), len(used)
        # Minor peaks get more than their share, so that their mass is well measured too.
        counts = np.ceil(ROUND * softmax(0.7 * np.log(masses + 1e-6))).astype(int)
        for index, (proposal, count) in enumerate(zip(proposals, counts, strict=True)):
            new = np.tile(anchors[index].peak.x, (count, 1))
            new[:, target.free] = proposal.draw(rng, count)
            x, kernel = np.r_[x, new], np.r_[kernel, np.full(count, proposal.kernel)]
            used.append((index, proposal, count))
        log_target = np.r_[log_target, np.empty(len(x) - old)]
        for name in set(kernel[old:]):
            chosen = old + np.flatnonzero(kernel[old:] == name)
            log_target[chosen] = target.log_density(name, x[chosen]) - np.log(len(KERNELS))
        earlier = [log_share(proposal, count, old) for _, proposal, count in used[:known]]
        latest = [log_share(proposal, count, 0) for _, proposal, count in used[known:]]
        log_proposal = np.vstack([np.c_[log_proposal, earlier], latest] if known else latest)

        log_weight = log_target - logsumexp(log_proposal, axis=0)
        posterior = Weighted(x, kernel, log_target, softmax(log_weight), logsumexp(log_weight))
        if round_ and posterior.effective_size > ENOUGH:
            break
        owed = softmax(log_proposal, axis=0) * posterior.weight
        for index, proposal in enumerate(proposals):
            weight = owed[index :: len(proposals)].sum(axis=0)
            masses[index] = weight.sum()
            if masses[index] > 1e-100:
                proposals[index] = proposal.refit(x[:, target.free], weight / masses[index])
    return posterior


def envelope(anchors: Sequence[Anchor]) -> Scan:
    """The delay's normalised log posterior over the whole window, approximately.

    At each delay it takes the best anchor. Far below the peak, where samples never go and the
    hyperparameters were not refitted, it is a lower bound.
    """
    delays = np.unique(np.concatenate([anchor.scan.delays for anchor in anchors]))
    values = np.max([anchor.profile(delays) for anchor in anchors], axis=0)
    return Scan(delays, values - logsumexp(Scan(delays, values).cells()))


def _proposal(anchor: Anchor, free: np.ndarray) -> Proposal:
    precision, centre = anchor.peak.precision, anchor.peak.x[free][:-1]
    is_delay = np.zeros(len(free), dtype=bool)
    Parameters.unpack(is_delay).delay[:] = True
    shear = -precision[-1, :-1] / precision[-1, -1] * is_delay[free][:-1]
    # Other hyperparameters move and widen the peaks, so part of the proposal is tempered.
    cells = 0.6 * softmax(anchor.scan.cells()) + 0.3 * softmax(anchor.scan.cells(0.6))
    cells += 0.1 * softmax(anchor.scan.cells(0.25))
    covariance = np.linalg.inv(precision)[:-1, :-1]
    return Proposal(anchor.kernel, centre, covariance, centre, shear, anchor.scan.delays, cells)
