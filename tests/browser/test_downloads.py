"""The .ipynb button saves a whole notebook. ``test_lab.py`` runs one."""

import nbformat
import pytest
from book_contents import chapters

from tdtutor.display.quotes import PENDING


@pytest.mark.parametrize("page", chapters(), ids=lambda page: page.name)
def test_a_download_quotes_the_numbers_of_its_page(tab, download, tmp_path, page):
    path = download(page.name, tmp_path)
    assert path.name == f"{page.path.stem}.ipynb"
    cells = nbformat.read(path, as_version=4).cells
    assert 'pip install ".[book]"' in cells[0].source
    outputs = [output.data["text/markdown"] for cell in cells for output in cell.get("outputs", [])]
    prose = "\n".join(outputs).replace("\\", "")
    assert PENDING not in prose
    for number in tab.locator(".pasted-text").all_text_contents():
        assert number in prose
