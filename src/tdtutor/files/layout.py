"""Which columns hold the images' values, and which error goes with each."""

import re
from string import ascii_uppercase
from typing import NamedTuple

from tdtutor.files import names, units
from tdtutor.files.columns import Column
from tdtutor.files.options import Options, hint, listed

EXPECTED = (
    "expected a time (mjd, jd or time) and, for each image, a value and an error, such as mag_A "
    "and magerr_A or flux_A and err_A; or the columns time, image, mag (or flux) and err. Name "
    "other columns with --column time=NAME --column value=NAME,NAME --column error=NAME,NAME "
    "(in Python, columns={'time': …})"
)


class Pair(NamedTuple):
    """A column of values and its errors, with the image and the band that their names give."""

    value: Column
    error: Column
    image: str = ""
    band: str = ""


def find_pairs(columns: list[Column], options: Options) -> list[Pair]:
    """One pair for each image of a wide table, or the one pair of a long table."""
    errors = [column for column in columns if column.role == "error"]
    values = _values(columns, errors, options)
    paired = [value for value in values if _errors_of(value, errors, columns)]
    images = [value for value in values if _is_named_image(value)]
    # Beside A and B, an S is a star, and a G with no errors is a galaxy.
    usual = [v for v in images if re.match(r"[a-h\d]" if v in paired else r"[a-d\d]", v.key)]
    images = usual if {"a", "b"} <= {value.key for value in usual} else images
    plain = [value for value in paired if not value.owner]
    several = len({value.key for value in images if value in paired}) > 1
    # After mag and err, mag2 and err2 are a second image, unless the rows name the images.
    long = any(column.role == "image" for column in columns)
    further = [v for v in paired if re.fullmatch(r"[b-d2-8]", v.key) and not long]
    repeated = len({value.name.split(".")[0] for value in plain}) < len(plain)
    if not (several or further or repeated) and (pair := _survey_pair(columns, options)):
        asked = [value for value in plain if holds_flux(value) == options.flux]
        if options.flux in (None, holds_flux(pair.value)) or not asked:
            return [pair]
    if not (values and errors):
        raise unknown_columns(columns)

    if values[0].given:
        chosen = values
    elif plain and (not several or len(further) == len(images)):
        chosen = [value for value in values if value in plain + further]
    else:
        chosen = images if several else [v for v in values if v in paired + images] or values

    pairs = []
    for index, value in enumerate(chosen):
        matches = _errors_of(value, errors, columns)
        if len(errors) in (1, len(chosen)) and errors[0].given and len(matches) != 1:
            matches = [errors[index % len(errors)]]
        if len(matches) != 1:
            raise ValueError(
                f"column {value.name} needs one column of errors, and has {len(matches)}; "
                f"give {hint('column', 'error', 'NAME')}, or --column ignore={value.name}"
            )
        pairs.append(Pair(value, matches[0]))
    if not plain and not chosen[0].given:
        _refuse_orphans(errors, columns, pairs)
    return _named(pairs)


def unknown_columns(columns: list[Column]) -> ValueError:
    """The error for a table that lacks a time, a value or an error."""
    return ValueError(f"unknown columns ({listed([c.name for c in columns])}); {EXPECTED}")


def holds_flux(column: Column) -> bool | None:
    """Whether the name, or else the unit, says flux or magnitude."""
    if column.kind in ("flux", "magnitude"):
        return column.kind == "flux"
    return False if units.magnitudes(column.unit) else units.is_flux(column.unit) or None


def _values(columns: list[Column], errors: list[Column], options: Options) -> list[Column]:
    """All that could be an image's values. Of a flux and a magnitude, the one that is asked for."""
    values = [column for column in columns if column.role == "value"]
    if any(value.given for value in values):
        return values
    if not any(_errors_of(v, errors, columns) for v in values if _is_named_image(v) or not v.owner):
        bare = [c for c in columns if not c.role and c.owner and not c.is_text]  # A, A_err
        bare = [c for c in bare if _errors_of(c, errors, columns)]
        values = sorted([*values, *bare], key=lambda column: column.number)
    usable = [value for value in values if _errors_of(value, errors, columns)]
    wanted = [value for value in usable if holds_flux(value) == bool(options.flux)]
    best = {value.key: [value] for value in reversed(usable)}
    best |= {v.key: [w for w in wanted if w.key == v.key] for v in wanted}
    return [
        value
        for value in values
        if holds_flux(value) == holds_flux(best.get(value.key, [value])[0])
    ]


def _errors_of(value: Column, errors: list[Column], columns: list[Column]) -> list[Column]:
    """The errors that could be those of ``value``: by name, or else as the next column."""
    kind, owner = holds_flux(value), value.key
    suitable = [e for e in errors if e.given or holds_flux(e) in (None, kind) or kind is None]
    own = [error for error in suitable if error.key == owner]
    own = (
        [error for error in own if error.kind == value.kind]
        or [e for e in own if not e.kind]
        or own
    )
    # magerr_A_5 is an error of mag_A, unless there is a mag_A_5.
    owners = {column.key for column in columns if column.role in ("value", "")} - {""}
    spare = [error for error in suitable if error.key not in owners]
    longer = [error for error in spare if owner and error.key.startswith(owner)]
    beside = [error for error in spare if error.number == value.number + 1]
    beside = [error for error in beside if not error.owner or not (owner or _is_numbered(error))]
    if beside and beside[0].owner:  # err_up, err_down
        beside += [error for error in spare if error.owner and error.number == value.number + 2]
    twins = sum(c.role == "value" and (c.kind, c.key) == (value.kind, owner) for c in columns)
    if twins > 1 or (
        len(own) > 1 and own[0].name == own[1].name.split(".")[0]
    ):  # mag, err, mag, err
        return [error for error in own if error.number == value.number + 1]
    return own or longer or (beside if value.role or names.is_image("".join(value.owner)) else [])


def _survey_pair(columns: list[Column], options: Options) -> Pair | None:
    """The best pair that an archive's names give, in a table of one source or one row an image."""
    by_name = {c.name.lower(): c for c in columns if c.role != "ignore"}
    given = {
        role: [c for c in columns if c.given and c.role == role] for role in ("value", "error")
    }
    found = []
    for value_name, error_name, unit in names.SURVEYS:
        value, error = by_name.get(value_name.lower()), by_name.get(error_name.lower())
        if value is None or error is None or not value.distinct:
            continue
        if given["value"] in ([], [value]) and len(given["error"]) < 2:
            found.append((Pair(value, (given["error"] or [error])[0]), unit))
    if not found:
        return None
    wanted = [entry for entry in found if (entry[1] != "mag") == options.flux]
    pair, unit = (wanted or found)[0]
    pair.value.kind = "magnitude" if unit == "mag" else "flux"
    pair.value.unit = pair.value.unit or unit
    return pair


def _refuse_orphans(errors: list[Column], columns: list[Column], pairs: list[Pair]) -> None:
    """An image's errors with no values mean that a name was not understood."""
    owners = [column.key for column in columns if column.role in ("value", "ignore")]
    owners += [pair.value.key for pair in pairs]
    for error in errors:
        used = any(error is pair.error for pair in pairs)
        if (
            not used
            and re.fullmatch(r"[a-d]\d?|\d", error.key)
            and not error.key.startswith(tuple(owners))
        ):
            raise ValueError(
                f"column {error.name} has no column of values; give "
                f"{hint('column', 'value', 'NAME')}, or --column ignore={error.name}"
            )


def _named(pairs: list[Pair]) -> list[Pair]:
    """The pairs, with the images and bands in names such as ``mag_A``, ``magAV`` and ``gmag``."""
    owners = ["".join(pair.value.owner) for pair in pairs]
    if names.are_bands(set(owners)):
        return [pair._replace(band=owner) for pair, owner in zip(pairs, owners, strict=True)]
    split = [_image_and_band(pair.value.owner) for pair in pairs]
    bands = {band for _, band in split}
    if not names.are_bands(bands - {""}):
        split = [(owner, "") for owner in owners]
    elif len(bands) == 1:
        split = [(owner, band) for owner, (_, band) in zip(owners, split, strict=True)]
    letters = ascii_uppercase * len(pairs) if len(pairs) > 1 else [""]
    return [
        pair._replace(image=image or letter, band=band)
        for pair, (image, band), letter in zip(pairs, split, letters, strict=False)
    ]


def _image_and_band(owner: tuple[str, ...]) -> tuple[str, str]:
    if len(owner) == 1 and len(owner[0]) > 1:  # AV
        owner = owner[0][:-1], owner[0][-1]
    splits = [("".join(owner[:-1]), owner[-1]), ("".join(owner[1:]), owner[0])] if owner else []
    splits = [
        (i, b)
        for i, b in splits
        if re.fullmatch(r"([A-Ha-h]\d?){1,3}|\d", i) and names.is_band(b) and not b.isdigit()
    ]
    return min(splits, key=lambda s: not names.are_bands({s[1]}), default=("".join(owner), ""))


def _is_named_image(column: Column) -> bool:
    return names.is_image(_image_and_band(column.owner)[0])


def _is_numbered(column: Column) -> bool:
    return column.key.isdigit()
