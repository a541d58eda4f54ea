"""Write a set of result files: all of them, or none."""

import io
import json
import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

Folder = str | os.PathLike[str]


def check_writable(folder: Folder, names: Iterable[str], *, overwrite: bool) -> None:
    """Refuse now what `write_all` would refuse later, by a trial that leaves nothing behind."""
    with _staged(Path(folder).expanduser(), dict.fromkeys(names, b"trial"), overwrite):
        pass


def write_all(folder: Folder, contents: Mapping[str, bytes], *, overwrite: bool) -> list[Path]:
    """Write files by name into ``folder``. After an error, the folder is as it was.

    Raises:
        FileExistsError: If any of them exists, unless ``overwrite`` is set.
    """
    folder = Path(folder).expanduser()
    with _staged(folder, contents, overwrite) as stage, ExitStack() as undo:
        for name in contents:
            path, earlier = folder / name, stage / "earlier" / name
            if os.path.lexists(path):
                path.replace(earlier)
                undo.callback(earlier.replace, path)
            (stage / "new" / name).replace(path)
            undo.callback(path.unlink)
        undo.pop_all()
    return [folder / name for name in contents]


def as_json(record: Mapping[str, Any]) -> bytes:
    """A record as a JSON file."""
    return (json.dumps(record, indent=1) + "\n").encode()


def as_chain(draws: Mapping[str, np.ndarray]) -> bytes:
    """Equally weighted samples as a CSV file for both ``anesthetic.read_chains`` and pandas."""
    frame = pd.DataFrame(draws)
    frame.insert(0, "weights", 1)
    return frame.to_csv(index_label="sample", float_format="%.8g", lineterminator="\n").encode()


def as_png(figure: Any, **options: Any) -> bytes:
    """A Matplotlib figure as a PNG file."""
    figure.savefig(file := io.BytesIO(), format="png", **options)
    return file.getvalue()


@contextmanager
def _staged(folder: Path, contents: Mapping[str, bytes], overwrite: bool) -> Iterator[Path]:
    """A scratch folder within ``folder``, and so on its disk, with the files complete in it."""
    for path in (folder / name for name in contents):
        if os.path.lexists(path) and not overwrite:
            raise FileExistsError(
                f"{path} exists; choose another folder, or give --overwrite "
                "(in Python, overwrite=True)"
            )
        if os.path.isdir(path):  # noqa: PTH112  (Path.is_dir raises for a name that is too long)
            raise IsADirectoryError(f"{path} is a folder, and cannot be replaced by a file")
    with ExitStack() as tidy:
        try:
            for level in [*reversed(folder.parents), folder]:
                if not level.exists():
                    level.mkdir(exist_ok=True)
                    tidy.callback(_remove_if_empty, level)
                elif not level.is_dir():
                    raise NotADirectoryError(f"{level} is not a writable folder")
            stage = Path(tidy.enter_context(tempfile.TemporaryDirectory("", ".saving-", folder)))
            (stage / "earlier").mkdir()
            (stage / "new").mkdir()
            for name, content in contents.items():
                with (stage / "new" / name).open("xb") as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())  # a network disk may say only now that it is full
        except OSError as error:
            raise type(error)(f"cannot write to {folder}: {error.strerror or error}") from error
        yield stage


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
