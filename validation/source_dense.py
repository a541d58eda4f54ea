"""The fast method's lens, against the exact GP's posterior on small random mocks.

That posterior is found by importance sampling, at the fitted kernel, so it needs no Gaussian.
"""

import jax
import numpy as np
from scipy.special import softmax
from scipy.stats import multivariate_t

import tdtutor
from tdtutor.files.records import record
from tdtutor.lensing.mocks import random_mock
from tdtutor.sources import dense
from tdtutor.sources.arcs import FitError
from tdtutor.sources.scene import DILATION, LENS

SEED, MOCKS, SIZE, DRAWS = 6000, 10, 48, 400


def exact_lens(scene, fit, rng, draws):
    """The posterior's mean and standard deviation, and the effective number of draws."""
    mean, covariance = dense.laplace(scene, fit.parameters, fit.covariance[LENS, LENS])
    proposal = multivariate_t(mean, covariance, df=15, seed=rng)
    lenses, (centre, width) = proposal.rvs(draws), (part[LENS] for part in scene.prior())
    kernel = fit.parameters[DILATION:]
    log_p = np.array([dense.log_evidence(scene, np.r_[lens, kernel]) for lens in lenses])
    log_p -= np.sum(((lenses - centre) / width) ** 2, axis=1) / 2
    weights = softmax(log_p - proposal.logpdf(lenses))
    std = np.sqrt(np.diag(np.cov(lenses.T, aweights=weights)))
    return weights @ lenses, std, 1 / (weights @ weights)


def compare(seed):
    mock = random_mock(seed, SIZE)
    try:
        result = tdtutor.reconstruct(
            mock.image, noise=mock.noise, pixel_scale=mock.pixel_scale, psf=mock.psf
        )
    except FitError as error:
        return {"seed": seed, "failure": str(error)}
    mean, std, size = exact_lens(result.scene, result.fit, np.random.default_rng(seed), DRAWS)
    return {
        "seed": seed,
        "error_ratios": (result.lens_std / std).round(3),
        "offsets": ((result.lens - mean) / std).round(2),
        "effective_draws": round(size),
    }


if __name__ == "__main__":
    rows = []
    for seed in range(SEED, SEED + MOCKS):
        rows.append(compare(seed))
        print(rows[-1], flush=True)
        jax.clear_caches()
    record("source_dense", {"size": SIZE, "mocks": rows}, seed=SEED)
