"""Open every built page, as a reader with no kernel and no network would."""

import re
from pathlib import Path

import jupytext
import nbformat
import pytest
from nbclient import NotebookClient

BOOK = Path(__file__).parents[2] / "book"
PAGES = re.findall(r"(?:file|root): (\S+)", (BOOK / "_toc.yml").read_text())

PROSE = """() => {
  const article = document.querySelector("article").cloneNode(true);
  article.querySelectorAll("pre, code, script, style, mjx-container").forEach((e) => e.remove());
  return article.textContent;
}"""
LIGHTNESS = """(selector) => [...document.querySelectorAll(selector)].map(
  (e) => Math.min(...getComputedStyle(e).color.match(/\\d+/g).slice(0, 3)))"""


@pytest.mark.parametrize("name", PAGES)
def test_page(tab, name):
    path = BOOK / "_build" / "html" / f"{name}.html"
    if not path.exists():
        pytest.fail("the book is not built: run `make book` first")
    assert path.stat().st_size < 4e6
    tab.goto(path.as_uri())

    if tab.locator(".math").count():
        tab.wait_for_function("() => window.MathJax?.startup?.promise?.then(() => true)")
    assert not tab.locator(
        ".math:not(:has(mjx-container)), mjx-merror, [style*='color: red']"
    ).all()
    assert not re.search(r"\$|\\[a-zA-Z(\[]|\{glue|\{cite", tab.evaluate(PROSE))
    assert not tab.locator(".pasted-text", has_text=re.compile(r"^\(|^'|\bnan\b")).all()
    for picture in tab.locator("article img").all():
        assert picture.get_attribute("alt") and picture.evaluate("(e) => e.naturalWidth")

    for figure in tab.locator(".td-slider").all():
        for control in figure.locator("input").all():
            move_by_keyboard_and_mouse(control, figure.locator("img"))
    assert tab.url == path.as_uri(), "the arrow keys turned the page"

    tab.set_viewport_size({"width": 375, "height": 700})
    assert tab.evaluate("document.documentElement.scrollWidth") <= 375
    tab.evaluate("document.documentElement.dataset.theme = 'dark'")
    assert all(value > 128 for value in tab.evaluate(LIGHTNESS, ".td-slider :is(span, output), td"))

    assert not tab.outside
    assert not [error for error in tab.errors if "THEBE_JS_URL" not in error]  # the theme's own


def move_by_keyboard_and_mouse(control, picture):
    control.press("Home")
    first = picture.get_attribute("src")
    control.press("ArrowRight")
    assert control.input_value() == "1" and picture.get_attribute("src") != first
    control.press("Home")
    seen = picture.screenshot()
    box = control.bounding_box()
    control.click(position={"x": box["width"] - 2, "y": box["height"] / 2})
    assert control.input_value() == control.get_attribute("max")
    assert picture.screenshot() != seen


def downloaded(tab, name):
    page = BOOK / "_build" / "html" / f"{name}.html"
    tab.goto(page.as_uri())
    link = tab.locator(".dropdown-download-buttons a", has_text=".ipynb").first
    return nbformat.read(page.parent / link.get_attribute("href"), as_version=4)


def test_each_download_holds_its_chapter(tab):
    chapters = {name: jupytext.read(BOOK / f"{name}.md") for name in PAGES}
    for name, chapter in chapters.items():
        if "kernelspec" in chapter.metadata:
            download = downloaded(tab, name)
            assert not re.search(r"\{(glue|cite):", nbformat.writes(download)), name
            ours, theirs = (
                [cell.source.strip() for cell in notebook.cells if cell.cell_type == "code"]
                for notebook in (chapter, download)
            )
            assert ours == theirs, name


def test_a_download_runs_elsewhere_with_a_live_slider(tab, tmp_path, monkeypatch):
    monkeypatch.delenv("TDTUTOR_STATIC", raising=False)
    notebook = downloaded(tab, "likelihood/primer")
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("application/vnd.jupyter.widget-view+json" in o.get("data", {}) for o in outputs)


def test_every_chapter_is_in_the_table_of_contents():
    files = {p.relative_to(BOOK).with_suffix("").as_posix() for p in BOOK.glob("**/*.md")}
    assert {name for name in files if not re.search(r"(^|/)[_.]", name)} == set(PAGES)
