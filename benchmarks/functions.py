"""The smaller public calls, at the usual size and at ten times that."""

import subprocess

import jax
import numpy as np
from timing import COMMAND, measure, report

from tdtutor import ToyModel, samplers
from tdtutor.lensing import quads
from tdtutor.lensing.cosmology import Z_LENS, Z_SOURCE, days_per_square_arcsec
from tdtutor.lensing.images import find_images
from tdtutor.lensing.imaging import render
from tdtutor.lensing.mocks import REFERENCE_LENS, random_galaxy
from tdtutor.lensing.powerlaw import Lens
from tdtutor.samplers.newton import laplace

KEY = jax.random.key(0)


def calls(times):
    """The usual size is 100 epochs, 100×100 pixels, or 1000 lenses."""
    shape, galaxy = (round(100 * times**0.5),) * 2, random_galaxy()
    drawn = quads.draw(np.random.default_rng(0), 1000 * times)
    lenses, solve = Lens(*drawn[list(Lens._fields)].to_numpy().T), jax.vmap(find_images)
    model = ToyModel(np.linspace(0, 1000, 100 * times))
    y = model.simulate(KEY)
    jax.clear_caches()  # so that each first call compiles
    target = samplers.delay_target(model, y)
    return {
        "simulate": lambda: model.simulate(KEY),
        "log_likelihood, one delay": lambda: model.log_likelihood(10.0, y),
        "expected_log_likelihood, one delay": lambda: model.expected_log_likelihood(20.0),
        "posterior": lambda: model.posterior(y),
        "nested_sampling": lambda: samplers.nested_sampling(KEY, target),
        "tempered_smc": lambda: samplers.tempered_smc(KEY, target),
        "parallel_tempering": lambda: samplers.parallel_tempering(KEY, target),
        "local_chain": lambda: samplers.local_chain(KEY, target, 1.0),
        "laplace": lambda: laplace(target, 10.0),
        "render": lambda: render(REFERENCE_LENS, galaxy, shape, 5 / shape[0]),
        "find_images": lambda: solve(lenses),
        "days_per_square_arcsec": lambda: days_per_square_arcsec(
            drawn.H0, drawn.Om0.to_numpy(), Z_LENS, Z_SOURCE
        ),
    }


if __name__ == "__main__":
    rows = {}
    for size, times in {"usual": 1, "ten times": 10}.items():
        for name, call in calls(times).items():
            timing = measure(call, repeats=1)
            row = rows.setdefault(name, {"call": name, "first call [s]": timing.first})
            row[f"{size} [ms]"] = 1e3 * timing.best
    timing = measure(lambda: subprocess.check_output([COMMAND, "--help"]))
    rows["help"] = {"call": "tdtutor --help", "first call [s]": timing.first}
    report("speed_functions", list(rows.values()))
