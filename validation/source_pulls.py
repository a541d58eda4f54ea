"""Are the lens's error bars honest? Blind fits to random mocks, and to sources from the prior."""

import argparse
import multiprocessing
import os

import jax
import numpy as np

import tdtutor
from tdtutor.files.records import record
from tdtutor.lensing.mocks import random_mock, simulate
from tdtutor.measure.lens import ascent
from tdtutor.measure.lens.criteria import FitError
from tdtutor.sources import evidence

SEED, CUSPS = 5000, 8
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # the workers share one GPU


def reconstruct(mock):
    return tdtutor.reconstruct(
        mock.image, noise=mock.noise, pixel_scale=mock.pixel_scale, psf=mock.psf
    )


def cusp(seed):
    """A harder case: a bright de Vaucouleurs source, far sharper at its centre than a pixel."""
    mock = random_mock(seed)
    galaxy = mock.galaxy._replace(sersic_index=4.0, detail=0.0)
    return simulate(lens=mock.lens, galaxy=galaxy, peak=60.0, psf_fwhm=0.1, seed=seed)


def blind_fit(seed, make=random_mock):
    mock = make(seed)
    row = {"seed": seed, "clumpy": mock.galaxy.detail > 0, "psf": mock.psf is not None}
    try:
        result = reconstruct(mock)
    except FitError as error:
        return row | {"failure": str(error)}
    finally:
        jax.clear_caches()
    pulls = (np.array(result.lens) - mock.lens) / result.lens_std
    return row | {"pulls": pulls.round(2).tolist(), "reduced_chi2": round(result.reduced_chi2, 3)}


def prior_pulls(count):
    """Take one fit as the truth, and fit data drawn from its prior, starting 2σ off."""
    result, rng = reconstruct(random_mock(SEED + 3, size=64)), np.random.default_rng(SEED)
    scene, lens, pulls = result.scene, result.scene.geometry, []
    for seed in range(count):
        data = evidence.simulate(scene, result.fit.system, *evidence.unit_normals(scene, rng))[:, 0]
        start = rng.multivariate_normal(result.lens, 4 * result.fit.covariance[np.ix_(lens, lens)])
        moved = scene._replace(data=data, start=scene.shifted(scene.start, start))
        fit = ascent.fit(moved, seed=seed)
        pulls.append((fit.parameters[lens] - result.lens) / np.sqrt(np.diag(fit.covariance))[lens])
    return pulls


def rms(pulls):
    return round(float(np.sqrt(np.mean(np.square(pulls)))), 3)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mocks", type=int, default=24)
    parser.add_argument("--workers", type=int, default=1)
    args = parser.parse_args()

    with multiprocessing.get_context("spawn").Pool(args.workers) as pool:
        drawn, rows = pool.apply_async(prior_pulls, (20,)), []
        for row in pool.imap_unordered(blind_fit, range(SEED, SEED + args.mocks)):
            print(row, flush=True)
            rows.append(row)
        pulls = [row["pulls"] for row in rows if "pulls" in row]
        results = {
            "rms_pull": rms(pulls),
            "failures": len(rows) - len(pulls),
            "prior_rms_pull": rms(drawn.get()),
        }
        cusps = pool.starmap(blind_fit, [(SEED + 400 + i, cusp) for i in range(CUSPS)])
    results["cusp_rms_pull"] = rms([row["pulls"] for row in cusps if "pulls" in row])
    print(results)
    rows.sort(key=lambda row: row["seed"])
    record("source_pulls", results | {"mocks": rows, "cusps": cusps}, seed=SEED)
