"""Lay out a page as a notebook: plain prose, folded code, and an empty cell for each exercise."""

import re

from ipykernel.ipkernel import IPythonKernel
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from book_notebooks import prose

KERNEL = {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"}
EXERCISE = re.compile(r"\*\*\d+\.\*\*")


def convert(page, edition):
    """The notebook of a page.

    The ``edition`` supplies what depends on where the notebook is read: ``link`` (see
    ``prose.blocks``), ``prose_cell(block)``, the ``imports`` that such cells need, and
    ``opening()`` and ``closing()``, the text around the page.
    """
    cells, unanswered, in_exercises = [], False, False
    for item in _items(page, edition):
        is_prose = isinstance(item, prose.Block)
        starts_solution = item.title == "Solution" if is_prose else _folded(item)
        if unanswered and starts_solution:
            cells.append(new_code_cell())
            unanswered = False
        if is_prose and item.text.startswith("## "):
            in_exercises = item.text.startswith("## Exercise")
        unanswered |= is_prose and in_exercises and bool(EXERCISE.match(item.text))
        cells.append(edition.prose_cell(item) if is_prose else _code(item))
    if page.executable:
        next(cell for cell in cells if cell.cell_type == "code").source += f"\n\n{edition.imports}"
    cells[0].source = f"# {page.label}"
    cells.insert(1, new_markdown_cell(edition.opening()))
    cells.append(new_markdown_cell(f"***\n\n{edition.closing()}"))
    return notebook(_joined(cells))


def notebook(cells):
    """Even prose names a kernel: without one, JupyterLab would ask the reader to choose."""
    for i, cell in enumerate(cells):
        cell.id = f"cell-{i}"
    # The kernel would add this, and a notebook that was only read would count as changed.
    language = IPythonKernel.language_info
    return new_notebook(cells=cells, metadata={"kernelspec": KERNEL, "language_info": language})


def folded_cell(label, source):
    """JupyterLab shows the first line of a folded cell, so that line says what is inside."""
    metadata = {"jupyter": {"source_hidden": True}}
    return new_code_cell(f"# {label}\n{source}", metadata=metadata)


def _items(page, edition):
    """Each block of prose, and each code cell."""
    for cell in page.read().cells:
        if cell.cell_type == "markdown":
            yield from prose.blocks(cell.source, page, edition.link)
        else:
            yield cell


def _folded(cell):
    return {"hide-input", "hide-cell"} & set(cell.metadata.get("tags", []))


def _code(cell):
    tags = cell.metadata.get("tags", [])
    if not _folded(cell):
        return new_code_cell(cell.source, metadata={"tags": tags})
    prompt = cell.metadata.get("mystnb", {}).get("code_prompt_show", "Show the code")
    return folded_cell(prompt.removeprefix("Show ").capitalize(), cell.source)


def _joined(cells):
    """Join neighbouring prose, with a new cell at each heading."""
    joined = []
    for cell in cells:
        same_kind = joined and joined[-1].cell_type == cell.cell_type == "markdown"
        if same_kind and not cell.source.startswith("#"):
            joined[-1].source = f"{joined[-1].source}\n\n{cell.source}".rstrip()
            for key, values in cell.metadata.items():
                joined[-1].metadata.setdefault(key, []).extend(values)
        else:
            joined.append(cell)
    return joined
