"""Keep a folder of working copies up to date, without ever losing a reader's work.

Each copy carries a seal: a hash of its name and cells as they were written. Only a file whose seal
still fits is replaced or removed. An edit, a saved run or a new name breaks the seal.
"""

import hashlib
import itertools
import json

import nbformat
from book_contents import pages
from nbformat.v4 import new_markdown_cell

from book_notebooks.convert import convert, notebook
from book_notebooks.editions import START, Lab, file_name

WELCOME = """\
These notebooks are your working copies of the book. Open one, and choose *Run → Run All Cells*.
Then change a value in its cell of parameters, and run all again: figures and numbers follow, and a
sentence that has become untrue is pointed out. Click a folded cell to see its code.

A copy that you have changed, or run and saved, is never overwritten. For a fresh one, rename or
delete yours and start `make lab` again."""


def refresh(folder):
    """Write the start page and a copy of each page."""
    folder.mkdir(parents=True, exist_ok=True)
    fresh = {file_name(page): convert(page, Lab(page)) for page in pages().values()}
    behind = [name for name, copy in fresh.items() if not _write(folder / name, copy)]
    _write(folder / START, _start_page(behind))
    for path in folder.glob("*.ipynb"):
        if path.name not in {START, *fresh} and _untouched(path):
            path.unlink()  # its chapter has a new name or number
    return behind


def _start_page(behind):
    sections = [f"# {pages()['index'].label}: contents\n\n{WELCOME}"]
    for part, members in itertools.groupby(pages().values(), lambda page: page.part):
        lines = [f"## {part or 'Introduction'}\n"]
        for page in members:
            note = " (the book has a newer version than your copy)" * (file_name(page) in behind)
            lines.append(f"- [{page.label}]({file_name(page)}){note}")
        sections.append("\n".join(lines))
    return notebook([new_markdown_cell("\n\n".join(sections))])


def _write(path, copy):
    """Write a copy unless the file is the reader's. Return whether the file stems from it."""
    copy.metadata["tdtutor_seal"] = seal = _seal(path.name, copy)
    if path.exists():
        if _read(path)["metadata"].get("tdtutor_seal") == seal:
            return True
        if not _untouched(path):
            return False
    nbformat.write(copy, path)
    return True


def _untouched(path):
    found = _read(path)
    return found["metadata"].get("tdtutor_seal") == _seal(path.name, found)


def _read(path):
    try:
        return nbformat.read(path, as_version=4)
    except Exception:  # whatever this file is, we did not leave it so
        return notebook([])


def _seal(name, copy):
    cells = [(cell.cell_type, cell.source, cell.get("outputs")) for cell in copy.cells]
    return hashlib.sha256(json.dumps([name, cells]).encode()).hexdigest()
