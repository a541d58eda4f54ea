"""Find the column that holds the time, and turn it into days."""

import re
import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from tdtutor.epochs import MJD_ZERO, is_julian, refuse_float32
from tdtutor.files.reading import units
from tdtutor.files.reading.columns import Column, unknown_columns
from tdtutor.files.reading.options import hint, listed

CALENDAR = "calendar dates"
CLOCK = r"|\d\d?:\d\d(:\d\d(\.\d*)?)?"
PACKED = {8: "%Y%m%d", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
"""Dates that are written as one number, by their digits."""
DOUBTFUL = {6: ("%y%m%d", "%d%m%y"), 7: ("%Y%j",), 8: ("%d%m%Y", "%m%d%Y")}
"""The same for forms that could as well be days, and so are refused."""
SHORTEST_SPAN = 15.0
"""Times that span less than this, and state no unit, are as likely to be years as days."""


class Times(NamedTuple):
    """Each row's time in days, and the column and the unit that it was read from."""

    days: np.ndarray
    column: str
    unit: str


def find_times(columns: list[Column], value: Column, unit: str) -> Times:
    """The times of a column of values: Julian dates, or else calendar dates, or else numbers."""
    found = _candidates(columns, value)
    if julian := [c for c in found if c.kind == "julian" and len(c.distinct) > 1]:
        return _convert(julian[0], unit)
    if dates := [column for column in found if _is_calendar(column)]:
        return _with_time_of_night(_convert(dates[0], unit), found)
    if dated := _from_parts(columns, found):
        return _with_time_of_night(dated, found)
    return _from_numbers(found, unit)


def _candidates(columns: list[Column], value: Column) -> list[Column]:
    """The plainest first. Where each image has its own, as ``mjd_B`` or a second ``mjd``, those."""
    times = [column for column in columns if column.role == "time" and column.distinct]
    images = {column.key for column in columns if column.role == "value"} - {""}
    own = [column for column in times if column.key and column.key == value.key]
    by_title: dict[str, Column] = {}
    for column in own or [column for column in times if column.key not in images]:
        if column.title not in by_title or column.number < value.number:
            by_title[column.title] = column
    if not by_title:
        raise unknown_columns(columns)
    return sorted(by_title.values(), key=lambda c: (bool(c.owner), c.kind == "counter"))


def _with_time_of_night(dates: Times, found: list[Column]) -> Times:
    """Whole dates gain their hour from a clock, or give way to days that agree with them."""
    if np.nanmax(dates.days % 1) > 0:
        return dates
    for column in found:
        if column.text.str.fullmatch(CLOCK).all():
            clock = column.text.str.replace(r"^(\d+:\d+)$", r"\1:00", regex=True)
            hours = _days(pd.to_timedelta(clock.mask(clock == "", "0:00:00")))
            return Times(dates.days + hours, f"{dates.column} + {column.name}", CALENDAR)
        if not column.is_text and np.nanstd(column.numbers() - dates.days) < 0.5:
            return _convert(column, "days")
    return dates


def _from_parts(columns: list[Column], times: list[Column]) -> Times | None:
    """Dates from a column each for the year, the month and the day, or the year and its day."""
    parts = {c.title: c for c in columns if c in times or c.title == "month"}
    if not {"year", "day"} <= set(parts) or np.nanmax(day := parts["day"].numbers()) >= 367:
        return None
    month = parts["month"].numbers() if "month" in parts else 1
    firsts = pd.DataFrame({"year": parts["year"].numbers(), "month": month, "day": 1})
    used = " + ".join(parts[part].name for part in ("year", "month", "day") if part in parts)
    return Times(_mjd(firsts) + day - 1, used, CALENDAR)


def _from_numbers(found: list[Column], unit: str) -> Times:
    """A count of rows or nights is no time, unless it is called one and nothing else could be."""
    found = [column for column in found if not column.is_text] or found
    real = [column for column in found if not _counts(column)]
    real = [column for column in real if not column.owner] or real
    real = real or [c for c in found if c.given or c.kind != "counter" or unit or c.unit]
    if not real:
        raise ValueError(
            f"column {found[0].name} counts 1, 2, 3, …, and no other holds a time; "
            f"name the time with {hint('column', 'time', 'NAME')}"
        )
    first, *others = (_convert(column, unit) for column in real)
    if any(np.nanstd(other.days - first.days) > 1 for other in others):
        raise ValueError(
            f"the columns {listed([column.name for column in real])} could each be the time, and "
            f"disagree; choose with {hint('column', 'time', first.column)}"
        )
    return first


def _counts(column: Column) -> bool:
    """Whether the column only numbers things: whole numbers, from 1 or with few left out."""
    t = np.zeros(0) if column.is_text else _epochs(column)
    if not t.size or (t % 1).any():
        return False
    return bool(np.ptp(t) < 1.25 * len(t) or (column.kind == "counter" and 0 <= t[0] <= 1))


def _convert(column: Column, option: str) -> Times:
    """Calendar dates, decimal years and Julian dates become MJD, and other times days."""
    if "%" in option or (_is_calendar(column) and (column.is_text or not option)):
        return Times(_calendar(column, option if "%" in option else ""), column.name, CALENDAR)
    if column.cells.dtype.kind == "m":
        return Times(_days(column.cells), column.name, "days")
    t, unit = column.numbers(), option or column.unit
    if units.days(unit) is None:
        if option or re.search(r"(?i)month|yr\b|^[a-z]s$", unit):
            raise ValueError(f"{unit!r} is not a unit of time that is known: use s, h, d or yr")
        unit = _unstated_unit(column)
    step = units.days(unit) or 1.0
    if step == units.days("yr") and np.nanmin(t) > 1800:
        return Times(51544.5 + (t - 2000) * step, column.name, "decimal years")
    refuse_float32(f"column {column.name}", t.astype(np.float32) if _is_float32(column) else t)
    t = t * step
    if zero := re.search(r"(?i)jd\W*[-−]\s*(\d{5,7}(\.\d+)?)", f"{column.name} {column.unit}"):
        t = np.where(t < float(zero[1]), t + float(zero[1]), t)  # HJD-2450000
    if is_julian(t).any():
        return Times(np.where(is_julian(t), t - MJD_ZERO, t), column.name, "Julian dates")
    return Times(t, column.name, "days" if step == 1 else unit)


def _unstated_unit(column: Column) -> str:
    """Days, unless the name or the numbers say years. What could be either is refused."""
    t = _epochs(column)
    if column.kind == "year":
        return "years"
    if column.kind == "julian" or "day" in column.title or len(t) < 10 or is_julian(t).any():
        return "days"
    like_years, cadence = t[0] > 1900 and t[-1] < 2100, np.ptp(t) / len(t)
    if like_years and cadence < 0.1:
        return "years"
    whole = pd.Series(t).map("{:.0f}".format)
    digits = len(whole.iloc[-1])
    forms = DOUBTFUL.get(digits, ())
    doubts = [f"dates ({f})" for f in forms if np.isfinite(_mjd(whole.str.zfill(digits), f)).all()]
    if (like_years and cadence < 0.9) or (column.kind and np.ptp(t) < SHORTEST_SPAN):
        doubts.append("years")
    if doubts:
        raise ValueError(
            f"column {column.name} runs from {t[0]:.10g} to {t[-1]:.10g}, which could be "
            f"{doubts[0]} or days; give {hint('unit', 'time', 'd')}, yr or a format such as %y%m%d"
        )
    return "days"


def _is_calendar(column: Column) -> bool:
    if not column.is_text and column.cells.dtype.kind != "M":
        t = _epochs(column)  # packed dates begin with 19 or 20
        return any(
            t.size and t[0] / 10 ** (n - 2) > 19 and t[-1] / 10 ** (n - 2) < 21 for n in PACKED
        )
    text = column.text[column.text != ""]
    other = text.str.fullmatch(rf"{CLOCK}|\d{{1,3}}(\D\d{{3}})+([.,]\d+)?")  # or 55,000
    dated = text.str.contains(r"\d\D+\d|\d{4}") & ~other
    return column.cells.dtype.kind != "m" and dated.mean() > 0.5


def _calendar(column: Column, form: str) -> np.ndarray:
    """Dates as MJD. Day and month are told apart only if a single order reads every row."""
    text, fraction = column.text.astype(object), np.zeros(len(column.text))
    if column.is_text or column.cells.dtype.kind == "M":
        forms = [form] if form else _formats(column.distinct[0])
    else:
        fraction, whole = np.modf(column.numbers())
        text = pd.Series(whole).map("{:06.0f}".format)
        forms = [form or PACKED.get(text.str.len().max(), PACKED[8])]
        if _is_float32(column) and np.nanmax(whole) > 2**24:
            raise ValueError(f"float32 has rounded the dates in {column.name}; use the originals")
    readings = [_mjd(text, form) for form in forms]
    best, *others = sorted(readings, key=lambda days: np.isnan(days).sum())
    unread = np.isnan(best) & (column.labels != "")
    column.refuse(unread, "a date; write 2017-09-03 or give a format, as in --unit time=%d/%m/%y")
    if any(np.isfinite(o).sum() == np.isfinite(best).sum() and np.nanstd(o - best) for o in others):
        raise ValueError(
            f"column {column.name}: {column.distinct[0]} could have the day or the month first; "
            f"give {hint('unit', 'time', forms[0])}, or {forms[1]}"
        )
    return best + fraction


def _formats(date: str) -> list[str]:
    """The formats that pandas sees in a date, or else that in which spreadsheets show one."""
    if re.match(r"\d{4}-\d\d-\d\d", date):
        return ["ISO8601"]
    orders = [False] if re.match(r"\d{4}", date) else [False, True]
    with warnings.catch_warnings(action="ignore"):
        guesses = {guess_datetime_format(date, dayfirst=order) for order in orders}
    return sorted(filter(None, guesses)) or ["%d-%b-%y"]


def _epochs(column: Column) -> np.ndarray:
    return np.unique(column.numbers()[np.isfinite(column.numbers())])


def _is_float32(column: Column) -> bool:
    return column.cells.dtype.kind == "f" and column.cells.dtype.itemsize == 4


def _mjd(dates: pd.Series | pd.DataFrame, form: str | None = None) -> np.ndarray:
    moments = pd.to_datetime(dates, format=form, utc=True, errors="coerce")
    return 40587 + _days(moments - pd.Timestamp("1970-01-01", tz="UTC"))


def _days(lapses: pd.Series) -> np.ndarray:
    return (lapses / pd.Timedelta(days=1)).to_numpy(dtype=float, na_value=np.nan)
