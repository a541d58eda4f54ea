import pytest


@pytest.fixture
def static(monkeypatch):
    monkeypatch.setenv("TDTUTOR_STATIC", "1")


@pytest.fixture
def shown(monkeypatch):
    """Each output that the test displays."""
    bundles = []
    monkeypatch.setattr("IPython.display.display", lambda bundle, **_: bundles.append(bundle))
    return bundles
