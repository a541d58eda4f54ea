"""Find the table in a text file, among titles, rules and footers, and hand it to pandas."""

import csv
import io
import re

import pandas as pd

from tdtutor.files.reading.names import BRACKETS, is_header

WHITESPACE = r"\s+"
SEPARATORS = ("\t", ";", ",", "|", WHITESPACE)
NUMBER = re.compile(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")


def read_text(lines: list[str], named: set[str]) -> pd.DataFrame:
    """The cells as text, indexed by line number. With no header, the columns are numbered.

    The header is the line with a time and an error, or with a column that the user has ``named``.
    """
    content = {n: line for n, line in enumerate(lines, 1) if not _is_comment(line)}
    sample = [line[:2000] for line in list(content.values())[:300]]
    separator = max(SEPARATORS, key=lambda separator: _fitness(sample, separator))
    # A row holds three numbers or more, unless its time is a calendar date.
    least = min(3, max((_count_numbers(line, separator) for line in sample), default=0))
    if least < 2:
        raise ValueError(
            "found no rows with a time, a value and an error; "
            "expected a table of numbers as UTF-8 text, ECSV, IPAC, VOTable, FITS or Parquet"
        )
    first = next(n for n, line in content.items() if _count_numbers(line, separator) >= least)
    above, names = _header(lines[: first - 1], lines[first - 1], separator, named)
    rows = {n: _split(line, separator) for n, line in content.items() if n > (above or first - 1)}
    width = len(names or rows[first])
    # Rules, rows of units and footers hold no number.
    rows = {n: cells for n, cells in rows.items() if any(map(NUMBER.fullmatch, cells))}
    for n, cells in rows.items():
        if any(cells[width:]) or (separator == WHITESPACE and len(cells) < width):
            raise ValueError(
                f"line {n} has {len(cells)} fields where the table has {width} columns; write nan "
                "for a missing value, and do not use the separator inside a number"
            )
    frame = _cells({n: content[n] for n in rows}, separator, max(width, *map(len, rows.values())))
    frame = frame.iloc[:, :width].set_axis(names or range(width), axis=1)
    if names:
        frame.attrs["units"] = _units(lines[above : first - 1], separator, width)
    # 1,234 is a decimal only in a table where no number has a point.
    cells = [cell for line in sample for cell in _split(line, separator) if NUMBER.fullmatch(cell)]
    frame.attrs["decimal_comma"] = not any("." in cell for cell in cells)
    frame.attrs["remarks"] = "\n".join(lines[: first - 1])
    return frame


def _cells(lines: dict[int, str], separator: str, width: int) -> pd.DataFrame:
    text = io.StringIO("\n".join(lines.values()))
    as_text = {"dtype": str, "na_filter": False, "skipinitialspace": True}
    try:
        frame = pd.read_csv(text, sep=separator, names=range(width), **as_text)
        return frame.set_axis(pd.Index(list(lines), name="line"))
    except ValueError as error:
        raise ValueError("a quotation mark in the table is out of place") from error


def _header(lines: list[str], row: str, separator: str, named: set[str]) -> tuple[int, list[str]]:
    """The number of the last line that names the columns of ``row``, and the names; or 0 and none.

    Known names count even in a comment, if there are as many as columns. Unknown ones never do.
    """
    cells = _split(row, separator)
    filled = max(i for i, cell in enumerate(cells) if cell) + 1
    unknown = []
    for n, line in reversed(list(enumerate(lines, 1))):
        for names in sorted(_ways_to_split(line, separator), key=lambda way: len(way) > len(cells)):
            fits, comment = filled <= len(names) <= len(cells), _is_comment(line)
            if (is_header(names) and (fits or not comment)) or (fits and named & set(names)):
                return n, names
            if fits and not comment and not any(map(NUMBER.fullmatch, names)):
                unknown.append((n, names))
    return unknown[0] if unknown else (0, [])


def _ways_to_split(header: str, separator: str) -> list[list[str]]:
    """As the rows are; or at spaces, where a unit in brackets stays with the name before it."""
    text = header.lstrip("#%! ")[:2000]
    spaced = [name[0] for name in re.finditer(rf"[^\s\[(]+({BRACKETS})?", text)]
    return [[name.strip(",") for name in way] for way in (_split(text, separator), spaced)]


def _units(lines: list[str], separator: str, width: int) -> list[str]:
    """The first row of words between the header and the numbers."""
    for line in lines:
        row = _split(line.lstrip("#"), separator)
        if len(row) >= width and re.search(r"[^\W_]", line) and not any(map(NUMBER.fullmatch, row)):
            return [unit.strip("[]") for unit in row[:width]]
    return [""] * width


def _is_comment(line: str) -> bool:
    return not line.strip() or (line.lstrip()[0] in "#%!" and not line.startswith("#N/A"))


def _split(line: str, separator: str) -> list[str]:
    if separator == WHITESPACE:
        line, separator = " ".join(line.split()), " "
    cells = next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _count_numbers(line: str, separator: str) -> int:
    return sum(bool(NUMBER.fullmatch(cell)) for cell in _split(line, separator))


def _fitness(lines: list[str], separator: str) -> tuple[int, int]:
    """The right separator leaves the most whole numbers; failing that, the fewest row lengths."""
    counts = [_count_numbers(line, separator) for line in lines]
    widths = {len(_split(line, separator)) for line, n in zip(lines, counts, strict=True) if n > 2}
    return sum(counts), -len(widths)
