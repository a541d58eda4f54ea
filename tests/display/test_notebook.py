"""A new kernel, in which nothing has touched pyplot."""

import nbformat
from nbclient import NotebookClient

from tdtutor.display.notebook import reporting

REPORT = "with reporting({}, 'fit') as report:\n    report('searching')"


def test_figures_and_progress_show_in_a_new_notebook_and_not_in_the_book(monkeypatch):
    monkeypatch.delenv("TDTUTOR_STATIC", raising=False)
    sources = [
        "import os\nfrom tdtutor.display.pictures import panels\npanels(1)[0]",
        "from tdtutor.display.notebook import reporting\n" + REPORT.format(None),
        REPORT.format("print"),
        "os.environ['TDTUTOR_STATIC'] = '1'\n" + REPORT.format(None),
    ]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(s) for s in sources])
    figure, default, printed, book = (c.outputs for c in NotebookClient(notebook).execute().cells)
    assert "image/png" in figure[-1].data
    assert [output.data["text/plain"][:9] for output in default] == ["fit: done"]
    assert "".join(output.text for output in printed) == "searching\n"
    assert book == []


def test_a_script_is_silent(capsys):
    with reporting(None, "fit") as report:
        report("searching")
    assert capsys.readouterr() == ("", "")
