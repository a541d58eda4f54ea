"""The toy model's methods and the samplers, at the usual size and at ten times that."""

import subprocess
import sys
from pathlib import Path

import jax
import numpy as np
from timing import measure, report

from tdtutor import ToyModel, samplers
from tdtutor.samplers.newton import laplace

KEY = jax.random.key(0)


def calls(epochs):
    model = ToyModel(np.linspace(0, 1000, epochs))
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
    }


if __name__ == "__main__":
    rows = {}
    for epochs in (100, 1000):
        for name, call in calls(epochs).items():
            timing = measure(call, repeats=1)
            row = rows.setdefault(name, {"call": name, "first call [s]": timing.first})
            row[f"{epochs} epochs [ms]"] = 1e3 * timing.best
    command = [Path(sys.executable).with_name("tdtutor"), "--help"]
    timing = measure(lambda: subprocess.check_output(command))
    rows["help"] = {"call": "tdtutor --help", "first call [s]": timing.first}
    report("speed_functions", list(rows.values()))
