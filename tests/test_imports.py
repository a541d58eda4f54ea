"""Imports run one way: from the edges through the tools to the core."""

import re
from pathlib import Path

import pytest

import tdtutor

BASE = {"checks", "batching", "epochs", "inference"}
ALLOWED = {
    "inference": {"inference"},
    "delays": BASE | {"delays"},
    "lensing": BASE | {"lensing"},
    "sources": BASE | {"lensing", "sources"},
    "samplers": BASE | {"delays", "samplers"},
    "measure": BASE | {"delays", "lensing", "sources", "measure"},
}


@pytest.mark.parametrize("folder", ALLOWED)
def test_a_folder_imports_only_from_below(folder):
    for file in (Path(tdtutor.__file__).parent / folder).rglob("*.py"):
        imported = re.findall(r"from tdtutor(?:\.| import )(\w+)", file.read_text("utf-8"))
        assert set(imported) <= ALLOWED[folder], file
