"""Open every built page, as a reader with no kernel and no network would."""

import re

import pytest
from book_contents import pages

PROSE = """() => {
  const article = document.querySelector("article").cloneNode(true);
  article.querySelectorAll("pre, code, script, style, mjx-container").forEach((e) => e.remove());
  return article.textContent;
}"""
LIGHTNESS = """(selector) => [...document.querySelectorAll(selector)].map(
  (e) => Math.min(...getComputedStyle(e).color.match(/\\d+/g).slice(0, 3)))"""


@pytest.mark.parametrize("name", pages())
def test_page(tab, site, name):
    path = site(name)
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

    # Sphinx numbers the chapters by itself, so this also checks the notebooks' numbers.
    chapter = "".join(tab.locator("article h1 .section-number").all_inner_texts()).strip()
    assert chapter == (f"{pages()[name].number}." if pages()[name].number else "")
    for i, caption in enumerate(tab.locator("figure.td-figure figcaption").all_text_contents()):
        assert caption.startswith(f"Figure {chapter}{i + 1}. ")

    for figure in tab.locator(".td-slider").all():
        for control in figure.locator("input").all():
            move_by_keyboard_and_mouse(control, figure.locator("img"))
    assert tab.url == path.as_uri(), "the arrow keys turned the page"

    tab.set_viewport_size({"width": 375, "height": 700})
    assert tab.evaluate("document.documentElement.scrollWidth") <= 375
    tab.evaluate("document.documentElement.dataset.theme = 'dark'")
    assert all(value > 128 for value in tab.evaluate(LIGHTNESS, ".td-slider :is(span, output), td"))

    assert not tab.outside
    assert not tab.errors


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


def test_the_api_page_shows_only_what_the_docstrings_say(tab, site):
    tab.goto(site("reference/api").as_uri())
    text = tab.locator("article.bd-article").inner_text()
    assert "claim(sentence)" in text
    assert "Alias for field" not in text and not re.search(r"(?m)^Type:?$", text)


def test_each_reference_links_to_its_work(tab, site):
    tab.goto(site("reference/bibliography").as_uri())
    assert tab.locator("div.citation").count() > 20
    assert not tab.locator("div.citation:not(:has(a[href^='https://']))").all()
