"""Real data, which belongs to its authors: downloaded on first use and checked against a hash.

``TDTUTOR_DATA`` names a folder that already holds the files, under the names in ``registry.txt``.
``TDTUTOR_OFFLINE=1`` forbids downloads. ``TDTUTOR_REQUIRE_DATA=1`` forbids stand-ins.
"""

import functools
import os
from pathlib import Path

import pooch
import requests
from urllib3.util import Retry

RETRY = Retry(5, connect=1, backoff_factor=2, status_forcelist=(429, 500, 502, 503, 504))
"""A busy server gets a minute, or the time that it asks for. No network at all is known at once."""


class Unavailable(OSError):
    """A file could not be downloaded. Chapters then run on a simulated stand-in, and say so."""


@functools.cache
def _store() -> pooch.Pooch:
    store = pooch.create(pooch.os_cache("tdtutor"), base_url="", retry_if_failed=1)
    store.load_registry(Path(__file__).with_name("registry.txt"))
    return store


def fetch(name: str) -> Path:
    """The path of a checked copy of a file, such as ``"lenses/HE0435_Bonvin2016.rdb"``.

    Raises:
        Unavailable: If there is neither a data folder nor a way to download the file.
        OSError: The same under ``TDTUTOR_REQUIRE_DATA``, so that no stand-in takes its place.
        FileNotFoundError: If ``TDTUTOR_DATA`` is set and lacks the file.
        ValueError: If the name is unknown, or the file differs from the published one.
    """
    store = _store()
    if name not in store.registry:
        raise ValueError(f"{name!r} is not one of the book's data files")
    if folder := os.environ.get("TDTUTOR_DATA"):
        path = Path(folder).expanduser() / name
        if not path.is_file():
            raise FileNotFoundError(f"TDTUTOR_DATA is set, but there is no file {path}")
        if pooch.file_hash(path) != store.registry[name]:
            raise ValueError(f"{path} differs from the published file: its SHA-256 does not match")
        return path
    offline, cached = os.environ.get("TDTUTOR_OFFLINE") == "1", store.abspath / name
    try:
        if offline and not (cached.is_file() and pooch.file_hash(cached) == store.registry[name]):
            raise OSError("TDTUTOR_OFFLINE is set")  # here, or pooch would announce a download
        return Path(store.fetch(name, downloader=_download))
    except (OSError, ValueError) as error:  # the latter: a login page in place of the file
        required = os.environ.get("TDTUTOR_REQUIRE_DATA") == "1"
        failure = OSError if required else Unavailable
        raise failure(f"could not download {name}: {error}") from error


def _download(url: str, path: str, _store: object) -> None:
    with requests.Session() as session:
        for scheme in "http://", "https://":
            session.mount(scheme, requests.adapters.HTTPAdapter(max_retries=RETRY))
        response = session.get(url, timeout=(4, 20))
    response.raise_for_status()
    Path(path).write_bytes(response.content)
