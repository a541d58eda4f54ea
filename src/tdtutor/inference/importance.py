"""Adaptive importance sampling: from rough proposals to the posterior and the evidence.

Every round refits the proposals, and all rounds are pooled as draws from one mixture. The samples
may belong to several rival models that share their coordinates.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol, Self

import numpy as np
from scipy.special import logsumexp, softmax
from scipy.stats import multivariate_t

from tdtutor.inference.density import Density


class Weighted(NamedTuple):
    """Samples as rows ``x``, each with its model's name, its log density and its weight."""

    x: np.ndarray
    model: np.ndarray
    log_density: np.ndarray
    weight: np.ndarray
    log_evidence: float

    @property
    def effective_size(self) -> float:
        """The number of independent draws that would be as precise."""
        return float(1 / np.sum(self.weight**2))

    @property
    def pareto_k(self) -> float:
        """The shape of a generalised Pareto distribution, fitted to the largest weights.

        Below 0.5 the weights have a finite variance. Above 0.7 the proposal misses part of the
        posterior's tails, and averages converge slowly (Vehtari et al., arXiv:1507.02646).
        """
        size = int(min(len(self.weight) / 5, 3 * len(self.weight) ** 0.5))
        cut, *largest = np.sort(self.weight)[-size - 1 :]
        excess = np.array(largest) - cut
        if not excess[size // 4] > 1e-12 * excess[-1]:  # equal weights, or a few that hold it all
            return np.inf if excess[-1] > cut else -np.inf
        # Zhang & Stephens's estimate: average −k/σ over a grid, weighted by its profile likelihood.
        steps = 1 - np.sqrt(50 / (np.arange(50) + 0.5))
        theta = 1 / excess[-1] + steps / (3 * excess[size // 4])
        k = np.log1p(-np.outer(theta, excess)).mean(axis=1)
        best = softmax(size * (np.log(-theta / k) - k)) @ theta
        return float(np.log1p(-best * excess).mean())

    def where(self, chosen: np.ndarray) -> "Weighted":
        """The posterior and the evidence of the ``chosen`` samples' region."""
        mass = self.weight[chosen].sum()
        x, model, log_density, weight = (column[chosen] for column in self[:4])
        return Weighted(x, model, log_density, weight / mass, self.log_evidence + np.log(mass))

    def resample(self, rng: np.random.Generator, count: int) -> "Weighted":
        """``count`` equally weighted samples, in random order."""
        marks = (np.arange(count) + 0.5) / count
        rows = rng.permutation(np.searchsorted(np.cumsum(self.weight), marks))
        x, model, log_density = (column[rows] for column in self[:3])
        return Weighted(x, model, log_density, np.full(count, 1 / count), self.log_evidence)


class Proposal(Protocol):
    """One part of the mixture."""

    def draw(self, rng: np.random.Generator, count: int) -> np.ndarray: ...

    def log_density(self, x: np.ndarray) -> np.ndarray: ...

    def refit(self, x: np.ndarray, weight: np.ndarray) -> Self: ...


class Student(NamedTuple):
    """A Student's t, whose heavy tails forgive a Laplace approximation that is too narrow."""

    mean: np.ndarray
    covariance: np.ndarray
    degrees: float = 10

    def draw(self, rng: np.random.Generator, count: int) -> np.ndarray:
        return self._frozen().rvs(count, random_state=rng).reshape(count, -1)

    def log_density(self, x: np.ndarray) -> np.ndarray:
        return self._frozen().logpdf(x)

    def refit(self, x: np.ndarray, weight: np.ndarray) -> "Student":
        """Move towards the weighted rows' mean and covariance, as far as their number warrants."""
        size = 1 / np.sum(weight**2)
        trust = size / (size + 2 * len(self.mean))
        mean = (1 - trust) * self.mean + trust * weight @ x
        spread = (weight * (x - mean).T) @ (x - mean)
        return self._replace(mean=mean, covariance=(1 - trust) * self.covariance + trust * spread)

    def _frozen(self) -> multivariate_t:
        return multivariate_t(*self, allow_singular=True)


class Scanned(NamedTuple):
    """For a posterior that is far from Gaussian along one ``axis``, and near it in the ``rest``.

    That coordinate is drawn from the density ``along``, and then moved by ``shear`` times the
    others' offsets from ``origin``.
    """

    rest: Student
    axis: int
    along: Density
    origin: np.ndarray
    shear: np.ndarray

    def draw(self, rng: np.random.Generator, count: int) -> np.ndarray:
        rest, edges = self.rest.draw(rng, count), self.along.edges
        cell = rng.choice(len(edges) - 1, count, p=self.along.masses)
        drawn = rng.uniform(edges[cell], edges[cell + 1]) + (rest - self.origin) @ self.shear
        return np.insert(rest, self.axis, drawn, axis=1)

    def log_density(self, x: np.ndarray) -> np.ndarray:
        rest = np.delete(x, self.axis, axis=1)
        density = self.along.pdf(x[:, self.axis] - (rest - self.origin) @ self.shear)
        return self.rest.log_density(rest) + np.log(density + 1e-300)

    def refit(self, x: np.ndarray, weight: np.ndarray) -> "Scanned":
        return self._replace(rest=self.rest.refit(np.delete(x, self.axis, axis=1), weight))


def sample(
    log_density: Callable[[str, np.ndarray], np.ndarray],
    mixture: Sequence[tuple[str, Proposal, float]],
    rng: np.random.Generator,
    *,
    enough: float,
    size: int = 1024,
    rounds: int = 16,
) -> Weighted:
    """Draw rounds of ``size`` samples, until their effective number is ``enough``.

    Args:
        log_density: Likelihood times prior, given a model's name and rows of coordinates.
        mixture: For each part, its model's name, its proposal and a guess at its log mass.
        rng: The source of random numbers.
        enough: Checked from the second round on, when the proposals have been refitted once.
        size: Draws in a round.
        rounds: The most to make.
    """
    names, proposals, log_masses = map(list, zip(*mixture, strict=True))
    masses, drawn = softmax(log_masses), []
    used: list[tuple] = []
    model, log_target, log_proposal = np.empty(0, dtype=str), np.empty(0), np.empty((0, 0))

    def log_share(part: tuple[str, Proposal, int], first: int) -> np.ndarray:
        name, proposal, count = part
        density = proposal.log_density(x[first:]) + np.log(count)
        return np.where(model[first:] == name, density, -np.inf)

    for round_ in range(rounds):
        # Minor parts get more than their share, so that their mass is well measured too.
        counts = np.ceil(size * softmax(0.7 * np.log(masses + 1e-6))).astype(int)
        old, new = len(model), list(zip(names, proposals, counts, strict=True))
        drawn += [proposal.draw(rng, count) for _, proposal, count in new]
        x, model = np.vstack(drawn), np.r_[model, np.repeat(names, counts)]
        log_target = np.r_[log_target, np.empty(len(x) - old)]
        for name in set(names):
            chosen = old + np.flatnonzero(model[old:] == name)
            log_target[chosen] = log_density(name, x[chosen])
        earlier = [log_share(part, old) for part in used]
        latest = [log_share(part, 0) for part in new]
        log_proposal = np.vstack([np.c_[log_proposal, earlier], latest] if used else latest)
        used += new

        log_weight = log_target - logsumexp(log_proposal, axis=0)
        posterior = Weighted(x, model, log_target, softmax(log_weight), logsumexp(log_weight))
        if round_ and posterior.effective_size > enough:
            break
        owed = softmax(log_proposal, axis=0) * posterior.weight
        for index, proposal in enumerate(proposals):
            weight = owed[index :: len(proposals)].sum(axis=0)
            masses[index] = weight.sum()
            if masses[index] > 1e-100:
                proposals[index] = proposal.refit(x, weight / masses[index])
    return posterior
