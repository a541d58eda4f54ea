"""Measured delays in words: one table, as text for a terminal and as HTML for a notebook."""

import math
from html import escape
from typing import Any

from tdtutor.measure.delays.joint import Measurement
from tdtutor.measure.modes import Delay

HEADINGS = ("Image", "Delay [days]", "log B", "Verdict")
LISTED_MODES = 5


def with_error(value: float, error: float) -> str:
    """A value and its error, to the error's second digit."""
    digits = max(0, 1 - math.floor(math.log10(max(error, 1e-5))))
    return f"{value:+.{digits}f} ± {error:.{digits}f}"


def plain(text: str) -> str:
    """A user's text, made safe from Matplotlib's mathematics."""
    return _printable(text).replace("$", r"\$")


def as_text(measurement: Measurement, columns: dict[str, Any]) -> str:
    """The table and its notes, for a terminal."""
    rows = [HEADINGS, *_rows(measurement)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    lines += _notes(measurement, columns)
    return "\n".join(map(_printable, lines))


def as_html(measurement: Measurement, columns: dict[str, Any]) -> str:
    """The table and its notes, for a page."""

    def row(cells: tuple[str, ...], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    body = "".join(row(cells, "td") for cells in _rows(measurement))
    table = f"<thead>{row(HEADINGS, 'th')}</thead><tbody>{body}</tbody>"
    notes = "<br>".join(map(escape, _notes(measurement, columns)))
    return f'<div class="td-table"><table class="dataframe">{table}</table></div><p>{notes}</p>'


def _printable(text: str) -> str:
    return "".join(c if c.isprintable() else "?" for c in text)


def _rows(measurement: Measurement) -> list[tuple[str, ...]]:
    reference = measurement.curves[0].name
    return [
        (
            name,
            with_error(delay.median, delay.std) if delay.detected else "not detected",
            f"{delay.log_bayes_factor:.1f}",
            _verdict(reference, name, delay),
        )
        for name, delay in measurement.delays.items()
    ]


def _verdict(reference: str, name: str, delay: Delay) -> str:
    if not delay.detected:
        return delay.doubt
    first, second = (reference, name) if delay.median > 0 else (name, reference)
    size = with_error(abs(delay.median), delay.std).split()[0].lstrip("+")
    unsure = ", but the order is uncertain" if abs(delay.median) < 2 * delay.std else ""
    return f"{first} leads {second} by {size} days{unsure}"


def _read_from(columns: dict[str, Any]) -> list[str]:
    """A line on the columns that were read for each role, with their units or labels."""
    by_role: dict[str, dict[str, None]] = {}
    for used in columns.values():
        for role, entry in used.items():
            detail = entry.get("unit") or (role != "image" and entry.get("label"))
            text = (entry["column"] or "in the names") + f" [{detail}]" * bool(detail)
            by_role.setdefault(role, {})[text] = None
    parts = [f"{role} {', '.join(texts)}" for role, texts in by_role.items()]
    return [f"Columns: {'; '.join(parts)}."] if parts else []


def _notes(measurement: Measurement, columns: dict[str, Any]) -> list[str]:
    notes = []
    for name, delay in measurement.delays.items():
        if not delay.detected or len(delay.modes) > 1:
            modes = [f"{with_error(m.median, m.std)} ({m.probability:.0%})" for m in delay.modes]
            rest = ", …" if len(modes) > LISTED_MODES else ""
            notes.append(f"Modes of {name}: {', '.join(modes[:LISTED_MODES])}{rest}")
    if measurement.alternating:
        notes.append(
            f"Images {', '.join(measurement.alternating)} were fitted on alternate nights: errors "
            "shared on a night could bend a delay as short as theirs."
        )
    curves = measurement.curves
    kinds = {"fluxes" if curve.from_flux else "magnitudes" for curve in curves}
    points = sum(len(curve.t) for curve in curves)
    outliers = sum(map(len, measurement.outliers.values()))
    reach = next(iter(measurement.delays.values())).density.points[-1]
    return [
        *notes,
        f"Positive means later than {curves[0].name}. The search covered ±{reach:.0f} days. "
        "log B is the evidence over unrelated curves.",
        *_read_from(columns),
        f"Read {points} points as {' and '.join(sorted(kinds))}; set {outliers} aside as outliers.",
    ]
