"""What a result must say about itself, so that it can be checked and made again."""

import hashlib
import json
import os
import re
from pathlib import Path
from typing import Any

import numpy as np

import tdtutor

FORMAT = 2
"""The layout of the result files. Files that state none have layout 1."""


def stamp(settings: dict[str, Any], inputs: list[dict[str, Any]]) -> dict[str, Any]:
    """The entries that every result shares."""
    return {
        "version": tdtutor.__version__,
        "format": FORMAT,
        "settings": settings,
        "inputs": inputs,
    }


def of_file(path: str | os.PathLike[str], content: bytes | None = None) -> dict[str, Any]:
    """A file's name as it was given, and the SHA-256 of its bytes, which may be at hand."""
    content = Path(path).expanduser().read_bytes() if content is None else content
    return {"file": os.fspath(path), "sha256": hashlib.sha256(content).hexdigest()}


def of_arrays(*arrays: Any) -> dict[str, Any]:
    """The same for data in memory: the SHA-256 of the numbers, as little-endian float64."""
    numbers = (np.ma.asarray(array, "<f8").filled(np.nan).tobytes() for array in arrays)
    return {"file": None, "sha256": hashlib.sha256(b"".join(numbers)).hexdigest()}


def stem(path: str | os.PathLike[str]) -> str:
    """The name that results take from a file: ``lens`` for ``data/lens.csv.gz``."""
    return Path(re.sub(r"(?i)\.gz$", "", Path(path).name)).stem


def stem_with(stem: str, label: str | None) -> str:
    """The name for one lens of a table. Its label is a user's text, and must not make a path."""
    return stem if label is None else stem + "_" + re.sub(r"[^\w+.−-]+", "_", str(label))


def plain_data(record: dict[str, Any]) -> dict[str, Any]:
    """A copy that is strict JSON: lists for arrays, and ``None`` for NaN and infinity."""
    text = json.dumps(record, default=lambda x: x.tolist() if hasattr(x, "tolist") else str(x))
    return json.loads(text, parse_constant=lambda name: None)
