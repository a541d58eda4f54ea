"""``ToyModel.posterior`` against a brute-force grid, and the coverage of its intervals.

Half of the data sets are evenly sampled and half have seasons. ℓ is log-uniform from 1 to 125
days, and the true delay is drawn from the whole prior.
"""

import jax
import numpy as np
from scipy.special import logsumexp
from scipy.stats import kstest
from tqdm import tqdm

from tdtutor import ToyModel
from tdtutor.delays.signals import YEAR
from tdtutor.files.records import record

SEED = 0
LEVELS = 0.5, 0.68, 0.9, 0.95


def seasonal_epochs(rng, n, span=1000.0, season=240.0):
    """``n`` sorted, irregular epochs within ``span`` days, in the first ``season`` days of a year.

    The observable time is cut into ``n`` equal slots, and each epoch falls anywhere in its own.
    """
    years, rest = divmod(span, YEAR)
    observable = (np.arange(n) + rng.uniform(size=n)) / n * (years * season + min(rest, season))
    return observable + observable // season * (YEAR - season)


def brute_force(model, y, points):
    """Edges and log masses of a fine grid over the whole prior, from which nothing is dropped.

    ``points`` even cells are joined by a geometric ladder on each side of every cusp, down to
    below the cusp's width σ²ℓ/A². Cusps denser than the cells, which average out, are left alone.
    Last, the 4000 heaviest cells are each split in 16.
    """
    span = model.t_range
    cusps = np.unique(np.round(model.t[:, None] - model.t, 9))
    edges = np.linspace(-span, span, points + 1)
    if (rungs := min(100, points // (2 * len(cusps)))) >= 4:
        narrowest = (model.noise / model.amplitude) ** 2 * model.length_scale / 20
        ladder = np.geomspace(narrowest, max(rungs * (edges[1] - edges[0]), 2 * narrowest), rungs)
        near = cusps[:, None] + np.r_[0, ladder, -ladder]
        edges = np.union1d(edges, np.clip(near, -span, span))

    def weigh(lower, upper):
        log_l = np.asarray(model.log_likelihood((lower + upper) / 2, y))
        return log_l + np.log((upper - lower + 1e-300) / (2 * span))

    log_mass = weigh(edges[:-1], edges[1:])
    heavy = np.argpartition(log_mass, -4000)[-4000:]
    parts = np.linspace(edges[heavy], edges[heavy + 1], 17)
    log_mass[heavy] = logsumexp(weigh(parts[:-1], parts[1:]), axis=0)
    return edges, log_mass


def compare(model, y, points):
    """How far the quadrature is from brute force."""
    posterior = model.posterior(y)
    edges, log_mass = brute_force(model, y, points)
    log_evidence = logsumexp(log_mass)
    cdf = np.append(0, np.cumsum(np.exp(log_mass - log_evidence)))
    return posterior, {
        "evidence_error": abs(posterior.log_evidence - log_evidence),
        # A missed mode of mass m would open a gap of m across it in the distribution function.
        "mass_error": np.ptp(cdf - posterior.cdf(edges)),
        "evaluations": posterior.evaluations,
    }


def study(seed, count, sizes, points):
    def one(i):
        rng = np.random.default_rng([seed, i])
        n = rng.choice(sizes)
        t = seasonal_epochs(rng, n) if i % 2 else np.linspace(0, 1000, n)
        model = ToyModel(t, length_scale=125 ** rng.uniform())
        truth = rng.uniform(-model.t_range, model.t_range)
        y = model.simulate(jax.random.key(rng.integers(2**31)), truth)
        posterior, row = compare(model, y, points)
        return row | {"rank": posterior.cdf(truth)}

    rows = [one(i) for i in tqdm(range(count), mininterval=10)]
    column = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    return {
        "data_sets": count,
        "grid_points": points,
        "worst_evidence_error": column["evidence_error"].max(),
        "worst_mass_error": column["mass_error"].max(),
        "median_evaluations": np.median(column["evaluations"]),
        "coverage": {level: np.mean(abs(column["rank"] - 0.5) < level / 2) for level in LEVELS},
        "ranks_uniform_p": kstest(column["rank"], "uniform").pvalue,
    }


if __name__ == "__main__":
    results = {
        "30–200": study(SEED, 1000, [30, 45, 70, 100, 140, 200], points=2**19),
        "1000": study(SEED + 1, 20, [1000], points=2**21),
    }
    print(results)
    record("exact_posterior", results, seed=SEED)
    for result in results.values():
        assert result["worst_evidence_error"] < 0.01 and result["worst_mass_error"] < 0.01
        assert result["ranks_uniform_p"] > 0.001
