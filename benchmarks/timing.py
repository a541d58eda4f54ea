"""The stopwatch and the table that the benchmarks share."""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import jax
import pandas as pd

from tdtutor.batching import on_cpu
from tdtutor.files.records import record

COMMAND = Path(sys.executable).with_name("tdtutor")


class Timing(NamedTuple):
    """Seconds for the first call, which compiles, and for the best later one."""

    first: float
    best: float


def measure(call: Callable[[], Any], repeats: int = 5) -> Timing:
    """Time ``call`` once, and then ``repeats`` times more."""
    seconds = []
    for _ in range(1 + repeats):
        start = time.perf_counter()
        jax.block_until_ready(call())
        seconds.append(time.perf_counter() - start)
    return Timing(seconds[0], min(seconds[1:]))


def cached_in(folder: str) -> dict[str, str]:
    """An environment in which the command keeps its compiled code in ``folder``."""
    environment = os.environ | {"HOME": folder, "XDG_CACHE_HOME": folder}
    environment.pop("JAX_COMPILATION_CACHE_DIR", None)  # it would make the first run a warm one
    return environment


def report(name: str, rows: list[dict], seed: int = 0) -> None:
    """Print the rows as a table, and store them for the book's page on speed."""
    print(pd.DataFrame(rows).to_string(index=False, float_format="{:.3g}".format, na_rep=""))
    record(name + ("" if on_cpu() else "_gpu"), rows, seed=seed)
