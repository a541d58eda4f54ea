"""The two places where a notebook is read: among its siblings in JupyterLab, or alone."""

from dataclasses import dataclass
from pathlib import PurePosixPath

from book_contents import Page, pages
from nbformat.v4 import new_markdown_cell, new_output

from book_notebooks.convert import folded_cell
from book_notebooks.prose import GLUE
from tdtutor.display.quotes import PENDING, fill

START = "00-contents.ipynb"


def file_name(page):
    """A name that sorts into reading order."""
    return f"{list(pages()).index(page.name):02}-{PurePosixPath(page.name).name}.ipynb"


@dataclass
class Lab:
    """A working copy. jupyterlab-myst evaluates its numbers whenever their paragraph is run."""

    page: Page
    imports = "from tdtutor.display.quotes import quoted  # for the numbers in the text"

    def link(self, text, target, anchor):
        return f"[{text}]({file_name(target)}{anchor})"

    def prose_cell(self, block):
        text = block.text
        if block.title:
            text = f":::{{admonition}} {block.title}\n:class: dropdown\n{text}\n:::"
        result = {"status": "ok", "data": {"text/plain": repr(PENDING)}, "metadata": {}}
        stored = [{"expression": f'quoted("{n}")', "result": result} for n in GLUE.findall(text)]
        source = GLUE.sub(r'{eval}`quoted("\1")`', text)
        return new_markdown_cell(source, metadata={"user_expressions": stored} if stored else {})

    def opening(self):
        if not self.page.executable:
            return ""
        return f"*Choose Run → Run All Cells for the figures, and the numbers marked {PENDING}.*"

    def closing(self):
        order = list(pages().values())
        i = order.index(self.page)
        before = [f"Previous: {self.link(p.label, p, '')}" for p in order[:i][-1:]]
        after = [f"**Next: {self.link(p.label, p, '')}**" for p in order[i + 1 :][:1]]
        return " · ".join([*before, f"[Contents]({START})", *after])


@dataclass
class Download:
    """A lone notebook, for any Jupyter, with or without jupyterlab-myst.

    Plain Markdown can neither compute nor fold, so prose that must is the output of a folded cell.
    Until the reader runs that cell, it shows the ``numbers`` of the site.
    """

    page: Page
    numbers: dict[str, str]
    imports = "from tdtutor.display.quotes import paragraph  # shows text and its numbers"

    def link(self, text, target, anchor):
        if target == self.page:
            return f"[{text}]({anchor})"
        return f"{text} (chapter {target.number})" if target.number else text

    def prose_cell(self, block):
        if not (block.title or GLUE.search(block.text)):
            return new_markdown_cell(block.text)
        text = GLUE.sub(r"«\1»", block.text)
        fold = f", fold={block.title!r}" if block.title else ""
        stored = {"text/markdown": fill(text, self.numbers), "text/plain": block.title}
        label = f"{block.title}: run this cell to read it" if block.title else "Text"
        cell = folded_cell(label, f'paragraph(r"""\n{text}\n"""{fold})')
        cell.outputs = [new_output("display_data", stored)]
        cell.metadata["collapsed"] = cell.metadata.jupyter["outputs_hidden"] = bool(block.title)
        return cell

    def opening(self):
        return (
            "> This notebook needs the package `tdtutor`, which is not on PyPI. In a clone of its "
            'repository, with Python 3.11 or later, run `pip install ".[book]"`, and open the '
            "notebook with that Python. The numbers in the text are the book's until you run the "
            "cells; then they are yours."
        )

    def closing(self):
        return f"From the book *{pages()['index'].label}*."
