"""The book's pages in reading order. A file that ``_toc.yml`` does not list is none of ours."""

import functools
import itertools
from dataclasses import dataclass
from pathlib import Path

import jupytext
import yaml

BOOK = Path(__file__).resolve().parents[1]


@dataclass(frozen=True)
class Page:
    name: str  # as in the table of contents: likelihood/primer
    part: str
    number: int | None  # of the chapter; the front page and the reference have none

    @property
    def path(self):
        return BOOK / f"{self.name}.md"

    @property
    def label(self):
        """The title, after the chapter's number."""
        lines = self.path.read_text(encoding="utf-8").splitlines()
        title = next(line.removeprefix("# ") for line in lines if line.startswith("# "))
        return f"{self.number}. {title}" if self.number else title

    @property
    def executable(self):
        return "kernelspec" in self.read().metadata

    def read(self):
        """The page as a notebook."""
        return jupytext.read(self.path, fmt="md:myst")


@functools.cache
def pages():
    """Each page, by name."""
    toc = yaml.safe_load((BOOK / "_toc.yml").read_text(encoding="utf-8"))
    found, numbers = [Page(toc["root"], "", None)], itertools.count(1)
    for part in toc["parts"]:
        for entry in part["chapters"]:
            number = next(numbers) if part.get("numbered") else None
            found.append(Page(entry["file"], part["caption"], number))
    return {page.name: page for page in found}


def chapters():
    """The pages that have code to run."""
    return [page for page in pages().values() if page.executable]
