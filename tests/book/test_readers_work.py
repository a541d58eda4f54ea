"""Nothing that a reader has written is collected, rerun, overwritten or deleted."""

import shutil
import subprocess
import sys

import book_contents
import nbformat
import pytest
from book_contents import BOOK, chapters
from book_notebooks import copies
from book_notebooks.convert import notebook
from book_notebooks.editions import START
from nbformat.v4 import new_code_cell, new_output

PAGE = "# {}\n\n```{{code-cell}}\n1 + 1\n```\n"
COPY = "01-one.ipynb"


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Writes a small book with the given chapters, and refreshes the working copies."""
    monkeypatch.setattr(book_contents, "BOOK", tmp_path)

    def write(**titles):
        entries = ", ".join(f"{{file: {name}}}" for name in titles)
        toc = f"root: index\nparts: [{{caption: I, numbered: 1, chapters: [{entries}]}}]"
        (tmp_path / "_toc.yml").write_text(toc)
        for name, title in {"index": "Book", **titles}.items():
            (tmp_path / f"{name}.md").write_text(PAGE.format(title))
        book_contents.pages.cache_clear()
        return copies.refresh(tmp_path / "copies")

    yield write
    book_contents.pages.cache_clear()


def resave(path, change):
    saved = nbformat.read(path, as_version=4)
    change(saved.cells[1])
    nbformat.write(saved, path)


def test_an_untouched_copy_follows_its_chapter(publish, tmp_path):
    publish(one="Old")
    resave(tmp_path / "copies" / COPY, lambda cell: cell.metadata.update(trusted=True))
    assert publish(one="New") == []
    assert "1. New" in (tmp_path / "copies" / COPY).read_text()
    publish(zero="First", one="New")
    names = sorted(path.name for path in (tmp_path / "copies").iterdir())
    assert names == [START, "00-index.ipynb", "01-zero.ipynb", "02-one.ipynb"]


@pytest.mark.parametrize(
    "touch",
    [
        lambda path: resave(path, lambda cell: cell.update(source="2 + 2")),
        lambda path: resave(path, lambda cell: cell.outputs.append(new_output("stream", text="2"))),
        lambda path: nbformat.write(notebook([new_code_cell("mine")]), path),
        lambda path: path.write_text("{ half a notebook"),
    ],
    ids=["edited", "run", "replaced", "damaged"],
)
def test_a_touched_copy_is_kept_and_pointed_out(publish, tmp_path, touch):
    publish(one="Old")
    touch(path := tmp_path / "copies" / COPY)
    mine = path.read_bytes()
    assert publish(one="New") == [COPY]
    assert "newer version" in (path.parent / START).read_text()
    publish(other="The chapter is gone")
    assert path.read_bytes() == mine


def test_a_duplicate_is_the_readers(publish, tmp_path):
    publish(one="Old")
    duplicate = shutil.copy(tmp_path / "copies" / COPY, tmp_path / "copies" / "mine.ipynb")
    publish(one="New")
    assert "1. Old" in duplicate.read_text()


def test_nbmake_collects_the_chapters_alone_and_overwrites_nothing_else(tmp_path):
    book = shutil.copytree(BOOK, tmp_path / "book", ignore=shutil.ignore_patterns("_build"))
    shutil.copy(book / "index.md", book / "likelihood" / "mine.md")
    own = book / "likelihood" / "primer.ipynb"
    nbformat.write(notebook([new_code_cell("1 + 1")]), own)
    mine = own.read_bytes()

    def nbmake(*arguments):
        command = [sys.executable, "-m", "pytest", "--nbmake", "-q", *arguments]
        return subprocess.check_output(command, cwd=tmp_path, text=True).splitlines()

    collected = {line.split("::")[0] for line in nbmake("book", "--collect-only") if "::" in line}
    assert collected == {f"book/{chapter.name}.md" for chapter in chapters()}
    assert "1 passed" in nbmake(own)[-1] and own.read_bytes() == mine
