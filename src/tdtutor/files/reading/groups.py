"""Sort the rows of a table by lens, band and image."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tdtutor.files.reading.columns import Column
from tdtutor.files.reading.layout import Pair
from tdtutor.files.reading.names import band_key
from tdtutor.files.reading.options import Options, listed
from tdtutor.measure.curves import MIN_EPOCHS


class SeveralLenses(ValueError):
    """A table holds the ``lenses``, and none was chosen."""

    lenses: list[str]


class Keys(NamedTuple):
    """The columns that label the rows, where a table has them."""

    lens: Column | None
    band: Column | None
    image: Column | None
    telescope: Column | None


def find_keys(columns: list[Column], *, wide: bool) -> Keys:
    """Choose among the columns that could label the rows. A ``wide`` table names its images."""
    images = [] if wide else _image_columns(columns)
    objects = _having(columns, "object")
    lenses = _having(columns, "lens") + [c for c in objects if _names_lenses(c, images, wide=wide)]
    lenses.sort(key=lambda column: not _groups_rows(column))
    found = lenses, _having(columns, "band"), images, _having(columns, "telescope")
    return Keys(*(candidates[0] if candidates else None for candidates in found))


def _having(columns: list[Column], *roles: str) -> list[Column]:
    """The filled columns with these roles: the user's first, and those that never change last."""
    found = [c for role in roles for c in columns if c.role == role and c.distinct]
    return sorted(found, key=lambda column: (not column.given, len(column.distinct) == 1))


def _groups_rows(column: Column, size: float = 5) -> bool:
    """Whether its labels have ``size`` rows each, as opposed to naming exposures or nothing."""
    return column.given or 1 < len(column.distinct) <= np.sum(column.labels != "") / size


def _image_columns(columns: list[Column]) -> list[Column]:
    """A column that is called image counts as a last resort even if its groups are tiny."""
    found = [c for c in _having(columns, "image", "object", "tag") if _groups_rows(c)]
    return found or [column for column in _having(columns, "image") if _groups_rows(column, 1.1)]


def _names_lenses(objects: Column, images: list[Column], *, wide: bool) -> bool:
    """Objects are lenses if there is only one, or if they have several images each."""
    if len(objects.distinct) == 1:
        return True
    pairs = set(zip(objects.labels, images[0].labels, strict=True)) if images else set()
    return _groups_rows(objects, MIN_EPOCHS) and (wide or len(pairs) > len(set(objects.labels)))


def select(
    pairs: list[Pair], keys: Keys, options: Options
) -> tuple[list[Pair], np.ndarray, dict[str, Any]]:
    """The pairs and the rows of one lens in one band, and which those are."""
    rows = np.ones(len(pairs[0].value.cells), dtype=bool)
    chosen: dict[str, Any] = {}
    if keys.lens:
        lens = _choose_lens(keys.lens.distinct, options.lens)
        rows &= (keys.lens.labels == lens) | (len(keys.lens.distinct) == 1)
        chosen["lens"] = {"column": keys.lens.name, "label": lens}
    in_names = sorted({pair.band or "unnamed" for pair in pairs})
    in_rows = sorted(set(keys.band.labels[rows]) - {""}) if keys.band else []
    if len(in_names) > 1 or (pairs[0].band and not in_rows):
        band = choose_band(in_names, options.band)
        pairs = [pair for pair in pairs if (pair.band or "unnamed") == band]
        chosen["band"] = {"column": None, "label": band}
    elif keys.band and in_rows:
        band = choose_band(in_rows, options.band)
        same = [label for label in in_rows if band_key(label) == band_key(band)]
        rows &= np.isin(keys.band.labels, same) | (same == in_rows)
        chosen["band"] = {"column": keys.band.name, "label": band}
    # In a wide table of several lenses, the doubles leave the columns of C and D empty.
    filled = [p for p in pairs if any(p.value.labels[rows]) or not p.value.distinct]
    return filled or pairs, rows, chosen


def _choose_lens(lenses: list[str], wanted: str | None) -> str:
    if wanted is None and len(lenses) > 1:
        error = SeveralLenses(
            f"the table holds the lenses {listed(lenses)}; choose one with --lens "
            f"(in Python, lens={lenses[0]!r})"
        )
        error.lenses = lenses
        raise error
    return lenses[0] if wanted is None else pick("lens", lenses, wanted)


def choose_band(bands: Sequence[str], wanted: str | None) -> str:
    """The band that is ``wanted``, or the only one. Its spellings share one `band_key`."""
    if wanted is not None:
        same = [band for band in bands if band_key(band) == band_key(str(wanted))]
        return same[0] if same else pick("band", bands, wanted)
    if len(set(map(band_key, bands))) > 1:
        raise ValueError(
            f"the input mixes the bands {listed(bands)}; choose one with --band "
            f"(in Python, band={bands[-1]!r})"
        )
    return bands[0]


def pick(what: str, found: Sequence[str], wanted: str) -> str:
    """The name among those ``found`` that a user means, in another letter case if need be."""
    similar = [name for name in found if name.lower() == str(wanted).lower()]
    if str(wanted) not in found and len(similar) != 1:
        plural = "lenses" if what == "lens" else f"{what}s"
        raise ValueError(f"there is no {what} {wanted}; the {plural} are {listed(found)}")
    return str(wanted) if str(wanted) in found else similar[0]


def image_labels(column: Column) -> np.ndarray:
    """Each row's image. If both a and A occur, they are one."""
    if len({label.upper() for label in column.distinct}) < len(column.distinct):
        return np.array([label.upper() for label in column.labels], dtype=object)
    return column.labels
