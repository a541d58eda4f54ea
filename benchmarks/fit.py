"""``tdtutor fit`` as a user runs it, beside PyCS3, and ``tdtutor.fit`` on mocks of growing size."""

import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from timing import COMMAND, cached_in, measure, report

import tdtutor
from tdtutor.files.challenge import RUNGS, challenge_file
from tdtutor.files.datasets import fetch
from tdtutor.files.he0435 import PUBLISHED_DELAYS
from tdtutor.files.light_curves import read_light_curves
from tdtutor.measure.simulate import simulate

MOCKS = {
    "2 images, 220 epochs": {"delays": [40.0]},
    "2 images, 10,000 epochs": {"delays": [40.0], "seasons": 10, "cadence": 0.22},
    "8 images, 220 epochs": {"delays": [40.0, -12.0, 3.0, 75.0, -60.0, 21.0, 98.0]},
}


def command(files: list[Path], cache: str) -> list[float]:
    """Seconds from the command's start to each line of its results."""
    start = time.perf_counter()
    with subprocess.Popen(
        [COMMAND, "fit", "--json", *files],
        env=cached_in(cache),
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    ) as process:
        seconds = [time.perf_counter() - start for _ in process.stdout]
    if process.returncode:
        raise RuntimeError("tdtutor fit failed")
    return seconds


def pycs3_estimate(file: Path) -> None:
    """One spline fit with microlensing and no error bars, started at the published delays."""
    sys.path.append(str(Path(sys.prefix, "peers")))  # where `make benchmark` installs it
    from pycs3.gen import lc_func, splml
    from pycs3.spl import topopt

    published = [0.0, *(delay for delay, _ in PUBLISHED_DELAYS.values())]
    curves = [lc_func.factory(c.t, c.magnitude, c.error) for c in read_light_curves(file)]
    for curve, delay in zip(curves, published, strict=True):
        curve.shifttime(-delay)
        curve.shiftmag(-np.median(curve.mags))
        splml.addtolc(curve, knotstep=150)
    topopt.opt_rough(curves, nit=5, verbose=False)
    topopt.opt_fine(curves, nit=5, verbose=False)
    delays = [curves[0].timeshift - curve.timeshift for curve in curves]
    np.testing.assert_allclose(delays, published, atol=3)


def main() -> None:
    lens = fetch("lenses/HE0435_Bonvin2016.rdb")
    pairs = [challenge_file(rung, pair) for pair in range(1, 7) for rung in RUNGS]
    with tempfile.TemporaryDirectory() as cache:
        [cold], [again, compiled] = command([lens], cache), command([lens, lens], cache)
        batch = command(pairs, cache)
    seconds = {
        "HE 0435, PyCS3 point estimate": measure(partial(pycs3_estimate, lens), repeats=1).best,
        "HE 0435, command, compilation included": cold,
        "HE 0435, command, second run": again,
        "HE 0435, once compiled": compiled - again,
        "challenge pair in a batch, mean": (batch[-1] - batch[0]) / (len(batch) - 1),
    }
    for name, settings in MOCKS.items():
        timing = measure(partial(tdtutor.fit, simulate(0, **settings)), repeats=1)
        seconds |= {f"{name}, first call": timing.first, f"{name}, once compiled": timing.best}
    report("speed_fit", [{"work": name, "time [s]": value} for name, value in seconds.items()])


if __name__ == "__main__":
    main()
