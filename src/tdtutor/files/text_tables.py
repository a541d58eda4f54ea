"""Find the table in a text file, among titles, rules and footers, and hand it to pandas."""

import csv
import io
import re

import pandas as pd

from tdtutor.files.names import BRACKETS, is_header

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
    # Rules, rows of units and footers hold no number.
    rows = {
        n: line
        for n, line in content.items()
        if n > (above or first - 1) and any(map(NUMBER.fullmatch, _split(line, separator)))
    }
    width = len(names or _split(rows[first], separator))
    for n, line in rows.items():
        cells = _split(line, separator)
        if any(cells[width:]) or (separator == WHITESPACE and len(cells) < width):
            raise ValueError(
                f"line {n} has {len(cells)} fields where the table has {width} columns; write nan "
                "for a missing value, and do not use the separator inside a number"
            )
    widest = max(len(_split(line, separator)) for line in rows.values())
    try:
        frame = pd.read_csv(
            io.StringIO("\n".join(rows.values())),
            sep=separator,
            names=range(max(width, widest)),
            dtype=str,
            na_filter=False,
            skipinitialspace=True,
        ).iloc[:, :width]
        frame.index = pd.Index(list(rows), name="line")
    except ValueError as error:
        raise ValueError("a quotation mark in the table is out of place") from error
    if names:
        frame.columns = names
        below = (_split(line.lstrip("#"), separator) for line in lines[above : first - 1])
        rules = (row for row in below if len(row) >= width and not any(map(NUMBER.fullmatch, row)))
        written = (row for row in rules if re.search(r"[^\W_]", "".join(row)))
        frame.attrs["units"] = [unit.strip("[]") for unit in next(written, [""] * width)[:width]]
    # 1,234 is a decimal only in a table where no number has a point.
    cells = [cell for line in sample for cell in _split(line, separator) if NUMBER.fullmatch(cell)]
    frame.attrs["decimal_comma"] = not any("." in cell for cell in cells)
    frame.attrs["remarks"] = "\n".join(lines[: first - 1])
    return frame


def _header(lines: list[str], row: str, separator: str, named: set[str]) -> tuple[int, list[str]]:
    """The number of the line that names the columns of ``row``, and the names; or 0 and none."""
    cells = _split(row, separator)
    least = max(i for i, cell in enumerate(cells) if cell) + 1
    unknown: tuple[int, list[str]] = 0, []
    for n, line in reversed(list(enumerate(lines, 1))):
        text = line.lstrip("#%! ")[:2000]
        # A unit in brackets belongs to the name before it, whatever spaces it holds.
        spaced = [name[0].strip(",") for name in re.finditer(rf"[^\s\[(]+({BRACKETS})?", text)]
        for names in sorted((_split(text, separator), spaced), key=lambda n: len(n) > len(cells)):
            fits = least <= len(names) <= len(cells)
            known = is_header(names) or (fits and not named.isdisjoint(names))
            if known and (fits or not _is_comment(line)):
                return n, names
            words = sum(bool(re.search(r"[^\W\d]", name)) for name in names)
            if (
                fits
                and words >= least - (not names[0])
                and not _is_comment(line)
                and not unknown[0]
            ):
                unknown = n, names
    return unknown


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
