"""Units as people write them: ``years``, ``MAG``, ``mmag``, ``uJy``."""

import re

_TIMES = {
    "ms": 1e-3 / 86400,
    "s sec secs second seconds": 1 / 86400,
    "min minute minutes": 1 / 1440,
    "h hr hrs hour hours": 1 / 24,
    "d day days jd mjd hjd bjd": 1.0,
    "wk week weeks": 7.0,
    "a y yr yrs year years jyear": 365.25,
}
DAYS = {word: days for words, days in _TIMES.items() for word in words.split()}


def days(unit: str) -> float | None:
    """The days in a unit of time, or ``None`` for any other text."""
    words = [unit.lower(), *re.findall(r"\w\w+", unit.lower())]  # "s", but not "km/s"
    return next((DAYS[word] for word in words if word in DAYS), None)


def magnitudes(unit: str) -> float | None:
    """The magnitudes in a unit of magnitude, or ``None`` for any other text."""
    match = re.search(r"(?i)\b(m|milli-?)?(ab|st|vega)?mag(nitude)?s?\b", unit)
    return None if match is None else 1e-3 if match[1] else 1.0


def says_flux(unit: str) -> bool | None:
    """``True`` for a unit of flux, ``False`` for one of magnitude, and ``None`` for any other."""
    if magnitudes(unit):
        return False
    words = r"jy\b|jansky|magg(y|ies)|mgy\b|\b(flux|counts?|ct|adu|dn|electrons?|e-|ergs?|ph|W\b)"
    return True if re.search(words, unit, re.IGNORECASE) else None


def is_percent(unit: str) -> bool:
    """Whether an error is given in per cent of the flux."""
    return unit.lower() in ("%", "percent", "pct")


def ratio(unit: str, other: str) -> float | None:
    """How many of ``other`` make one ``unit``, or ``None`` if that cannot be told."""
    if unit == other:
        return 1.0
    from astropy.units import Unit

    try:
        return float(Unit(unit).to(other))
    except (ValueError, TypeError):
        return 1.0 if unit.lower() == other.lower() else None
