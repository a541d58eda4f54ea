"""A stored study goes stale when the code that it describes changes, and only then."""

import shutil
import sys

import pytest

from tdtutor.files import code_hash, records


@pytest.fixture
def stale_after(tmp_path, monkeypatch):
    shutil.copytree(code_hash.PACKAGE, tmp_path / "tdtutor", ignore=shutil.ignore_patterns("__py*"))
    (tmp_path / "study.py").write_text("import helper\nimport tdtutor\n\ntdtutor.fit\n")
    (tmp_path / "helper.py").write_text("SEED = 0\n")
    monkeypatch.setattr(code_hash, "PACKAGE", tmp_path / "tdtutor")
    monkeypatch.setattr(records, "FOLDER", tmp_path / "results")
    monkeypatch.setattr(sys, "argv", ["study.py"])
    monkeypatch.setenv("TDTUTOR_COMMIT", "abc")
    monkeypatch.chdir(tmp_path)
    records.record("study", [1], seed=0)

    def append(file, text):
        (tmp_path / file).write_text((tmp_path / file).read_text("utf-8") + text, "utf-8")
        return records.stale(records.recorded("study"), tmp_path)

    return append


@pytest.mark.parametrize(
    ("file", "text", "stale"),
    [
        ("study.py", "x = 1\n", True),
        ("helper.py", "x = 1\n", True),
        ("tdtutor/delays/kernels.py", "x = 1\n", True),
        ("tdtutor/measure/delays/criteria.py", "x = 1\n", True),
        ("tdtutor/delays/kernels.py", '\n# A remark.\n"""A\ndocstring."""\n', False),
        ("tdtutor/sources/svi.py", "x = 1\n", False),
        ("tdtutor/display/style.py", "x = 1\n", False),
    ],
)
def test_staleness(stale_after, file, text, stale):
    assert stale_after(file, text) == stale


def test_an_entry_that_names_no_code_is_stale(stale_after, tmp_path):
    assert records.stale({"command": "python study.py"}, tmp_path)
