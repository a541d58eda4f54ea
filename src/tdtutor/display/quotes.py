"""Carry computed numbers into the prose, in the book and in the notebooks made from it."""

import re
from collections.abc import Mapping
from html import escape

from tdtutor.display.page import building_book, minus_signs, publish

PENDING = "[…]"
"""Stands for a number whose cell has not run yet."""

_glued: dict[str, str] = {}


def glue(**texts: object) -> None:
    """Hand formatted numbers to the prose below, where the role ``glue:text`` quotes them."""
    prefix = "application/papermill.record/"  # MyST-NB's mark for output that is kept but hidden
    for name, text in texts.items():
        _glued[name] = minus_signs(str(text))
        if building_book():
            metadata = {"scrapbook": {"name": name, "mime_prefix": prefix}}
            # Quoted, because the role evaluates what it finds: 1,500 would become a tuple.
            publish({prefix + "text/plain": repr(_glued[name])}, metadata)


def quoted(name: str) -> str:
    """The text last glued under a name."""
    return _glued.get(name, PENDING)


def fill(markdown: str, texts: Mapping[str, str]) -> str:
    """Replace each «name» by its text, escaped so that it is not read as Markdown."""

    def escaped(match: re.Match) -> str:
        return re.sub(r"[\\`*_\[\]<>&$|~]", r"\\\g<0>", texts.get(match[1], PENDING))

    return re.sub(r"«(\w+)»", escaped, markdown)


def paragraph(markdown: str, *, fold: str = "") -> None:
    """Display prose, with the glued numbers in place of each «name», folded if given a title."""
    if fold:
        # It hides the next output, since jupyterlab-myst sets no maths inside a <details>.
        style = ".jp-OutputArea-child:has(.td-fold:not([open])) + * {display: none}"
        summary = f"<summary><b>{escape(fold)}</b> (click to open or close)</summary>"
        html = f'<style>{style}</style><details class="td-fold">{summary}</details>'
        publish({"text/html": html, "text/plain": fold})
    text = fill(markdown, _glued)
    publish({"text/markdown": text, "text/plain": text})
