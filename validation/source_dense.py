"""The fast method's lens, against the exact GP's posterior on small random mocks.

That posterior is found by importance sampling, at the fitted kernel, so it needs no Gaussian.
"""

import jax
import numpy as np

import tdtutor
from tdtutor.files.records import record
from tdtutor.inference import importance
from tdtutor.lensing.mocks import random_mock
from tdtutor.measure.lens.criteria import FitError
from tdtutor.sources import dense

SEED, MOCKS, SIZE, DRAWS = 6000, 10, 48, 400


def exact_lens(scene, fit, rng, draws):
    """Weighted samples of the lens, at the fitted kernel."""
    scale = fit.covariance[np.ix_(scene.geometry, scene.geometry)]
    proposal = importance.Student(*dense.laplace(scene, fit.parameters, scale), degrees=15)

    def log_density(_, lenses):
        points = np.array([scene.shifted(fit.parameters, lens) for lens in lenses])
        return np.array([dense.log_evidence(scene, x) for x in points]) + scene.space.log_prior(
            points
        )

    return importance.sample(log_density, [("", proposal, 0)], rng, enough=0, size=draws, rounds=1)


def compare(seed):
    mock = random_mock(seed, SIZE)
    try:
        result = tdtutor.reconstruct(
            mock.image, noise=mock.noise, pixel_scale=mock.pixel_scale, psf=mock.psf
        )
    except FitError as error:
        return {"seed": seed, "failure": str(error)}
    exact = exact_lens(result.scene, result.fit, np.random.default_rng(seed), DRAWS)
    mean, std = exact.weight @ exact.x, np.sqrt(np.diag(np.cov(exact.x.T, aweights=exact.weight)))
    return {
        "seed": seed,
        "error_ratios": (result.lens_std / std).round(3),
        "offsets": ((result.lens - mean) / std).round(2),
        "effective_draws": round(exact.effective_size),
        "pareto_k": round(exact.pareto_k, 2),
    }


if __name__ == "__main__":
    rows = []
    for seed in range(SEED, SEED + MOCKS):
        rows.append(compare(seed))
        print(rows[-1], flush=True)
        jax.clear_caches()
    record("source_dense", {"size": SIZE, "mocks": rows}, seed=SEED)
