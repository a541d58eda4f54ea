"""Find the column that holds the time, and turn it into days."""

import re
import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from tdtutor.epochs import MJD_ZERO, is_julian, refuse_float32
from tdtutor.files import units
from tdtutor.files.columns import Column
from tdtutor.files.layout import unknown_columns
from tdtutor.files.options import Options, hint, listed

CALENDAR = "calendar dates"
PACKED = {8: "%Y%m%d", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
"""Dates that are written as one number, by their digits."""
CLOCK = r"|\d\d?:\d\d(:\d\d(\.\d*)?)?"
SHORTEST_SPAN = 15.0
"""Times that span less than this, and state no unit, are as likely to be years as days."""


class Times(NamedTuple):
    """Each row's time in days, and the column and the unit that it was read from."""

    days: np.ndarray
    column: str
    unit: str

    @property
    def is_date(self) -> bool:
        """Whether the numbers are so large that they can be nothing but times."""
        return bool((self.days > 10_000).any())


def find_times(columns: list[Column], value: Column, options: Options) -> Times:
    """The times of one column of values. Calendar and Julian dates become MJD."""
    found = _own([c for c in columns if c.role == "time" and c.distinct], value, columns)
    unit = options.unit("time")
    if not found:
        raise unknown_columns(columns)
    found.sort(key=lambda column: (bool(column.owner), column.kind == "counter"))
    if julian := [column for column in found if column.kind == "julian"]:
        return _convert(max(julian, key=lambda column: len(column.distinct) > 1), unit)

    clocks = [column for column in found if column.text.str.fullmatch(CLOCK).all()]
    found = [column for column in found if column not in clocks] or found
    dates = [column for column in found if _is_calendar(column)]
    numbers = [column for column in found if column not in dates]
    if dated := _convert(dates[0], unit) if dates else _from_parts(columns, found):
        if clocks and not np.nanmax(dated.days % 1):
            clock = clocks[0].text.str.replace(r"^(\d+:\d+)$", r"\1:00", regex=True)
            hours = pd.to_timedelta(clock.mask(clock == "", "0:00:00")) / pd.Timedelta(days=1)
            return Times(
                dated.days + hours.to_numpy(float), f"{dated.column} + {clocks[0].name}", CALENDAR
            )
        # Days that agree with whole dates give the time of night too.
        for column in [] if np.nanmax(dated.days % 1) else numbers:
            if not column.is_text and np.nanstd(column.numbers() - dated.days) < 0.5:
                return _convert(column, "days")
        return dated

    # A count of the rows or nights is no time, unless it is called one and nothing else could be.
    counters = [column for column in numbers if _counts(column)]
    real = [column for column in numbers if column not in counters]
    real = [column for column in real if not column.owner] or real
    if not real:
        real = [c for c in counters if c.given or c.kind != "counter" or unit or c.unit]
    if not real:
        raise ValueError(
            f"column {counters[0].name} counts 1, 2, 3, …, and no other holds a time; "
            f"name the time with {hint('column', 'time', 'NAME')}"
        )
    first, *others = (_convert(column, unit) for column in real)
    if any(np.nanstd(other.days - first.days) > 1 for other in others):
        raise ValueError(
            f"the columns {listed([column.name for column in real])} could each be the time, and "
            f"disagree; choose with {hint('column', 'time', first.column)}"
        )
    return first


def _own(times: list[Column], value: Column, columns: list[Column]) -> list[Column]:
    """Where each image has its own times, as ``mjd_B`` or as a second ``mjd``, only those."""
    images = {column.key for column in columns if column.role == "value"} - {""}
    own = [column for column in times if column.key and column.key == value.key]
    times = own or [column for column in times if column.key not in images]
    by_name: dict[str, Column] = {}
    for column in times:
        if (name := column.name.split(".")[0]) not in by_name or column.number < value.number:
            by_name[name] = column
    return list(by_name.values())


def _convert(column: Column, option: str) -> Times:
    if "%" in option or (_is_calendar(column) and (column.is_text or not option)):
        return Times(_calendar(column, option if "%" in option else ""), column.name, CALENDAR)
    if pd.api.types.is_timedelta64_dtype(column.cells):
        return Times((column.cells / pd.Timedelta(days=1)).to_numpy(float), column.name, "days")
    t, unit = column.numbers(), option or column.unit
    if units.days(unit) is None:
        if option or re.search(r"(?i)month|yr\b|^[a-z]s$", unit):
            raise ValueError(f"{unit!r} is not a unit of time that is known: use s, h, d or yr")
        unit = _unstated_unit(column, t[np.isfinite(t)])
    step = units.days(unit) or 1.0
    if step == units.days("yr") and np.nanmin(t) > 1800:
        return Times(51544.5 + (t - 2000) * step, column.name, "decimal years")
    single = column.cells.dtype.kind == "f" and column.cells.dtype.itemsize == 4
    refuse_float32(f"column {column.name}", t.astype(np.float32) if single else t)
    t = t * step
    if zero := re.search(r"(?i)jd\W*[-−]\s*(\d{5,7}(\.\d+)?)", f"{column.name} {column.unit}"):
        t = np.where(t < float(zero[1]), t + float(zero[1]), t)  # HJD-2450000
    name = "Julian dates" if is_julian(t).any() else "days" if step == 1 else unit
    return Times(np.where(is_julian(t), t - MJD_ZERO, t), column.name, name)


def _unstated_unit(column: Column, t: np.ndarray) -> str:
    """Days, unless the name or the numbers say years. What could be either is refused."""
    epochs = np.unique(t)
    if column.kind == "year":
        return "years"
    if column.kind == "julian" or "day" in column.name.lower() or len(epochs) < 10:
        return "days"
    span, doubt = np.ptp(epochs), ""
    if epochs[0] > 1900 and epochs[-1] < 2100:
        if span / len(epochs) < 0.1:
            return "years"
        doubt = "years or days" * bool(span / len(epochs) < 0.9)
    elif span < SHORTEST_SPAN and column.kind:
        doubt = "years or days"
    for digits, form in (6, "%y%m%d"), (6, "%d%m%y"), (7, "%Y%j"), (8, "%d%m%Y"), (8, "%m%d%Y"):
        text = pd.Series(epochs.astype(np.int64)).astype(str).str.zfill(digits)
        packed = 10 ** (digits - 1) <= epochs[-1] < 10**digits and not is_julian(epochs).any()
        if packed and pd.to_datetime(text, format=form, errors="coerce").notna().all():
            doubt = f"dates written {form}, or days"
    if doubt:
        raise ValueError(
            f"column {column.name} runs from {epochs[0]:.10g} to {epochs[-1]:.10g}, which could be "
            f"{doubt}; give {hint('unit', 'time', 'd')}, or yr, or a format such as %y%m%d"
        )
    return "days"


def _is_calendar(column: Column) -> bool:
    text = column.text[column.text != ""]
    if column.is_text:
        thousands = text.str.fullmatch(r"\d{1,3}(\D\d{3})+([.,]\d+)?")
        dated = text.str.contains(r"\d\D+\d|\d{4}") & ~thousands
        return column.cells.dtype.kind != "m" and dated.mean() > 0.5
    packed = r"(19|20)\d\d(0\d|1[0-2])[0-3]\d([.,]\d*|\d{4}(\d\d)?(\.0)?)?"
    return text.str.fullmatch(packed).mean() > 0.9


def _calendar(column: Column, form: str) -> np.ndarray:
    """Dates as MJD. Day and month are told apart only if a single order reads every row."""
    text, fraction = column.text.astype(object), np.zeros(len(column.text))
    first = column.distinct[0]
    if not column.is_text and column.cells.dtype.kind != "M":
        fraction, whole = np.modf(column.numbers())
        digits = 6 if "%y" in form else 0
        text = pd.Series([f"{x:0{digits}.0f}" if np.isfinite(x) else "" for x in whole])
        forms = [form or PACKED.get(len(text.max()), PACKED[8])]
    elif form or re.match(r"\d{4}-\d\d-\d\d", first):
        forms = [form or "ISO8601"]
    else:
        with warnings.catch_warnings(action="ignore"):
            orders = [False] if re.match(r"\d{4}", first) else [False, True]
            guesses = {guess_datetime_format(first, dayfirst=order) for order in orders}
        forms = sorted(filter(None, guesses)) or ["%d-%b-%y"]  # as spreadsheets show them
    readings = [_mjd(pd.to_datetime(text, format=f, utc=True, errors="coerce")) for f in forms]
    best = min(readings, key=lambda days: np.isnan(days).sum())
    column.refuse(
        np.isnan(best) & (column.text != "").to_numpy(dtype=bool),
        "a date; write 2017-09-03 or give a format, as in --unit time=%d/%m/%y",
    )
    for other in readings:
        if np.isnan(other).sum() == np.isnan(best).sum() and np.nanmax(abs(other - best)):
            raise ValueError(
                f"column {column.name}: {first} could have the day or the month first; "
                f"give {hint('unit', 'time', forms[0])}, or {forms[1]}"
            )
    return best + fraction


def _from_parts(columns: list[Column], times: list[Column]) -> Times | None:
    """Dates from a column each for the year, the month and the day, or the year and its day."""
    parts = {c.name.lower(): c for c in columns if c in times or c.name.lower() == "month"}
    if not {"year", "day"} <= set(parts) or np.nanmax(day := parts["day"].numbers()) >= 367:
        return None
    month = parts["month"].numbers() if "month" in parts else 1
    firsts = pd.DataFrame({"year": parts["year"].numbers(), "month": month, "day": 1})
    used = " + ".join(parts[part].name for part in ("year", "month", "day") if part in parts)
    return Times(_mjd(pd.to_datetime(firsts, utc=True)) + day - 1, used, CALENDAR)


def _mjd(dates: pd.Series) -> np.ndarray:
    days = (dates - pd.Timestamp("1970-01-01", tz="UTC")) / pd.Timedelta(days=1)
    return 40587 + days.to_numpy(dtype=float, na_value=np.nan)


def _counts(column: Column) -> bool:
    """Whether the column only numbers things: whole numbers, from 1 or with few left out."""
    if column.is_text:
        return False
    t = np.unique(column.numbers())
    t = t[np.isfinite(t)]
    if not t.size or (t % 1).any():
        return False
    return bool(np.ptp(t) < 1.25 * len(t) or (column.kind == "counter" and 0 <= t[0] <= 1))
