"""A small version of ``validation/experiments.py``."""

import importlib
from pathlib import Path

import pytest
from book_contents import pages
from nbformat.v4 import new_code_cell, new_notebook

FIGURE = """
from IPython.display import HTML
HTML(f"<img src='data:image/png;base64,{6 // n}'>")
"""


@pytest.fixture
def trial(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "validation")
    return importlib.import_module("experiments").trial


def test_the_primers_experiment_changes_a_figure(trial):
    passed, outcome = trial(pages()["likelihood/primer"].read)
    assert passed, outcome


@pytest.mark.parametrize(
    ("experiment", "reason"), [("n = 0", "ZeroDivisionError"), ("idle = 2", "0 of 1 figures")]
)
def test_an_experiment_fails_if_it_stops_or_changes_nothing(trial, experiment, reason):
    def read():
        metadata = {"tags": ["parameters"], "experiment": experiment}
        parameters = new_code_cell("n = 1\nidle = 1", metadata=metadata)
        return new_notebook(cells=[parameters, new_code_cell(FIGURE)])

    passed, outcome = trial(read)
    assert not passed and reason in outcome
