"""Light curves from files, tables and arrays, with a record of how they were read.

``tables`` opens the data, ``columns`` gives each column its role from ``names`` and the options,
``layout`` pairs values with errors, ``times`` and ``brightness`` apply the units, ``groups`` sorts
the rows, and ``mixtures`` checks that each curve is only one.
"""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from string import ascii_uppercase
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tdtutor.files import groups, provenance, tables
from tdtutor.files.brightness import find_brightness
from tdtutor.files.columns import Column, columns_of
from tdtutor.files.layout import Pair, find_pairs
from tdtutor.files.mixtures import refuse_mixture, refuse_scrambled
from tdtutor.files.names import band_key
from tdtutor.files.options import ROLES, Options, listed
from tdtutor.files.times import find_times
from tdtutor.measure.curves import MAX_IMAGES, LightCurve, light_curve


class Reading(NamedTuple):
    """The curves of one lens, and where they came from.

    Attributes:
        curves: In magnitudes.
        name: For the files of results: that of the first input file, and of a chosen lens.
        inputs: Each input's file name and hash.
        columns: By image and role, the ``column`` that was read, with its ``unit`` or ``label``.
    """

    curves: list[LightCurve]
    name: str
    inputs: list[dict[str, Any]]
    columns: dict[str, dict[str, dict[str, Any]]]


def read_light_curves(data: Any, **options: Any) -> list[LightCurve]:
    """The curves that `read` finds, with its `Options` as keywords."""
    return read(data, Options(**options)).curves


def read(data: Any, options: Options) -> Reading:
    """Read the images of one lens in one band.

    Args:
        data: A file, a pandas or astropy table, or an array with the columns time, value, error,
            value, error, … Or one curve per entry of a list or a dictionary, each of them a
            file, a table or a ``(time, value, error)`` tuple.
        options: What the user has said about them.

    Raises:
        ValueError: If the data are malformed or ambiguous; the message names the cause.
    """
    if entries := _entries(data):
        wanted = _wanted(list(entries), options)
        parts = [_one_curve(name, entries[name], options) for name in wanted]
        reading = Reading(
            [part.curves[0] for part in parts],
            parts[0].name,
            [source for part in parts for source in part.inputs],
            {name: used for part in parts for name, used in part.columns.items()},
        )
    else:
        reading = _read_table(data, options)
    for role, label in ("band", options.band), ("lens", options.lens):
        found = sorted({used[role]["label"] for used in reading.columns.values() if role in used})
        if label is not None and not found:
            raise ValueError(f"no column names a {role}, so {role} {label} cannot be chosen")
        if role == "band" and found:
            groups.choose_band(found, None)  # each file may hold one band, and not the same
    return reading._replace(name=provenance.stem_with(reading.name, options.lens))


def _entries(data: Any) -> dict[str, Any]:
    """The entries by image, if ``data`` has one curve in each."""
    if isinstance(data, LightCurve):
        return {data.name: data}
    if isinstance(data, Mapping) and not all(map(_is_column, data.values())):
        return {str(name): item for name, item in data.items()}
    if isinstance(data, list | tuple) and not all(map(_is_column, data)):
        names = [_name(item, index) for index, item in enumerate(data)]
        if len(set(names)) < len(names):
            names = [_letter(index) for index in range(len(data))]
        if len(set(names)) < len(names):
            raise ValueError(f"found {len(names)} images, and the limit is {MAX_IMAGES}")
        return dict(zip(names, data, strict=True))
    return {}


def _wanted(images: list[str], options: Options) -> list[str]:
    if options.images is not None:
        chosen = [options.images] if isinstance(options.images, str) else options.images
        images = [groups.pick("image", images, name) for name in chosen]
    if not images:
        raise ValueError("no image is left to read")
    if len(images) > MAX_IMAGES:
        raise ValueError(
            f"found {len(images)} images, and the limit is {MAX_IMAGES}; choose some with --images"
        )
    return images


def _one_curve(name: str, data: Any, options: Options) -> Reading:
    if isinstance(data, LightCurve):
        return Reading([data._replace(name=name)], "lens", [provenance.of_arrays(*data[1:4])], {})
    try:
        reading = _read_table(data, replace(options, images=None), name)
        if len(images := list(reading.columns)) > 1:
            key = reading.columns[images[0]].get("image")
            option = f"ignore={key['column']} if they are one image" if key else "value=NAME"
            raise ValueError(
                f"expected one curve, but found {len(images)} ({listed(images)}); "
                f"give --column {option}"
            )
    except ValueError as error:
        raise ValueError(f"{data if _is_path(data) else f'curve {name}'}: {error}") from error
    curves, used = [reading.curves[0]._replace(name=name)], reading.columns[images[0]]
    return reading._replace(curves=curves, columns={name: used})


def _read_table(data: Any, options: Options, only: str = "A") -> Reading:
    if _is_path(data):
        content = tables.read_bytes(Path(data).expanduser())
        named = {name for role in ROLES for name in options.named(role) if not name.isdigit()}
        frame = tables.read_table(content, Path(data).suffix, named)
        curves, used = _curves(frame, options, only)
        return Reading(curves, provenance.stem(data), [provenance.of_file(data, content)], used)
    curves, used = _curves(tables.as_table(data), options, only)
    numbers = (column for curve in curves for column in curve[1:4])
    return Reading(curves, "lens", [provenance.of_arrays(*numbers)], used)


def _curves(
    frame: pd.DataFrame, options: Options, only: str
) -> tuple[list[LightCurve], dict[str, Any]]:
    """One curve per pair of columns of a wide table, or per image of a long one."""
    if frame.empty:
        raise ValueError("the table has no rows")
    columns = columns_of(frame, options)
    pairs = find_pairs(columns, options)
    keys = groups.find_keys(columns, wide=len({pair.image for pair in pairs}) > 1)
    pairs, rows, chosen = _select(pairs, keys, options)
    if keys.image is None:
        images = {pair.image or only: (pair, rows) for pair in pairs}
    else:
        split = groups.split_images(keys.image, rows, limit=options.images is None)
        images = {name: (pairs[0], own) for name, own in split.items()}
    if len(images) < len(pairs) or (keys.image and len(pairs) > 1):
        raise ValueError(
            f"the columns {listed([pair.value.name for pair in pairs])} do not each name another "
            "image; rename them, or choose with --column value=NAME"
        )

    read_from = [column for pair in pairs for column in pair[:2]]
    others = [c for c in columns if c.role not in ("ignore", "telescope") and c not in read_from]
    sites = _sites(columns, len(frame))
    curves, used = [], {}
    for name in _wanted(list(images), options):
        pair, rows = images[name]
        times = find_times(columns, pair.value, options)
        light = find_brightness(pair, columns, options)
        numbers = times.days, light.value, light.error
        for site in np.unique(sites[rows]):
            unknown = [c for c in others if c is not keys.image and c.name != times.column]
            refuse_mixture(*numbers, rows & (sites == site), unknown)
            if not (times.is_date or options.named("time")):
                own = rows & (sites == site)
                refuse_scrambled(times.days[own], light.value[own], times.column)
        telescope = keys.telescope.labels[rows] if keys.telescope else None
        kept = (x[rows] for x in numbers)
        curves.append(light_curve(name, *kept, flux=light.flux, telescope=telescope))
        used[name] = {
            "time": {"column": times.column, "unit": times.unit},
            "value": {"column": pair.value.name, "unit": light.value_unit},
            "error": {"column": pair.error.name, "unit": light.error_unit},
            **({"image": {"column": keys.image.name, "label": name}} if keys.image else {}),
            **({"telescope": {"column": keys.telescope.name}} if keys.telescope else {}),
            **chosen,
        }
    return curves, used


def _select(
    pairs: list[Pair], keys: groups.Keys, options: Options
) -> tuple[list[Pair], np.ndarray, dict[str, Any]]:
    """The pairs and the rows of one lens in one band, and which those are."""
    rows = np.ones(len(pairs[0].value.cells), dtype=bool)
    chosen: dict[str, Any] = {}
    if keys.lens:
        lens = groups.choose_lens(keys.lens.distinct, options.lens)
        rows &= (keys.lens.labels == lens) | (len(keys.lens.distinct) == 1)
        chosen["lens"] = {"column": keys.lens.name, "label": lens}
    in_names = sorted({pair.band or "unnamed" for pair in pairs})
    in_rows = sorted(set(keys.band.labels[rows]) - {""}) if keys.band else []
    if len(in_names) > 1 or (pairs[0].band and not in_rows):
        band = groups.choose_band(in_names, options.band)
        pairs = [pair for pair in pairs if (pair.band or "unnamed") == band]
        chosen["band"] = {"column": None, "label": band}
    elif keys.band and in_rows:
        band = groups.choose_band(in_rows, options.band)
        same = [label for label in in_rows if band_key(label) == band_key(band)]
        rows &= np.isin(keys.band.labels, same) | (same == in_rows)
        chosen["band"] = {"column": keys.band.name, "label": band}
    # In a wide table of several lenses, the doubles leave the columns of C and D empty.
    filled = [p for p in pairs if any(p.value.labels[rows]) or not p.value.distinct]
    return filled or pairs, rows, chosen


def _sites(columns: list[Column], length: int) -> np.ndarray:
    """A number for each row's telescope. Levels may differ between telescopes."""
    labels = [column.labels.astype(str) for column in columns if column.role == "telescope"]
    if not labels:
        return np.zeros(length)
    return np.unique(np.transpose(labels), axis=0, return_inverse=True)[1].ravel()


def _is_path(data: Any) -> bool:
    return isinstance(data, str | os.PathLike)


def _is_column(data: Any) -> bool:
    """Whether ``data`` is a run of scalars, as opposed to a whole curve."""
    if isinstance(data, list | tuple):
        return not isinstance(data, LightCurve) and all(map(np.isscalar, data))
    return getattr(data, "ndim", 0) == 1 and not getattr(getattr(data, "dtype", None), "names", 0)


def _name(data: Any, index: int) -> str:
    if isinstance(data, LightCurve):
        return data.name
    return provenance.stem(data) if _is_path(data) else _letter(index)


def _letter(index: int) -> str:
    return ascii_uppercase[index % len(ascii_uppercase)]
