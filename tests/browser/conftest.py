import os
import shutil

import pytest
from book_contents import BOOK
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="session")
def browser():
    names = os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome"
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        pytest.skip("browser tests skipped: no Chromium on PATH, and CHROMIUM is not set")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def site():
    """Finds a built page by its name."""
    if not (BOOK / "_build/html/index.html").exists():
        pytest.fail("the book is not built: run `make book` first")
    return lambda name: BOOK / "_build" / "html" / f"{name}.html"


@pytest.fixture
def download(tab, site):
    """Saves a chapter's notebook with the button of its page, opened from disk."""

    def save(name, folder):
        tab.goto(site(name).as_uri())
        tab.get_by_role("button", name="Download this page").click()
        with tab.expect_download() as started:
            tab.get_by_role("link", name=".ipynb").click()
        started.value.save_as(path := folder / started.value.suggested_filename)
        return path

    return save


@pytest.fixture
def tab(browser):
    """A page that cannot reach outside. It lists its attempts and its script errors."""
    context = browser.new_context(viewport={"width": 1280, "height": 900})
    page = context.new_page()
    page.outside, page.errors = [], []

    def block(route):
        page.outside.append(route.request.url)
        route.abort()

    context.route(lambda url: not url.startswith(("file:", "http://127.0.0.1:")), block)
    page.on("pageerror", lambda error: page.errors.append(str(error)))
    yield page
    context.close()
