"""Turn a column of values and its errors into magnitudes or fluxes, in one unit."""

from typing import NamedTuple

import numpy as np

from tdtutor.files.reading import units
from tdtutor.files.reading.columns import Column
from tdtutor.files.reading.layout import Pair
from tdtutor.files.reading.options import Options, hint
from tdtutor.measure.curves import MAGNITUDES_PER_LOG_FLUX

ASK = "give --flux or --magnitudes (in Python, flux=True or flux=False)"


class Brightness(NamedTuple):
    """Each row's value and error in one unit, and the two units that they were read in."""

    value: np.ndarray
    error: np.ndarray
    flux: bool
    value_unit: str
    error_unit: str


def find_brightness(pair: Pair, columns: list[Column], options: Options) -> Brightness:
    """The numbers of one pair of columns, with their units honoured."""
    value, error, flux = pair.value.numbers(), pair.error.numbers(), _is_flux(pair, options)
    stated = [column.unit for column in pair[:2]]
    other_kind = not flux  # an option that overrules the values' kind also overrules its units
    if other_kind in (pair.value.flux, units.says_flux(pair.value.unit)):
        stated = ["" if units.says_flux(unit) == other_kind else unit for unit in stated]
    unit = options.unit("value") or stated[0] or ("flux" if flux else "mag")
    error_unit = options.unit("error") or stated[1] or unit
    scale = _error_scale(value, flux, unit, error_unit)
    if scale is None and (flux or options.unit("error") or units.says_flux(error_unit)):
        raise ValueError(
            f"column {pair.error.name} is in {error_unit} and column {pair.value.name} in {unit}, "
            f"which cannot be converted; give {hint('unit', 'error', unit)} if they are the same"
        )
    error = error if scale is None else error * scale
    others = {column.title: column for column in columns if column.role != "ignore"}
    if not flux:
        value = value * (units.magnitudes(unit) or 1.0)
        _check_magnitudes(pair, value, error, others, options)
    elif pair.value.title == "forcediffimflux" and "zpdiff" in others:
        # ZTF's forced photometry has a zero point for each exposure, and lacks the reference flux.
        zero_point = 10 ** (-0.4 * others["zpdiff"].numbers())
        value, error = value * zero_point, error * zero_point
        if "nearestrefmag" in others:
            value = value + 10 ** (-0.4 * others["nearestrefmag"].numbers())
    return Brightness(value, error, flux, unit, error_unit)


def _is_flux(pair: Pair, options: Options) -> bool:
    """The options decide, or else the names and units, or else the size of the numbers."""
    if options.flux is not None:
        return bool(options.flux)
    if unit := options.unit("value"):
        return not units.magnitudes(unit)
    name, unit = pair.value.name, pair.value.unit
    if units.says_flux(unit) not in (None, pair.value.flux):
        raise ValueError(f"the name of column {name} contradicts its unit, {unit}; {ASK}")
    for column in pair[:2]:
        if column.flux is not None:
            return column.flux
    value = pair.value.numbers()[np.isfinite(pair.value.numbers() + pair.error.numbers())]
    apparent, instrumental = ((value > 13) & (value < 25)).all(), (value < 0).all()
    if value.size and not ((apparent or instrumental) and value.std() < 0.5):
        raise ValueError(f"the data do not say whether they are fluxes or magnitudes; {ASK}")
    return False


def _error_scale(
    value: np.ndarray, flux: bool, unit: str, error_unit: str
) -> np.ndarray | float | None:
    """What brings errors to magnitudes, or to the ``unit`` of fluxes; ``None`` if nothing does."""
    percent = MAGNITUDES_PER_LOG_FLUX / 100 if units.is_percent(error_unit) else None
    magnitudes = percent or units.magnitudes(error_unit)
    if not flux:
        return magnitudes
    if magnitudes:
        return np.abs(value) * magnitudes / MAGNITUDES_PER_LOG_FLUX
    return 1.0 if "flux" in (unit, error_unit) else units.ratio(error_unit, unit)


def _check_magnitudes(
    pair: Pair, value: np.ndarray, error: np.ndarray, others: dict[str, Column], options: Options
) -> None:
    # ATLAS marks a negative difference with a minus sign, and ZTF's alerts with a column.
    mirrored = np.mean((value < -10) & (value > -30)) > 0.02 and np.mean(value > 10) > 0.02
    marked = "isdiffpos" in others and len(others["isdiffpos"].distinct) > 1
    title = pair.value.title
    if ((title == "m" and mirrored) or (title == "magpsf" and marked)) and not pair.value.given:
        raise ValueError(
            f"column {pair.value.name} holds magnitudes of differences, of both signs, and not of "
            f"the whole source; add the reference flux, or give {hint('column', 'value', 'NAME')}"
        )
    error = error[np.isfinite(value + error)]
    if error.size and np.median(error) > 1 and not options.unit("error"):
        raise ValueError(
            f"column {pair.error.name} has errors of about {np.median(error):.3g} magnitudes; "
            f"give {hint('unit', 'error', 'mmag')} or another unit, or --flux for fluxes"
        )
