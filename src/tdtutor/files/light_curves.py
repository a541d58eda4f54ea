"""Light curves from files, tables and arrays, with a record of how they were read."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from string import ascii_uppercase
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tdtutor.files import provenance
from tdtutor.files.reading import groups, mixtures, tables
from tdtutor.files.reading.brightness import find_brightness
from tdtutor.files.reading.columns import Column, columns_of
from tdtutor.files.reading.layout import find_pairs
from tdtutor.files.reading.options import ROLES, Options, listed
from tdtutor.files.reading.times import find_times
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


def _wanted(images: list[str], options: Options, column: Column | None = None) -> list[str]:
    if options.images is not None:
        chosen = [options.images] if isinstance(options.images, str) else options.images
        images = [groups.pick("image", images, name) for name in chosen]
    if not images:
        raise ValueError("no image is left to read")
    if len(images) > MAX_IMAGES:
        cure = f", or give --column lens={column.name} or another role" if column else ""
        raise ValueError(
            f"found {len(images)} images, and the limit is {MAX_IMAGES}; "
            f"choose some with --images{cure}"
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


def _read_table(data: Any, options: Options, only: str = "") -> Reading:
    if _is_path(data):
        content = tables.read_bytes(Path(data).expanduser())
        named = {name for role in ROLES for name in options.named(role) if not name.isdigit()}
        curves, used = _curves(tables.read_table(content, Path(data).suffix, named), options, only)
        return Reading(curves, provenance.stem(data), [provenance.of_file(data, content)], used)
    curves, used = _curves(tables.as_table(data), options, only)
    numbers = (column for curve in curves for column in curve[1:4])
    return Reading(curves, "lens", [provenance.of_arrays(*numbers)], used)


def _curves(
    frame: pd.DataFrame, options: Options, only: str
) -> tuple[list[LightCurve], dict[str, Any]]:
    """One curve per pair of columns or per image's rows; or ``only`` the image of that name."""
    if frame.empty:
        raise ValueError("the table has no rows")
    columns = columns_of(frame, options)
    pairs = find_pairs(columns, options, single=bool(only))
    keys = groups.find_keys(columns, wide=len({pair.image for pair in pairs}) > 1)
    pairs, rows, chosen = groups.select(pairs, keys, options)
    images = {pair.image or "A": pair for pair in pairs}
    if len(images) < len(pairs):
        raise ValueError(
            f"the columns {listed([pair.value.name for pair in pairs])} do not each name another "
            "image; rename them, or choose with --column value=NAME"
        )
    if keys.image:  # in order of name, so that the order of rows never matters
        labels = groups.image_labels(keys.image)
        images = dict.fromkeys(sorted(set(labels[rows]) - {""}), pairs[0])
    elif only and len(pairs) == 1:
        images = {only: pairs[0]}

    read_from = [keys.image, *(column for pair in pairs for column in pair[:2])]
    curves, used = [], {}
    for name in _wanted(list(images), options, keys.image):
        pair = images[name]
        own = rows & (labels == name) if keys.image else rows
        times = find_times(columns, pair.value, options.unit("time"))
        light = find_brightness(pair, columns, options)
        others = [c for c in columns if c not in read_from and c.name != times.column]
        mixtures.check(times, light, own, others, trust_times=bool(options.named("time")))
        numbers = times.days[own], light.value[own], light.error[own]
        telescope = keys.telescope.labels[own] if keys.telescope else None
        curves.append(light_curve(name, *numbers, flux=light.flux, telescope=telescope))
        used[name] = {
            "time": {"column": times.column, "unit": times.unit},
            "value": {"column": pair.value.name, "unit": light.value_unit},
            "error": {"column": pair.error.name, "unit": light.error_unit},
            **({"image": {"column": keys.image.name, "label": name}} if keys.image else {}),
            **({"telescope": {"column": keys.telescope.name}} if keys.telescope else {}),
            **chosen,
        }
    return curves, used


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
