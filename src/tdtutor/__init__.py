"""Time delays of lensed quasars and lensed-source reconstruction, in JAX.

Importing the package switches JAX to float64, which the likelihoods need. The public names load
on first use, so that the command line starts at once.
"""

import importlib
import os
import sys
from typing import Any

__version__ = "0.2.0"

if "jax" in sys.modules:
    sys.modules["jax"].config.update("jax_enable_x64", True)
else:
    os.environ["JAX_ENABLE_X64"] = "1"

_HOMES = {
    "ToyModel": "tdtutor.delays.toy",
    "fit": "tdtutor.fitting",
    "reconstruct": "tdtutor.reconstruction",
    "sample_quads": "tdtutor.population",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tdtutor' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
