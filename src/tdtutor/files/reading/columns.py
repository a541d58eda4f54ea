"""The columns of a table, each with its role, its unit and its content."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from tdtutor.files.reading import names, units
from tdtutor.files.reading.options import Options, listed

MISSING = ("", "nan", "na", "n/a", "#n/a", "none", "null", "-", "--", "---", "...", "…", "indef")


@dataclass(eq=False)
class Column:
    """One column. Its first fields are those of `names.Meaning`; ``given`` marks a user's word."""

    role: str
    kind: str
    owner: tuple[str, ...]
    unit: str
    name: str
    title: str  # in lower case, without the ".1" that pandas adds to a repeated name
    number: int
    cells: pd.Series
    given: bool = False

    @property
    def key(self) -> str:
        """The ``owner`` as one word, by which a value finds its error and its time."""
        return "".join(self.owner).lower()

    @property
    def flux(self) -> bool | None:
        """Whether the name, or else the unit, says flux or magnitude."""
        if self.kind in ("flux", "magnitude"):
            return self.kind == "flux"
        return units.says_flux(self.unit)

    @cached_property
    def text(self) -> pd.Series:
        """The cells as text, empty where they are missing."""
        text = self.cells.astype("string").fillna("").str.strip()
        return text.mask(text.str.lower().isin(MISSING), "")

    @cached_property
    def labels(self) -> np.ndarray:
        """The same for sorting rows into groups, in which 1.0 is 1."""
        return self.text.str.replace(r"^(\d+)\.0+$", r"\1", regex=True).to_numpy(dtype=object)

    @cached_property
    def distinct(self) -> list[str]:
        """The labels that occur, in order."""
        return sorted(set(self.labels) - {""})

    @property
    def is_text(self) -> bool:
        """Whether most of the cells that are filled hold something other than a number."""
        return np.isfinite(self._floats).sum() < (self.text != "").sum() / 2

    def numbers(self) -> np.ndarray:
        """The cells as floats, with NaN for a gap or a limit. Other text is refused, by row."""
        gaps = np.isnan(self._floats)
        if gaps.any():
            excused = self.text.str.fullmatch(r"|[<>]\s*[\d.,]+").to_numpy(dtype=bool)
            self.refuse(gaps & ~excused, "a number; write numbers as 1234.5")
        return self._floats

    def refuse(self, bad: np.ndarray, expected: str) -> None:
        """Name the first of the ``bad`` cells, if there is one."""
        for row in np.flatnonzero(bad)[:1]:
            raise ValueError(
                f"{self.cells.index.name or 'row'} {self.cells.index[row]}, column {self.name}: "
                f"{self.text.iloc[row][:40]!r} is not {expected}, and leave missing ones empty"
            )

    @cached_property
    def _floats(self) -> np.ndarray:
        if pd.api.types.is_numeric_dtype(self.cells):
            return self.cells.to_numpy(dtype=float, na_value=np.nan)
        text = self.text.str.replace("−", "-")
        if self.cells.attrs.get("decimal_comma"):
            text = text.str.replace(",", ".")
        return pd.to_numeric(text, errors="coerce").to_numpy(dtype=float, na_value=np.nan)


def columns_of(frame: pd.DataFrame, options: Options) -> list[Column]:
    """Every column, with the role that the options give it, or else its name or its place."""
    headed = not all(isinstance(name, int | np.integer) for name in frame.columns)
    stated = frame.attrs.get("units")
    if not (isinstance(stated, list) and len(stated) == frame.shape[1]):
        stated = [""] * frame.shape[1]
    columns = []
    for number, ((label, cells), unit) in enumerate(zip(frame.items(), stated, strict=True), 1):
        name = str(label).strip() if headed else str(number)
        title = first if (first := re.sub(r"\.\d+$", "", name)) in frame.columns else name
        said = _meaning(title[:200], frame.columns) if headed else names.Meaning("")
        columns.append(Column(*said[:3], unit or said.unit, name, title.lower(), number, cells))
    _obey(columns, options)
    for column in columns:
        if not column.given:
            column.role = _role_by_content(column, options)
    if not headed:
        _by_place(columns)
    for column in columns:
        column.unit = column.unit or _remarked_unit(column, frame.attrs.get("remarks", ""))
    return columns


def given(columns: list[Column], options: Options, role: str) -> list[Column]:
    """The columns that the user names for a role, in the user's order."""
    known = {str(column.number): column for column in columns}
    known |= {column.name.lower(): column for column in reversed(columns)}
    known |= {column.name: column for column in reversed(columns)}
    for name in options.named(role):
        if name not in known and name.lower() not in known:
            there = listed([column.name for column in columns])
            raise ValueError(f"there is no column {name}; there are {there}")
    return [known.get(name) or known[name.lower()] for name in options.named(role)]


def unknown_columns(columns: list[Column]) -> ValueError:
    """The error for a table that lacks a time or a value."""
    return ValueError(
        f"unknown columns ({listed([column.name for column in columns])}); expected a time (mjd, "
        "jd or time) and, for each image, a value and an error, such as mag_A and magerr_A or "
        "flux_A and err_A; or the columns time, image, mag (or flux) and err. Name other columns "
        "with --column time=NAME --column value=NAME,NAME --column error=NAME,NAME "
        "(in Python, columns={'time': …})"
    )


def _meaning(name: str, titles: pd.Index) -> names.Meaning:
    """What a name means. After ``a_mag``, ``b_mag`` and ``c_mag``, ``d_mag`` is no error."""
    if name.startswith(("d", "e")) and all(letter + name[1:] in titles for letter in "abc"):
        return names.meaning("a" + name[1:])._replace(owner=(name[0],))
    return names.meaning(name)


def _obey(columns: list[Column], options: Options) -> None:
    """Give out the roles that the user names, and take them from any other column."""
    for column in columns:
        if options.named(column.role):
            column.role = "extra"
    for role in options.columns or {}:
        for column in given(columns, options, role):
            if column.given:
                raise ValueError(f"column {column.name} is named twice in the options")
            column.role, column.given = role, True


def _role_by_content(column: Column, options: Options) -> str:
    """Bands are known under any name, such as ATLAS's F. And not every site is a telescope."""
    vague = column.role in ("", "value", "extra", "tag", "object") and not options.named("band")
    if vague and column.is_text and names.are_bands(set(column.distinct)):
        return "band"
    if column.role == "telescope":
        endings = {re.split(r"[\W_]", label)[-1] for label in column.distinct}
        hides_bands = len(endings) > 1 and names.are_bands(endings)  # ECAM_R, ECAM_V
        measured = not column.is_text and len(column.distinct) > len(column.cells) / 5
        return "" if hides_bands or measured else "telescope"
    return column.role


def _by_place(columns: list[Column]) -> None:
    """With no header, the numbers are a time, then a value and an error for each image."""
    free = [column for column in columns if not column.role]
    while free and not free[-1].distinct:
        free.pop()
    taken = {column.role for column in columns}
    if "time" not in taken and (times := [c for c in free if re.search(r"\d", "".join(c.text))]):
        times[0].role = "time"
    free = [column for column in free if not column.role and not column.is_text]
    if taken & {"value", "error"}:
        return
    if not free or len(free) % 2:
        raise ValueError(
            f"found {len(columns)} columns and no header; expected a time, then a value and an "
            "error for each image. Add a header, or number the columns, as in --column time=1 "
            "--column value=2,4 --column error=3,5"
        )
    for value, error in zip(free[::2], free[1::2], strict=True):
        value.role, error.role = "value", "error"


def _remarked_unit(column: Column, remarks: str) -> str:
    """The one unit that remarks such as "errors in mmag" give, and that suits the column's name."""
    role, remarks = column.role or "value", remarks[-10_000:]
    statements = re.findall(r"(?i)(\w+)\]?(?: are| is)?(?: in |\s*=\s*)(?=(\w\w+|%))", remarks)
    said = [unit for subject, unit in statements if names.meaning(subject).role == role]
    if role == "time":
        found = [unit for unit in said if units.days(unit) and column.kind != "julian"]
    else:
        found = [u for u in said if u != "flux" and units.says_flux(u) is not None]
        if role == "value" and not found:  # "flux in arbitrary units", "photometry in magnitudes"
            found = re.findall(r"(?i)\bflux(?=(?:es)? in\b)|(?<=\bin )mag(?=s?\b|nitude)", remarks)
        found = [unit for unit in found if column.flux in (None, units.says_flux(unit))]
        found += [unit for unit in said if role == "error" and units.is_percent(unit)]
    return found[0] if len({unit.lower() for unit in found}) == 1 else ""
