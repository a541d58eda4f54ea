"""Sphinx extension: keep executed chapters only as long as what made them is unchanged.

Jupyter Book's cache looks at a chapter's own cells alone. Here the cache's folder is named after
everything else that shapes the output: the package's source, the libraries, scale, data and device.
"""

import functools
import hashlib
import os
import shutil
from importlib.metadata import distributions
from pathlib import Path

from book_contents import BOOK

import tdtutor
from tdtutor import scale
from tdtutor.files.records import device


def prepare_environment():
    """Settings that the chapters' kernels inherit."""
    os.environ["TDTUTOR_STATIC"] = "1"
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # chapters run side by side instead
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # kernels share the GPU
    if folder := os.environ.get("TDTUTOR_DATA"):  # each kernel starts in its chapter's folder
        os.environ["TDTUTOR_DATA"] = str(Path(folder).expanduser().resolve())


def fingerprint(package):
    """A hash of all that shapes a chapter's output, apart from the chapter."""
    versions = sorted({f"{d.name} {d.version}" for d in distributions()})
    settings = [scale.current(), device(), os.environ.get("TDTUTOR_DATA"), versions]
    digest = hashlib.sha256(repr(settings).encode())
    for path in sorted(package.rglob("*")):
        if path.is_file() and "__pycache__" not in path.parts:
            digest.update(str(path.relative_to(package)).encode() + path.read_bytes())
    return digest.hexdigest()[:16]


@functools.cache
def cache_folder():
    """The current cache. Outdated ones are deleted."""
    folder = BOOK / "_build" / "executed" / fingerprint(Path(tdtutor.__file__).parent)
    folder.mkdir(parents=True, exist_ok=True)
    for other in set(folder.parent.iterdir()) - {folder}:
        shutil.rmtree(other)
    return folder


def executed_copy(chapter):
    """Where a chapter is run as a notebook file."""
    return cache_folder() / chapter.resolve().relative_to(BOOK).with_suffix(".ipynb")


def _configure(app, config):
    config.nb_execution_cache_path = config.tdtutor_cache = str(cache_folder() / "cache")
    config.html_theme_options["extra_footer"] = (
        f"<p>Computed on {device()} at {scale.current()} scale.</p>"
    )


def _reread_after_each_run(app, docname, _source):
    if (copy := executed_copy(Path(app.env.doc2path(docname)))).exists():
        app.env.note_dependency(str(copy))


def setup(app):
    prepare_environment()
    app.add_config_value("tdtutor_cache", "", rebuild="env")
    app.connect("config-inited", _configure)
    app.connect("source-read", _reread_after_each_run)
    return {"parallel_read_safe": True}
