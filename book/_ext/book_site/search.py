"""Give the search page the book's prose, section by section, and ``search.js`` to rank it.

Sphinx's own search wants every word of a question on the page, and takes code for text.
"""

import json
import shutil
from pathlib import Path

import yaml
from book_contents import pages
from bs4 import BeautifulSoup

HERE = Path(__file__).parent
NOT_PROSE = (
    "script, style, pre, summary, thead, div.math, "
    ".admonition-title, .headerlink, .section-number, .toctree-wrapper"
)
PASSAGES = ["p", "tr", "dt", "figcaption"]


def sections(html):
    """A page's passages of prose, under the heading or API name that they follow."""
    article = BeautifulSoup(html, "html.parser").select_one("article.bd-article")
    for lead_in in article.select("p:has(+ div.math, + div[class^='highlight'])"):
        lead_in.append(" …")
    for element in article.select(NOT_PROSE):
        element.extract()
    for cell in article.select("td:not(:last-child)"):
        cell.append(" · ")
    found = []
    for element in article.find_all(["h1", "h2", "h3", *PASSAGES]):
        text = " ".join(element.get_text().split())
        if element.name[0] == "h":
            found.append({"heading": text, "anchor": element.parent["id"], "passages": []})
        elif element.name == "dt":
            if anchor := element.get("id"):  # a term of the glossary, or a name of the API
                heading = anchor if "sig" in element.get("class", []) else text
                found.append({"heading": heading, "anchor": anchor, "passages": []})
            elif not element.find_parent(class_="field-list"):
                found[-1]["passages"].append(text)
        elif text and not element.find_parent(PASSAGES):
            found[-1]["passages"].append(text)
    return [section for section in found if section["passages"]]


def _write_index(app, error):
    if error or app.builder.name != "html":
        return
    hints = yaml.safe_load((HERE / "search.yml").read_text(encoding="utf-8"))
    index = {"synonyms": hints["synonyms"], "pages": []}
    for name, page in pages().items():
        html = Path(app.outdir, f"{name}.html").read_text(encoding="utf-8")
        entry = {"name": name, "label": page.label, "keywords": hints["keywords"].get(name, "")}
        index["pages"].append(entry | {"sections": sections(html)})
    static = Path(app.outdir, "_static")
    # A script and not JSON, which a page opened from disk may not fetch.
    (static / "prose.js").write_text(f"const PROSE = {json.dumps(index)};", encoding="utf-8")
    shutil.copy(HERE / "search.js", static)


def _add_scripts(app, name, _template, _context, _doctree):
    if name == "search":
        for script in "prose.js", "search.js", app.config.mathjax_path:
            app.add_js_file(script, loading_method="defer")


def setup(app):
    app.connect("html-page-context", _add_scripts)
    app.connect("build-finished", _write_index)
