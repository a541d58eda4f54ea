"""Open a table, from a file or from memory, without knowing yet what its columns mean.

The ``attrs`` of the frame may hold the columns' ``units``, and the ``remarks`` above a text table.
"""

import gzip
import io
import re
import warnings
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tdtutor.files.reading.text_tables import read_text

MAX_BYTES = 50_000_000
MAX_ROWS = 400_000
FORMATS = {
    "fits": rb"\ASIMPLE  =",
    "parquet": rb"\APAR1",
    "votable": rb"<(\w+:)?VOTABLE\b",
    "ascii.ecsv": rb"\A\W*# %ECSV",
    "ascii.cds": rb"(?im)^byte-by-byte description",
    "ascii.ipac": rb"\A(\\.*\n|[ \t\r]*\n)*(\|.*\n)+ +[^|\s]",
}
"""Astropy's name for each format, and the mark that it carries. All else is plain text."""


def read_bytes(path: Path) -> bytes:
    """A file's content, if it is within the size limit."""
    with path.open("rb") as file:
        return _limited(file)


def read_table(content: bytes, suffix: str, named: set[str]) -> pd.DataFrame:
    """The table in a file's ``content``, in which the user expects the columns ``named``."""
    if suffix.lower() in (".xls", ".xlsx", ".ods"):
        raise ValueError("this is a workbook; save the sheet as CSV")
    content = _unpacked(content)
    marked = (form for form, mark in FORMATS.items() if re.search(mark, content[:100_000]))
    form = next(marked, "fits" if suffix.lower() == ".fits" else "")
    if form in ("fits", "parquet", "votable"):
        return _read_with_library(io.BytesIO(content), form)
    lines = content.decode("utf-8-sig", errors="replace").splitlines()
    _check_length(len(lines))
    return _read_with_library(lines, form) if form else read_text(lines, named)


def as_table(data: Any) -> pd.DataFrame:
    """A pandas or astropy table, a list or dictionary of columns, or a two-dimensional array."""
    if isinstance(data, pd.DataFrame):
        meaningful = any(data.index.names) or isinstance(data.index, pd.DatetimeIndex)
        names = [name or "date" for name in data.index.names]
        return data.reset_index(names=names, allow_duplicates=True) if meaningful else data
    if hasattr(data, "colnames"):
        return _from_astropy(data)
    if isinstance(data, list | tuple):
        data = dict(enumerate(data))
    if isinstance(data, Mapping):
        if len(lengths := {np.shape(column) for column in data.values()}) > 1:
            raise ValueError(f"the columns need one length, not the shapes {sorted(lengths)}")
        if any(hasattr(column, "unit") or hasattr(column, "mjd") for column in data.values()):
            frame = _from_astropy({str(name): column for name, column in data.items()})
            return frame.set_axis(list(data), axis=1)
        return pd.DataFrame({name: pd.Series(column).array for name, column in data.items()})
    if np.ndim(data) == 2 or getattr(getattr(data, "dtype", None), "names", None):
        return pd.DataFrame(np.asanyarray(data))
    raise ValueError(f"expected a file, a table or a list of curves, not {type(data).__name__}")


def _limited(file: Any) -> bytes:
    if len(content := file.read(MAX_BYTES + 1)) > MAX_BYTES:
        raise ValueError(f"the file is too large; the limit is {MAX_BYTES / 1e6:.0f} MB, unpacked")
    return content


def _check_length(rows: int) -> None:
    if rows > MAX_ROWS:
        raise ValueError(f"the file has {rows} lines, and the limit is {MAX_ROWS}")


def _unpacked(content: bytes) -> bytes:
    if not content.startswith(b"\x1f\x8b"):
        return content
    try:
        return _limited(gzip.GzipFile(fileobj=io.BytesIO(content)))
    except (OSError, EOFError, zlib.error) as error:
        raise ValueError(f"not a readable gzip file: {error}") from error


def _read_with_library(source: Any, form: str) -> pd.DataFrame:
    from astropy.table import Table

    options = {"use_names_over_ids": True} if form == "votable" else {}
    try:
        with warnings.catch_warnings(action="ignore"):  # of units such as "years", which we know
            # Only astropy keeps the units that it wrote, and only pandas its index and gaps.
            if form == "parquet" and b"table_meta_yaml" not in source.getvalue():
                frame = as_table(pd.read_parquet(source))
            else:
                frame = _from_astropy(Table.read(source, format=form, **options))
    except Exception as error:  # each format's parser has errors of its own
        raise ValueError(f"not a readable {form.split('.')[-1].upper()} table: {error}") from error
    _check_length(len(frame))
    return frame


def _from_astropy(table: Any) -> pd.DataFrame:
    from astropy.table import Table
    from astropy.time import Time, TimeDelta

    def plain(column: Any) -> Any:
        if isinstance(column, Time):
            return Table.Column(column.mjd, unit="d")
        return column.to("d") if isinstance(column, TimeDelta) else column

    table = Table({name: plain(c) for name, c in Table(table).columns.items() if c.ndim == 1})
    table.convert_bytestring_to_unicode()
    frame = table.to_pandas()
    frame.attrs["units"] = [str(column.unit or "") for column in table.columns.values()]
    return frame
