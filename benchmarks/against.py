"""The main calls in this tree and in an earlier commit, side by side, each in a fresh process."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

ROOT = Path(__file__).parents[1]
RELEASED = "9d6e481"


def workloads() -> dict:
    import jax
    import numpy as np

    import tdtutor
    from tdtutor.files.datasets import fetch
    from tdtutor.lensing import mocks
    from tdtutor.measure.simulate import simulate

    toy, delays = tdtutor.ToyModel(np.linspace(0, 1000, 300)), np.linspace(-1000, 1000, 100_000)
    ys = [toy.simulate(key) for key in jax.random.split(jax.random.key(0), 10)]
    pairs = [simulate(seed, [40.0 * seed - 150]) for seed in range(8)]
    lens, mock = fetch("lenses/HE0435_Bonvin2016.rdb"), mocks.simulate(psf_fwhm=0.1)
    image = {"noise": mock.noise, "pixel_scale": mock.pixel_scale, "psf": mock.psf}
    return {
        "scan of 100,000 delays": (lambda: toy.log_likelihood(delays, ys[0]), 5),
        "10 exact posteriors": (lambda: [toy.posterior(y) for y in ys], 5),
        "2000 quads": (lambda: tdtutor.sample_quads(2000), 2),
        "fit, 8 pairs": (lambda: [tdtutor.fit(pair) for pair in pairs], 2),
        "fit, HE 0435": (lambda: tdtutor.fit(lens), 1),
        "reconstruct, 100×100": (lambda: tdtutor.reconstruct(mock.image, **image), 1),
    }


def timings(source: Path) -> pd.DataFrame:
    """Seconds for the first call, which compiles, and for the best later one."""
    environment = os.environ | {"PYTHONPATH": str(source)}
    environment.pop("JAX_COMPILATION_CACHE_DIR", None)
    output = subprocess.check_output([sys.executable, __file__, "--child"], env=environment)
    return pd.DataFrame(json.loads(output), index=["first", "compiled"]).T


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit", nargs="?", default=RELEASED)
    parser.add_argument("--rounds", type=int, default=2, help="of which the best counts")
    parser.add_argument("--child", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.child:
        from timing import measure

        sys.exit(print(json.dumps({name: measure(*work) for name, work in workloads().items()})))
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", args.commit, "src"], cwd=ROOT)
        subprocess.run(["tar", "-xC", folder], input=archive, check=True)
        sides = {args.commit: Path(folder, "src"), "now": ROOT / "src"}
        rounds = [
            pd.concat({name: timings(source) for name, source in sides.items()}, axis=1)
            for _ in range(args.rounds)
        ]
    best = pd.concat(rounds).groupby(level=0, sort=False).min()
    ratio = pd.concat({"ratio": best["now"] / best[args.commit]}, axis=1)
    print(best.join(ratio).round(2).to_string())
