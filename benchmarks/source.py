"""Source reconstruction from a blind start, beside stochastic variational inference."""

import argparse
import resource
import subprocess
import tempfile
import time

import numpy as np
import pandas as pd
from timing import COMMAND, cached_in, measure, report

import tdtutor
from tdtutor.batching import on_cpu
from tdtutor.lensing.mocks import simulate
from tdtutor.sources import svi

SEED = 0


def fast(size):
    mock, results = simulate(size, seed=SEED), []
    timing = measure(
        lambda: results.append(
            tdtutor.reconstruct(mock.image, noise=mock.noise, pixel_scale=mock.pixel_scale)
        ),
        repeats=1,
    )
    result = results[0]
    return result.scene, {
        "size": size,
        "source parameters": result.scene.parameter_count,
        "first call [s]": timing.first,
        "compiled [s]": timing.best,
        "peak memory [MB]": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
        "13 draws [s]": measure(lambda: result.draw(13), repeats=1).best,
        "largest pull": np.abs((np.array(result.lens) - mock.lens) / result.lens_std).max(),
    }


def command():
    """The example has 100×100 pixels and a PSF. The time includes writing all the results."""
    with tempfile.TemporaryDirectory() as folder:
        line, env = [COMMAND, "reconstruct", "--example"], cached_in(folder)
        timing = measure(
            lambda: subprocess.run(line, cwd=folder, env=env, capture_output=True, check=True), 1
        )
    name = "tdtutor reconstruct --example"
    return {"command": name, "first run [s]": timing.first, "second run [s]": timing.best}


def variational(scene, converge):
    """The whole schedule, or else two rounds of steps. The first round holds the compilation."""
    clock = [time.perf_counter()]
    schedule = {} if converge else {"steps": (svi.CHUNK, svi.CHUNK)}
    history = svi.fit(scene, **schedule, progress=lambda _: clock.append(time.perf_counter()))
    row = {"SVI step [ms]": 1e3 * np.mean(np.diff(clock)[1:]) / svi.CHUNK}
    if converge:
        row["SVI first call [s]"] = clock[-1] - clock[0]
        row["SVI compiled [s]"] = row["SVI step [ms]"] * history[-1].step / 1e3
        late = [snapshot.elbo for snapshot in history[-8:]]
        row["ELBO gain in the last 200 steps"] = np.mean(late[4:]) - np.mean(late[:4])
    return row


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100, 64, 400])
    rows = []
    for size in parser.parse_args().sizes:  # the first also compiles the search, as a user's does
        scene, row = fast(size)
        if size != 100:
            row |= variational(scene, converge=size < 100 or not on_cpu())
        print(pd.Series(row).round(2).to_string(), end="\n\n", flush=True)
        rows.append(row)
    report("speed_source", rows, SEED)
    report("speed_source_command", [command()], SEED)
