"""Turn a column of values and its errors into magnitudes or fluxes, in one unit."""

from typing import NamedTuple

import numpy as np

from tdtutor.files import units
from tdtutor.files.columns import Column
from tdtutor.files.layout import Pair, holds_flux
from tdtutor.files.options import Options, hint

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
    value, error = pair.value.numbers(), pair.error.numbers()
    flux = _is_flux(pair, options)

    def unit_of(role: str, column: Column) -> str:
        """An option that overrules the values' kind also overrules units of that kind."""
        other_kind = units.magnitudes(column.unit) if flux else units.is_flux(column.unit)
        overruled = other_kind and (role == "value" or holds_flux(pair.value) != flux)
        return options.unit(role) or ("" if overruled else column.unit)

    value_unit = unit_of("value", pair.value) or ("flux" if flux else "mag")
    error_unit = unit_of("error", pair.error) or value_unit
    if flux:
        error = error * _flux_per_error(pair, value, value_unit, error_unit)
        value, error = _total_flux(pair, value, error, columns)
    elif units.is_flux(error_unit) or not _suits_magnitudes(options.unit("error") or "mag"):
        raise ValueError(
            f"column {pair.error.name} is in {error_unit}, but the values are magnitudes; "
            f"give {hint('unit', 'error', 'mag')}, mmag or %, or --column error=NAME"
        )
    else:
        percent = 0.025 / np.log(10) if units.is_percent(error_unit) else 1.0
        value = value * (units.magnitudes(value_unit) or 1.0)
        error = error * (units.magnitudes(error_unit) or percent)
        _check_magnitudes(pair, value, error, columns, options)
    return Brightness(value, error, flux, value_unit, error_unit)


def _suits_magnitudes(unit: str) -> bool:
    return bool(units.magnitudes(unit)) or units.is_percent(unit)


def _is_flux(pair: Pair, options: Options) -> bool:
    if options.flux is not None:
        return bool(options.flux)
    if unit := options.unit("value"):
        return not units.magnitudes(unit)
    flux, unit = holds_flux(pair.value), pair.value.unit
    if units.magnitudes(unit) if flux else units.is_flux(unit):
        raise ValueError(
            f"the name of column {pair.value.name} contradicts its unit, {unit}; {ASK}"
        )
    if flux is None:
        flux = holds_flux(pair.error)
    if flux is not None:
        return flux
    # Only a quasar's apparent or instrumental magnitudes can be told by their size.
    value = pair.value.numbers()[np.isfinite(pair.value.numbers() + pair.error.numbers())]
    apparent, instrumental = ((value > 13) & (value < 25)).all(), (value < 0).all()
    if value.size and not ((apparent or instrumental) and value.std() < 0.5):
        raise ValueError(f"the data do not say whether they are fluxes or magnitudes; {ASK}")
    return False


def _flux_per_error(pair: Pair, flux: np.ndarray, unit: str, error_unit: str) -> np.ndarray | float:
    if units.is_percent(error_unit):
        return np.abs(flux) / 100
    if step := units.magnitudes(error_unit):
        return np.abs(flux) * step * np.log(10) / 2.5
    if (ratio := 1.0 if "flux" in (unit, error_unit) else units.ratio(error_unit, unit)) is None:
        raise ValueError(
            f"column {pair.error.name} is in {error_unit} and column {pair.value.name} in {unit}, "
            f"which cannot be converted; give {hint('unit', 'error', unit)} if they are the same"
        )
    return ratio


def _total_flux(
    pair: Pair, flux: np.ndarray, error: np.ndarray, columns: list[Column]
) -> tuple[np.ndarray, np.ndarray]:
    """ZTF's forced photometry has a zero point for each exposure, and lacks the reference flux."""
    found = {column.name.lower(): column for column in columns if column.role != "ignore"}
    if pair.value.name.lower() != "forcediffimflux":
        return flux, error
    scale, reference = (
        10 ** (-0.4 * found[name].numbers()) if name in found else otherwise
        for name, otherwise in (("zpdiff", 1.0), ("nearestrefmag", 0.0))
    )
    return flux * scale + reference * ("zpdiff" in found), error * scale


def _check_magnitudes(
    pair: Pair, value: np.ndarray, error: np.ndarray, columns: list[Column], options: Options
) -> None:
    known = np.isfinite(value + error)
    if not known.any():
        return
    # ATLAS marks a negative difference with a minus sign, and ZTF's alerts with a column.
    signs = [column for column in columns if column.name.lower() == "isdiffpos"]
    marked = pair.value.name.lower() == "magpsf" and any(len(c.distinct) > 1 for c in signs)
    mirrored = np.mean((value < -10) & (value > -30)) > 0.02 and np.mean(value > 10) > 0.02
    if (marked or (mirrored and pair.value.name == "m")) and not pair.value.given:
        raise ValueError(
            f"column {pair.value.name} holds magnitudes of differences, of both signs, and not of "
            f"the whole source; add the reference flux, or give {hint('column', 'value', 'NAME')}"
        )
    if (typical := np.median(error[known])) > 1 and not options.unit("error"):
        raise ValueError(
            f"column {pair.error.name} has errors of about {typical:.3g} magnitudes; "
            f"give {hint('unit', 'error', 'mmag')} or another unit, or --flux for fluxes"
        )
