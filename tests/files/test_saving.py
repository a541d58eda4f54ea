import os
from pathlib import Path

import pytest

from tdtutor.files.saving import check_writable, write_all

OLD, NEW = {"a": b"old a", "c": b"old c"}, {"a": b"new a", "b": b"new b", "c": b"new c"}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def fail_once(monkeypatch, owner, name, call):
    real, calls = getattr(owner, name), []

    def failing(*args):
        calls.append(args)
        if len(calls) == call:
            raise OSError(28, "No space left on device")
        return real(*args)

    monkeypatch.setattr(owner, name, failing)


@pytest.mark.parametrize(
    ("owner", "name", "call"),
    [*((os, "fsync", n) for n in range(1, 4)), *((Path, "replace", n) for n in range(1, 6))],
)
def test_a_failure_at_any_step_leaves_the_earlier_files(tmp_path, monkeypatch, owner, name, call):
    write_all(tmp_path, OLD, overwrite=False)
    fail_once(monkeypatch, owner, name, call)
    with pytest.raises(OSError, match="No space"):
        write_all(tmp_path, NEW, overwrite=True)
    assert contents(tmp_path) == OLD
    write_all(tmp_path, NEW, overwrite=True)
    assert contents(tmp_path) == NEW


def test_one_existing_file_stops_them_all(tmp_path):
    (tmp_path / "c").write_bytes(b"mine")
    with pytest.raises(FileExistsError, match="--overwrite"):
        write_all(tmp_path, NEW, overwrite=False)
    assert contents(tmp_path) == {"c": b"mine"}


def test_a_trial_finds_faults_and_leaves_nothing(tmp_path):
    check_writable(tmp_path / "new/deeper", NEW, overwrite=False)
    with pytest.raises(OSError, match="cannot write"):
        check_writable(tmp_path / "new", ["x" * 300], overwrite=False)
    assert not any(tmp_path.iterdir())
    (tmp_path / "a").mkdir()
    with pytest.raises(IsADirectoryError):
        check_writable(tmp_path, NEW, overwrite=True)
