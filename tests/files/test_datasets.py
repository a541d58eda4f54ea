import functools
import hashlib
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pooch
import pytest

from tdtutor.files import datasets, he0435


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A folder on a local server, whose ``curve.txt`` is the only registered file."""
    folder = tmp_path / "served"
    folder.mkdir()
    (folder / "curve.txt").write_bytes(b"1 2 3")
    handler = functools.partial(SimpleHTTPRequestHandler, directory=folder)
    server = HTTPServer(("127.0.0.1", 0), handler)
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    registry = {"curve.txt": hashlib.sha256(b"1 2 3").hexdigest()}
    store = pooch.create(
        tmp_path / "cache", f"http://127.0.0.1:{server.server_port}/", registry=registry
    )
    monkeypatch.setattr(datasets, "_store", lambda: store)
    monkeypatch.delenv("TDTUTOR_DATA", raising=False)
    monkeypatch.delenv("TDTUTOR_OFFLINE")
    yield folder
    server.shutdown()
    server.server_close()


def test_a_file_is_downloaded_once(served, monkeypatch):
    assert datasets.fetch("curve.txt").read_bytes() == b"1 2 3"
    monkeypatch.setenv("TDTUTOR_OFFLINE", "1")
    assert datasets.fetch("curve.txt").read_bytes() == b"1 2 3"


@pytest.mark.parametrize("damaged", [False, True])
def test_offline_nothing_is_downloaded_or_announced(served, monkeypatch, damaged):
    if damaged:
        datasets.fetch("curve.txt").write_bytes(b"1 2")
    logged = []
    monkeypatch.setattr(pooch.get_logger(), "handle", logged.append)
    monkeypatch.setenv("TDTUTOR_OFFLINE", "1")
    with pytest.raises(datasets.Unavailable, match="TDTUTOR_OFFLINE"):
        datasets.fetch("curve.txt")
    assert not logged


def test_a_failed_or_altered_download_is_unavailable(served):
    (served / "curve.txt").write_bytes(b"<html>Please log in</html>")
    with pytest.raises(datasets.Unavailable, match="hash"):
        datasets.fetch("curve.txt")
    (served / "curve.txt").unlink()
    with pytest.raises(datasets.Unavailable, match="404"):
        datasets.fetch("curve.txt")


def test_a_rate_limit_is_waited_out(served, monkeypatch):
    answers, serve = [429, 503], SimpleHTTPRequestHandler.do_GET
    monkeypatch.setattr(
        SimpleHTTPRequestHandler,
        "do_GET",
        lambda self: self.send_error(answers.pop()) if answers else serve(self),
    )
    monkeypatch.setattr(datasets, "RETRY", datasets.RETRY.new(backoff_factor=0))
    assert datasets.fetch("curve.txt").read_bytes() == b"1 2 3" and not answers


def test_required_data_are_never_replaced_by_a_stand_in(tmp_path, monkeypatch):
    monkeypatch.delenv("TDTUTOR_DATA", raising=False)
    monkeypatch.setenv("TDTUTOR_REQUIRE_DATA", "1")
    monkeypatch.setattr(datasets._store(), "path", tmp_path)
    with pytest.raises(OSError, match="could not download"):
        he0435.load()


def test_a_data_folder_is_checked_and_never_replaced_by_a_stand_in(served, monkeypatch):
    monkeypatch.setenv("TDTUTOR_DATA", str(served))
    assert datasets.fetch("curve.txt") == served / "curve.txt"
    (served / "curve.txt").write_bytes(b"1 2 4")
    with pytest.raises(ValueError, match="SHA-256"):
        datasets.fetch("curve.txt")
    (served / "curve.txt").unlink()
    with pytest.raises(FileNotFoundError, match="TDTUTOR_DATA"):
        datasets.fetch("curve.txt")


def test_without_folder_or_network_the_look_alike_says_what_it_is(tmp_path, monkeypatch):
    monkeypatch.delenv("TDTUTOR_DATA", raising=False)
    monkeypatch.setattr(datasets._store(), "path", tmp_path)
    data = he0435.load()
    assert data.simulated and data.magnitudes.shape == data.errors.shape == (4, len(data.t))


def test_the_real_curves(real_data):
    data = he0435.load()
    assert not data.simulated and data.magnitudes.shape == (4, 884)
    assert np.all(np.diff(data.t) > 0) and np.all((data.errors > 0) & (data.errors < 0.2))
