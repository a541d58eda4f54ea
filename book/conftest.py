"""Let ``pytest --nbmake book`` run the MyST chapters, and hand its results to the book build."""

import sys
from pathlib import Path

import jupyter_cache
import jupytext
import nbformat
import pytest
from jupyter_cache.base import CacheBundleIn
from nbmake.pytest_items import NotebookItem

sys.path.insert(0, str(Path(__file__).parent / "_ext"))
from book_cache import cache_folder, executed_copy, prepare_environment
from book_contents import BOOK, chapters

from tdtutor.display.page import STAND_IN

CHAPTERS = {chapter.path for chapter in chapters()}


def cache():
    return jupyter_cache.get_cache(cache_folder() / "cache")


def pytest_addoption(parser):
    parser.addoption("--only-stale", action="store_true", help="skip chapters that are up to date")


def pytest_configure(config):
    prepare_environment()
    cache().list_cache_records()  # creates the database before the workers race to
    config.option.nbmake_timeout = 3600


def pytest_ignore_collect(collection_path):
    """Leave out all but the chapters and their folders: the rest may be a reader's own work."""
    path = collection_path.resolve()
    if path.is_relative_to(BOOK) and not any(c.is_relative_to(path) for c in CHAPTERS):
        return True
    return None


def pytest_collect_file(file_path, parent):
    if parent.config.option.nbmake and file_path.resolve() in CHAPTERS:
        return Chapter.from_parent(parent, path=file_path)
    return None


class Chapter(pytest.File):
    def collect(self):
        yield ChapterRun.from_parent(self, filename=str(executed_copy(self.path)))


class ChapterRun(NotebookItem):
    def setup(self):
        self.notebook, self.copy = jupytext.read(self.path), Path(self.filename)
        if self.config.getoption("only_stale") and self.up_to_date():
            pytest.skip("up to date")

    def up_to_date(self):
        try:
            _, merged = cache().merge_match_into_notebook(self.notebook)
        except KeyError:
            return False
        return STAND_IN not in nbformat.writes(merged)  # the real data may be in reach by now

    def runtest(self):
        self.copy.parent.mkdir(parents=True, exist_ok=True)
        nbformat.write(self.notebook, self.copy)
        with pytest.MonkeyPatch.context() as patch:  # for our copy alone
            patch.setattr(self.config.option, "overwrite", True)
            super().runtest()
        executed = nbformat.read(self.copy, as_version=4)
        for cell in executed.cells:
            cell.metadata.pop("execution", None)  # timestamps, which would spoil the cache's match
        bundle = CacheBundleIn(executed, str(self.path))
        cache().cache_notebook_bundle(bundle, check_validity=False, overwrite=True)

    def reportinfo(self):
        return self.path, 0, self.path.name
