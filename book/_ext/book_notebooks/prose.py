"""Rewrite MyST prose as the Markdown that every Jupyter renders."""

import posixpath
import re
import textwrap
from typing import NamedTuple

from book_contents import pages
from markdown_it import MarkdownIt
from mdit_py_plugins.colon_fence import colon_fence_plugin
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from myst_parser.mdit_to_docutils.base import default_slugify

from book_notebooks import api, citations

GLUE = re.compile(r"\{glue:text\}`(\w+)`")
CITE = re.compile(r"\{cite:([tp])\}`(.+?)`")
LINK = re.compile(r"\[([^\[\]]+)\]\((?=[\w./-]+\.md|#)(?:([\w./-]+)\.md)?(?:#([\w-]+))?\)")

PARSER = MarkdownIt("commonmark").enable("table")
PARSER.use(colon_fence_plugin).use(deflist_plugin).use(dollarmath_plugin)


class Block(NamedTuple):
    """A paragraph, list, table or the like. With a title, it is folded under that."""

    text: str
    title: str = ""


def blocks(source, page, link):
    """The blocks of a cell of ``page``. Quoted numbers stay as roles.

    ``link(text, target, anchor)`` writes a link to a page, with a Jupyter anchor or none.
    """

    def relink(match):
        text, file, slug = match.groups()
        name = posixpath.normpath(posixpath.join(page.name, "..", file)) if file else page.name
        return link(text, pages()[name], _anchor(pages()[name], slug) if slug else "")

    def cite(match):
        return citations.cite(re.findall(r"\w+", match[2]), in_sentence=match[1] == "t")

    return _plain_blocks(CITE.sub(cite, LINK.sub(relink, source)))


def _anchor(page, slug):
    """Sphinx names a heading by its slug, and Jupyter by its text."""
    cells = [cell.source for cell in page.read().cells if cell.cell_type == "markdown"]
    headings = re.findall(r"(?m)^#+ (.+)", "\n".join(cells))
    return "#" + {default_slugify(h): h for h in headings}[slug].replace(" ", "-")


def _plain_blocks(source):
    lines, found = source.splitlines(), []
    for token in PARSER.parse(source):
        if token.level == 0 and token.map:
            text = "\n".join(lines[slice(*token.map)]).rstrip()
            if directive := re.match(r"\{([\w-]+)\} *(.*)", token.info):
                found.append(_directive(*directive.groups(), token.content))
            else:
                found.append(Block(_definitions(text) if token.type == "dl_open" else text))
    return found


def _directive(name, title, content):
    options, body = re.match(r"((?::[\w-]+:.*\n)*)((?s:.*))", content).groups()
    match name:
        case "admonition":
            inside = "\n\n".join(block.text for block in _plain_blocks(body))
            if "dropdown" in options:
                return Block(inside, title)
            return Block(textwrap.indent(f"**{title}**\n\n{inside}", "> ", lambda _line: True))
        case "glossary":
            terms = sorted(re.split(r"\n\n(?=\S)", body.strip()), key=str.lower)
            return Block("\n\n".join(_term(*term.split("\n", 1)) for term in terms))
        case "bibliography":
            return Block(citations.bibliography())
        case "eval-rst":
            return Block(api.reference(body))
    raise ValueError(f"the directive {{{name}}} has no form in a notebook")


def _definitions(text):
    entries = re.findall(r"(.+)\n+:( .*(?:\n+  .*)*)", text)
    return "\n\n".join(_term(term, " " + meaning) for term, meaning in entries)


def _term(term, meaning):
    return f"**{term}.** {textwrap.dedent(meaning)}"
