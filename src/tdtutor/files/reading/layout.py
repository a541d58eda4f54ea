"""Which columns hold the images' values, and which error goes with each."""

import re
from itertools import cycle, pairwise
from string import ascii_uppercase
from typing import NamedTuple

from tdtutor.files.reading import names
from tdtutor.files.reading.columns import Column, given, unknown_columns
from tdtutor.files.reading.options import Options, hint

LETTERED = r"(([A-H]\d?)+|[a-h]\d?)('|prime)?|\d+"
"""How people name lensed images: A, b, A1, AB or 2."""


class Pair(NamedTuple):
    """A column of values and its errors, with the image and the band that their names give."""

    value: Column
    error: Column
    image: str = ""
    band: str = ""


def find_pairs(columns: list[Column], options: Options, *, single: bool) -> list[Pair]:
    """One pair for each image of a wide table, or the one pair of a long or ``single`` curve."""
    _adopt_errors(columns)
    survey = _apply_survey(columns, options)
    single = single or survey or any(column.role == "image" for column in columns)
    values = given(columns, options, "value") or _images(columns, options, single=single)
    if not values:
        raise unknown_columns(columns)
    named, pairs = given(columns, options, "error"), []
    for index, value in enumerate(values):
        errors = _errors_of(value, columns)
        if len(named) in (1, len(values)) and (value.given or len(errors) != 1):
            errors = [named[index % len(named)]]
        if len(errors) != 1:
            raise ValueError(
                f"column {value.name} needs one column of errors, and has {len(errors)}; "
                f"give {hint('column', 'error', 'NAME')}, or --column ignore={value.name}"
            )
        pairs.append(Pair(value, errors[0]))
    if values[0].owner and not values[0].given:
        _refuse_orphans(columns, pairs)
    return _with_names(pairs)


def _adopt_errors(columns: list[Column]) -> None:
    """An error that does not say whose it is belongs to the column just before it."""
    for value, error in pairwise(columns):
        could_be_value = value.role == "value" or (not value.role and len(value.key) == 1)
        if could_be_value and error.role == "error" and error.key in ("", value.key):
            error.owner, error.kind = value.owner, error.kind or value.kind


def _surveys(columns: list[Column], options: Options) -> list[tuple[Column, Column, str]]:
    """The entries of `names.SURVEYS` that the table holds; first any of the kind asked for."""
    by_title = {c.title: c for c in reversed(columns) if c.role != "ignore" and c.distinct}
    found = []
    for value_name, error_name, unit in names.SURVEYS:
        value, error = by_title.get(value_name.lower()), by_title.get(error_name.lower())
        if value and error and given(columns, options, "value") in ([], [value]):
            found.append((value, error, unit))
    return sorted(found, key=lambda entry: (entry[2] != "mag") != options.flux)


def _apply_survey(columns: list[Column], options: Options) -> bool:
    """Make a survey's best pair the only nameless one. Is its name a survey's alone, unlike mag?"""
    if not (found := _surveys(columns, options)):
        return False
    value, error, unit = found[0]
    value.role, value.owner, value.unit = "value", (), value.unit or unit
    value.kind = "magnitude" if unit == "mag" else "flux"
    if not (options.named("error") or error.given):
        error.role, error.owner, error.kind = "error", (), value.kind
    for rival in columns:
        nameless = rival.role in ("value", "error") and not rival.owner
        unwanted = options.flux is None or rival.flux == value.flux
        if nameless and unwanted and not (rival.given or rival.title in (value.title, error.title)):
            rival.role = "extra"
    return value.title not in ("m", "mag", "magnitude")


def _errors_of(value: Column, columns: list[Column]) -> list[Column]:
    """The errors with the same owner as ``value``, and at best of the same kind."""
    own = [column for column in columns if column.role == "error" and column.key == value.key]
    if value.kind in ("flux", "magnitude"):
        own = [error for error in own if error.kind in ("", value.kind)]
    twins = [c for c in columns if (c.role, c.kind, c.key) == (value.role, value.kind, value.key)]
    if len(twins) > 1:  # mag, err, mag, err
        return [error for error in own if error.number == value.number + 1]
    return [error for error in own if error.kind == value.kind] or own


def _values(columns: list[Column], options: Options) -> list[Column]:
    """All that could be an image's values. Of its flux and its magnitude, the one asked for."""
    values = [column for column in columns if column.role == "value"]
    if not any(_errors_of(value, columns) for value in values):  # A, A_err, B, B_err
        bare = [c for c in columns if not c.role and c.owner and not c.is_text]
        values += [column for column in bare if _errors_of(column, columns)]

    def merit(value: Column) -> tuple[bool, bool, bool]:
        has_errors, is_wanted = bool(_errors_of(value, columns)), value.flux == bool(options.flux)
        return has_errors, is_wanted, value.flux is not None

    return [v for v in values if merit(v) == max(merit(w) for w in values if w.key == v.key)]


def _images(columns: list[Column], options: Options, *, single: bool) -> list[Column]:
    """The values that are images. A free name is one, unless the others show another habit."""
    values = _values(columns, options)
    paired = [value for value in values if _errors_of(value, columns)]
    nameless = [value for value in paired if not value.owner]
    lettered = [value for value in paired if re.fullmatch(LETTERED, _image(value))]
    initials = {_image(value)[0].lower() for value in lettered}
    if {"a", "b"} <= initials or {"1", "2"} <= initials:
        images = [value for value in values if value in lettered or _is_sibling(value, lettered[0])]
    elif single:
        return nameless or paired or values
    elif nameless:  # mag, err, mag2, err2
        images = [v for v in paired if v in nameless or re.fullmatch(r"[b-d2-8]", v.key)]
    else:
        return [value for value in values if value.owner] or values
    free = [v for v in paired if v.owner and v not in images and not _is_neighbour(v, images)]
    if free and options.images is None:
        raise ValueError(
            f"column {free[0].name} may or may not be an image; give --column "
            f"ignore={free[0].name}, or list the images with {hint('column', 'value', 'NAME')}"
        )
    return images + free


def _image(column: Column) -> str:
    return names.image_and_band(column.owner)[0]


def _is_sibling(column: Column, image: Column) -> bool:
    """Whether it is C beside A, or 3 beside 1: surely an image, even if a column is missing."""
    return bool(re.fullmatch(r"\d" if image.key.isdigit() else r"[A-Da-d]\d?", _image(column)))


def _is_neighbour(column: Column, images: list[Column]) -> bool:
    """Whether it is known to be no further image: ``mag_ref``, or ``mag_A_raw`` beside A."""
    words, keys = [word.lower() for word in column.owner], {image.key for image in images}
    return any(word in keys or re.fullmatch(names.NEIGHBOURS, word) for word in words)


def _refuse_orphans(columns: list[Column], pairs: list[Pair]) -> None:
    """An image's errors with no values mean that a name was not understood."""
    used = [column for pair in pairs for column in pair[:2]]
    owners = {c.key for c in columns if c in used or c.role in ("value", "ignore")}
    for error in columns:
        orphan = error.role == "error" and error.key not in owners
        if orphan and _is_sibling(error, pairs[0].value):
            raise ValueError(
                f"column {error.name} has no column of values; give "
                f"{hint('column', 'value', 'NAME')}, or --column ignore={error.name}"
            )


def _with_names(pairs: list[Pair]) -> list[Pair]:
    """The pairs, with the images and bands in names such as ``mag_A``, ``magAV`` and ``gmag``."""
    owners = ["".join(pair.value.owner) for pair in pairs]
    if names.are_bands(set(owners)):
        return [pair._replace(band=owner) for pair, owner in zip(pairs, owners, strict=True)]
    images, bands = zip(*(names.image_and_band(pair.value.owner) for pair in pairs), strict=True)
    if not names.are_bands(set(bands) - {""}):
        bands = ("",) * len(pairs)
    labels = zip(pairs, images if len(set(bands)) > 1 else owners, bands, cycle(ascii_uppercase))
    return [Pair(*pair[:2], image or letter, band) for pair, image, band, letter in labels]
