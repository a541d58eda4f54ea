"""``make lab``, and a download in a Jupyter without extensions, as a reader uses them."""

import json
import os
import re
import subprocess
import sys
import time

import nbformat
import pytest
from book_contents import BOOK, pages
from book_notebooks.convert import notebook
from nbformat.v4 import new_code_cell
from playwright.sync_api import expect

from tdtutor.lensing.cosmology import Z_LENS, Z_SOURCE, days_per_square_arcsec

PATIENCE = 120_000
# Each drawing is noted, and then waits for as long as the file "hold" exists.
SLIDER = """
import math, pathlib, time
from matplotlib.figure import Figure
from tdtutor.display import Control, Slider, live

live.QUICK_SECONDS = math.inf
def draw(step):
    with open("drawn", "a") as file:
        print(step, file=file)
    while pathlib.Path("hold").exists():
        time.sleep(0.05)
    return Figure((1, 1), facecolor=str(step / 20))

Slider(draw, step=Control("Step", range(21), play=True), caption="A square.", alt="A square.")
"""


@pytest.fixture
def start_lab(tab, tmp_path):
    """Starts JupyterLab on ``tmp_path / "copies"``, and opens it at a file or its start page."""
    (tmp_path / "copies").mkdir()
    home = {f"JUPYTER_{name}_DIR": str(tmp_path / name) for name in ("CONFIG", "RUNTIME", "DATA")}
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--ServerApp.port=0"]
    options += ["--LabApp.extension_manager=readonly", "--folder", tmp_path / "copies"]
    servers = []

    def start(file=None):
        command = [sys.executable, BOOK / "_ext" / "lab.py", *options]
        servers.append(server := subprocess.Popen(command, env=os.environ | home))
        while not list(tmp_path.glob("RUNTIME/jpserver-*-open.html")):
            assert server.poll() is None, "JupyterLab did not start"
            time.sleep(0.2)
        time.sleep(1)  # it writes the file just before it listens
        info = json.loads(next(tmp_path.glob("RUNTIME/jpserver-*.json")).read_text())
        tab.set_default_timeout(PATIENCE)
        tab.set_viewport_size({"width": 1280, "height": 5000})  # cells out of view are not drawn
        tab.goto(f"{info['url']}{f'lab/tree/{file}' if file else ''}?token={info['token']}")

    yield start
    for server in servers:
        server.terminate()
        server.wait()


def choose(tab, menu, item):
    tab.get_by_role("menuitem", name=menu, exact=True).click()
    tab.locator(".lm-Menu").get_by_text(item, exact=True).click()


def run_all(tab):
    tab.get_by_text("Python 3 (ipykernel) | Idle").wait_for()
    choose(tab, "Run", "Run All Cells")


def prose(tab, pattern):
    """Wait for rendered text, as against source."""
    paragraphs = tab.locator(".jp-Notebook:visible p", has_text=pattern)
    paragraphs.first.wait_for()
    return paragraphs.first


def primer_delay(theta_E):
    """The delay that the primer quotes for an offset of 0.3″ and H₀ = 67."""
    return f"{days_per_square_arcsec(67.0, 0.3, Z_LENS, Z_SOURCE) * 2 * 0.3 * theta_E:.1f} days"


def rerun_primer_with_a_heavier_lens(tab):
    tab.locator(".cm-line", has_text="theta_E = 1.0").click()
    for key in "Home", "Shift+End", "Delete":
        tab.keyboard.press(key)
    tab.keyboard.insert_text("theta_E = 1.5")
    run_all(tab)
    prose(tab, primer_delay(1.5))
    tab.locator(".widget-html img").wait_for()


def test_a_chapter_reads_whole_follows_its_parameters_and_keeps_its_figures(start_lab, tab):
    start_lab()
    tab.get_by_role("link", name=pages()["likelihood/primer"].label).click()
    prose(tab, "[…] days")
    citation = tab.get_by_role("link", name="Refsdal 1964")
    assert citation.get_attribute("href") == "https://doi.org/10.1093/mnras/128.4.307"
    run_all(tab)
    prose(tab, primer_delay(1.0))
    rerun_primer_with_a_heavier_lens(tab)

    text = tab.locator(".jp-Notebook:visible").inner_text()
    assert not re.search(r"\{(glue|cite|eval)|\(!\)|slow =|plt\.subplots|Error", text)
    figures = tab.locator("img.td-picture:visible")
    expect(figures).to_have_count(3, timeout=PATIENCE)
    choose(tab, "File", "Save Notebook")
    expect(tab.locator(".lm-TabBar-tab.jp-mod-current.jp-mod-dirty")).to_have_count(
        0, timeout=PATIENCE
    )
    choose(tab, "File", "Close and Shut Down Notebook…")
    tab.get_by_role("button", name="Ok").click()
    expect(figures).to_have_count(0, timeout=PATIENCE)
    tab.get_by_role("link", name=pages()["likelihood/primer"].label).click()
    expect(figures).to_have_count(3, timeout=PATIENCE)
    prose(tab, primer_delay(1.5))

    prose(tab, "Next:").get_by_role("link").last.click()
    tab.get_by_role("heading", name=pages()["likelihood/weight-space"].label).wait_for()
    tab.locator(".jp-DirListing-item", has_text="bibliography").dblclick()
    tab.get_by_role("link", name="The global structure of the time delay likelihood").wait_for()
    assert not tab.locator(".jp-Dialog").count()


def test_a_download_follows_its_parameters_without_myst(start_lab, tab, download, tmp_path):
    config = tmp_path / "CONFIG" / "labconfig" / "page_config.json"
    config.parent.mkdir(parents=True)
    config.write_text(json.dumps({"disabledExtensions": {"jupyterlab-myst": True}}))
    start_lab(download("likelihood/primer", tmp_path / "copies").name)
    prose(tab, primer_delay(1.0))
    assert not tab.locator(".myst").count()
    rerun_primer_with_a_heavier_lens(tab)

    solution = tab.locator(".jp-CodeCell:has(.td-fold)").first
    solution.locator("p").first.wait_for(state="attached")
    assert not solution.locator("p").first.is_visible()
    solution.locator("summary").click()
    solution.locator("p").first.wait_for()


def test_a_live_slider_follows_the_drag_with_no_backlog_and_plays(start_lab, tab, tmp_path):
    folder = tmp_path / "copies"
    nbformat.write(notebook([new_code_cell(SLIDER)]), folder / "slider.ipynb")
    start_lab("slider.ipynb")
    run_all(tab)

    def drawn_up_to(step):
        for _ in range(PATIENCE // 100):
            if (steps := [int(s) for s in (folder / "drawn").read_text().split()])[-1] >= step:
                return steps
            tab.wait_for_timeout(100)
        pytest.fail(f"step {step} was never drawn")

    handle, track = tab.locator(".noUi-handle"), tab.locator(".noUi-base").bounding_box()
    handle.hover()
    (folder / "hold").touch()
    tab.mouse.down()
    tab.mouse.move(track["x"] + 0.8 * track["width"], track["y"], steps=16)
    drawn_up_to(1)
    (folder / "hold").unlink()
    assert len(drawn_up_to(16)) == 3  # the start, the first move, and the latest
    tab.mouse.up()

    tab.locator(".widget-play button").first.click()
    drawn_up_to(20)
