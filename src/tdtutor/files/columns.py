"""The columns of a table, each with its role, its unit and its content."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from tdtutor.files import names, units
from tdtutor.files.options import Options, listed

MISSING = ("", "nan", "na", "n/a", "#n/a", "none", "null", "-", "--", "---", "...", "…", "indef")


@dataclass(eq=False)
class Column:
    """One column. Its first fields are those of `names.Meaning`; ``given`` marks a user's word."""

    role: str
    kind: str
    owner: tuple[str, ...]
    unit: str
    name: str
    number: int
    cells: pd.Series
    given: bool = False

    @property
    def key(self) -> str:
        """The ``owner`` as one word, by which a value finds its error and its time."""
        return "".join(self.owner).lower()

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
    for number, ((title, cells), unit) in enumerate(zip(frame.items(), stated, strict=True), 1):
        name = str(title).strip() if headed else str(number)
        said = _meaning(name[:200], frame.columns) if headed else names.Meaning("")
        columns.append(Column(*said._replace(unit=unit or said.unit), name, number, cells))
    _obey(columns, options)
    for column in columns:
        # Whatever it is called: ATLAS has F.
        could_be = not column.given and column.role in ("", "value", "extra", "tag", "object")
        if could_be and not options.named("band") and _holds_bands(column):
            column.role = "band"
        if column.role == "telescope" and not column.given and not column.is_text:
            column.role = column.role * (len(column.distinct) <= len(frame) / 5)  # site_humidity
    if not headed:
        _by_place(columns)
    for column in columns:
        column.unit = column.unit or _remarked_unit(column, frame.attrs.get("remarks", ""))
    return columns


def _meaning(name: str, titles: pd.Index) -> names.Meaning:
    """What a name means among the others."""
    if (first := re.sub(r"\.\d+$", "", name)) in titles:  # pandas calls a second "err" "err.1"
        name = first
    if name.startswith(("d", "e")) and all(letter + name[1:] in titles for letter in "abc"):
        return names.meaning("a" + name[1:])._replace(owner=(name[0],))  # c_mag, and so d_mag
    return names.meaning(name)


def _obey(columns: list[Column], options: Options) -> None:
    """Give out the roles that the user names, and take them from any other column."""
    for role in options.columns or {}:
        for column in columns:
            if column.role == role and not column.given:
                column.role = "extra"
        for name in options.named(role):
            column = _find(columns, name)
            if column.given:
                raise ValueError(f"column {column.name} is named twice in the options")
            column.role, column.given = role, True
    # Errors are paired with values in the order that the user gave.
    values, errors = ([_find(columns, n) for n in options.named(r)] for r in ("value", "error"))
    if len(values) == len(errors) > 1:
        for value, error in zip(values, errors, strict=True):
            error.owner = value.owner = value.owner or (value.name,) * (not value.name.isdigit())


def _find(columns: list[Column], name: str) -> Column:
    for spelt in (lambda c: c.name, lambda c: c.name.lower(), lambda c: str(c.number)):
        if found := [column for column in columns if spelt(column) in (name, name.lower())]:
            return max(found, key=lambda column: column.name == name)
    raise ValueError(f"there is no column {name}; there are {listed([c.name for c in columns])}")


def _holds_bands(column: Column) -> bool:
    if pd.api.types.is_numeric_dtype(column.cells):
        return False
    return bool(column.distinct) and names.are_bands(set(column.distinct))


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
    """The unit in a remark such as "errors in mmag", unless the column's name contradicts it."""
    pairs = re.findall(r"(?i)(\w+)\]?(?: are| is)?(?: in |\s*=\s*)(?=(\w\w+))", remarks[-10_000:])
    role = column.role or "value"
    said = [unit for subject, unit in pairs if names.meaning(subject).role == role]
    if role == "time":
        found = [unit for unit in said if units.days(unit) and column.kind != "julian"]
    else:
        loose = r"(?i)\bflux(?=(?:es)? in\b)|(?<=\bin )mag(?=(?:nitude)?s?\b)"
        found = [unit for unit in said if units.magnitudes(unit) or units.is_flux(unit)]
        found = found or re.findall(loose, remarks) * (role == "value")
        found = [unit for unit in found if unit != "flux"] or found
        contradicted = {"flux": units.magnitudes, "magnitude": units.is_flux}.get(column.kind)
        found = [unit for unit in found if not (contradicted and contradicted(unit))]
    return found[0] if len({unit.lower() for unit in found}) == 1 else ""
