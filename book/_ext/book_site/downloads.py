"""Offer each chapter as a notebook that any Jupyter can read and run."""

import ast
import base64
from pathlib import Path

import nbformat
from book_contents import pages
from book_notebooks.convert import convert
from book_notebooks.editions import Download
from myst_nb.ext.glue.crossref import read_glue_cache


def _numbers(app, name):
    glued = read_glue_cache(app.env.mystnb_config.output_folder, name)
    return {key: ast.literal_eval(output["data"]["text/plain"]) for key, output in glued.items()}


def _offer(app, name, _template, context, _doctree):
    page = pages().get(name)
    if page is None or not page.executable:
        return
    content = nbformat.writes(convert(page, Download(page, _numbers(app, name)))).encode()
    context["ipynb_source"] = f"{name}.ipynb"  # the theme then adds it to its download menu
    path = Path(app.outdir, "_sources", context["ipynb_source"])
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    # For _static/download.js.
    app.add_js_file(None, body=base64.b64encode(content).decode(), type="text/x-notebook")


def setup(app):
    app.connect("html-page-context", _offer)
