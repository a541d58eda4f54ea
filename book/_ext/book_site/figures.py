"""Number the captions. Sphinx cannot, because a cell's figure reaches it as finished HTML."""

import itertools
import re

from book_contents import pages

FIGURE = re.compile(r'<figure class="td-figure">(.*?<figcaption>)', re.DOTALL)


def _number(_app, name, _template, context, _doctree):
    if name not in pages():
        return
    chapter, count = pages()[name].number, itertools.count(1)

    def numbered(match):
        i = next(count)
        label = f"{chapter}.{i}" if chapter else i
        return f'<figure class="td-figure" id="figure-{i}">{match[1]}<b>Figure {label}.</b> '

    context["body"] = FIGURE.sub(numbered, context["body"])


def setup(app):
    app.connect("html-page-context", _number)
