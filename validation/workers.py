"""The process pool that the studies share."""

import multiprocessing
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any

from tqdm import tqdm


def run_all(job: Callable[..., Any], cases: Sequence[tuple]) -> list[Any]:
    """``[job(*case) for case in cases]``, with one process per core."""
    os.environ.update(JAX_PLATFORMS="cpu", OPENBLAS_NUM_THREADS="1")
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        results = pool.map(job, *zip(*cases, strict=True))
        return list(tqdm(results, total=len(cases), disable=None))
