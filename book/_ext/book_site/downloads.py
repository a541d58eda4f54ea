"""Sphinx extension: offer each chapter as a notebook that any Jupyter can read and run.

Only Sphinx can fill in quoted numbers and citations, so the download has them written out.
"""

import ast
import re
from functools import partial
from pathlib import Path

import jupytext
from myst_nb.ext.glue.crossref import read_glue_cache


def _number(app, page, match):
    glued = read_glue_cache(app.env.mystnb_config.output_folder, page)
    return ast.literal_eval(glued[match[1]]["data"]["text/plain"])


def _citation(app, match):
    entries, works = app.env.get_domain("cite").bibdata.data.entries, []
    for key in match[2].split(","):
        names = [" ".join(p.prelast_names + p.last_names) for p in entries[key].persons["author"]]
        authors = " and ".join(names) if len(names) < 3 else f"{names[0]} et al."
        year = entries[key].fields["year"]
        works.append(f"{authors} ({year})" if match[1] == "t" else f"{authors} {year}")
    return "; ".join(works) if match[1] == "t" else f"({'; '.join(works)})"


def _offer(app, page, _template, context, doctree):
    if doctree is None or "kernelspec" not in app.env.metadata[page]:
        return
    notebook = jupytext.read(app.env.doc2path(page))
    for cell in notebook.cells:
        cell.source = re.sub(r"\{glue:text\}`(\w+)`", partial(_number, app, page), cell.source)
        cell.source = re.sub(r"\{cite:([tp])\}`(.+?)`", partial(_citation, app), cell.source)
    context["ipynb_source"] = f"{page}.ipynb"  # the theme then adds it to its download menu
    path = Path(app.outdir, "_sources", context["ipynb_source"])
    path.parent.mkdir(parents=True, exist_ok=True)
    jupytext.write(notebook, path)


def setup(app):
    app.connect("html-page-context", _offer)
    return {"parallel_read_safe": True}
