import os
import sys
from pathlib import Path

import matplotlib
import pytest
from hypothesis import settings

import tdtutor  # noqa: F401  (switches float64 on before a test builds an array)

sys.path.insert(0, str(Path(__file__).parents[1] / "book" / "_ext"))
matplotlib.use("agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def no_downloads(monkeypatch):
    monkeypatch.setenv("TDTUTOR_OFFLINE", "1")


@pytest.fixture
def real_data():
    """For tests of the real files, which run only where a folder holds them."""
    if not os.environ.get("TDTUTOR_DATA"):
        pytest.skip("TDTUTOR_DATA is not set")
