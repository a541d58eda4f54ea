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


def of_file(path: str | os.PathLike[str]) -> dict[str, Any]:
    """A file's name as it was given, and the SHA-256 of its bytes."""
    with Path(path).expanduser().open("rb") as file:
        return {"file": os.fspath(path), "sha256": hashlib.file_digest(file, "sha256").hexdigest()}


def of_arrays(*arrays: Any) -> dict[str, Any]:
    """The same for data in memory: the SHA-256 of the numbers, as little-endian float64."""
    numbers = (np.ma.asarray(array, "<f8").filled(np.nan).tobytes() for array in arrays)
    return {"file": None, "sha256": hashlib.sha256(b"".join(numbers)).hexdigest()}


def stem(path: str | os.PathLike[str]) -> str:
    """The name that results take from a file: ``lens`` for ``data/lens.csv.gz``."""
    return Path(re.sub(r"(?i)\.(gz|bz2|xz)$", "", Path(path).name)).stem


def plain_data(record: dict[str, Any]) -> dict[str, Any]:
    """A copy that is strict JSON: lists for arrays, and ``None`` for NaN and infinity."""
    text = json.dumps(record, default=lambda array: array.tolist())
    return json.loads(text, parse_constant=lambda name: None)
