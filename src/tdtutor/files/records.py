"""Results of the long studies and benchmarks, stored with the package for the book to quote."""

import json
import os
import platform
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Any

import jax

from tdtutor.files.code_hash import code_hash

FOLDER = Path(__file__).parents[1] / "results"


def device() -> str:
    """The hardware that JAX computes on, in words."""
    first = jax.devices()[0]
    if first.platform == "cpu":
        return f"{os.cpu_count()} CPU cores ({platform.machine()})"
    return first.device_kind


def record(name: str, results: Any, *, seed: int) -> None:
    """Store results with the command, seed, commit, code and device that made them.

    In a copy without git history, ``TDTUTOR_COMMIT`` gives the commit.
    """
    describe = ["git", "describe", "--always", "--dirty"]
    entry = {
        "command": shlex.join(["python", os.path.relpath(sys.argv[0]), *sys.argv[1:]]),
        "seed": seed,
        "commit": os.environ.get("TDTUTOR_COMMIT")
        or subprocess.check_output(describe, cwd=FOLDER.parent, text=True).strip(),
        "code": code_hash(Path(sys.argv[0])),
        "device": device(),
        "jax": jax.__version__,
        "results": results,
    }
    text = json.dumps(entry, indent=1, default=lambda array: array.tolist())
    FOLDER.mkdir(exist_ok=True)
    (FOLDER / f"{name}.json").write_text(text + "\n", encoding="utf-8")


def recorded(name: str) -> dict[str, Any]:
    """A stored entry: its ``results``, ``command``, ``seed``, ``commit`` and ``device``."""
    return json.loads((FOLDER / f"{name}.json").read_text(encoding="utf-8"))


def stale(entry: dict[str, Any], root: Path) -> bool:
    """Whether the code behind a stored entry has changed, in the checkout at ``root``."""
    script = root / shlex.split(entry["command"])[1]
    return not script.is_file() or entry.get("code") != code_hash(script)


def provenance(entry: dict[str, Any]) -> str:
    """Where a stored entry came from, as a phrase for the page that quotes it."""
    return "{command}, seed {seed}, commit {commit}, on {device}".format(**entry)
