"""Sort the rows of a table by lens, band and image."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tdtutor.files import names
from tdtutor.files.columns import Column
from tdtutor.files.options import hint, listed
from tdtutor.measure.curves import MAX_IMAGES, MIN_EPOCHS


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

    def having(*roles: str) -> list[Column]:
        found = [c for role in roles for c in columns if c.role == role and c.distinct]
        return sorted(found, key=lambda column: (not column.given, len(column.distinct) == 1))

    def repeats(column: Column) -> bool:
        """Whether it groups rows, as opposed to naming exposures or nothing."""
        return column.given or 1 < len(column.distinct) <= np.sum(column.labels != "") / 5

    images = [] if wide else [c for c in having("image", "object", "tag") if repeats(c)]
    if not (wide or images):  # too many images to fit, unless each row has its own
        images = [c for c in having("image") if 1 < len(c.distinct) < np.sum(c.labels != "")]
    image = next(iter(images), None)

    def holds_images(column: Column) -> bool:
        if image is None:
            return wide
        return len(set(zip(column.labels, image.labels, strict=True))) > len(set(column.labels))

    objects = [c for c in having("object") if repeats(c) and holds_images(c)]
    objects = [c for c in objects if len(c.labels) >= MIN_EPOCHS * len(c.distinct)]
    lenses = sorted([*having("lens"), *objects], key=lambda c: not repeats(c))
    lenses += [column for column in having("object") if len(column.distinct) == 1]
    lens, band, telescope = (
        next(iter(found), None) for found in (lenses, having("band"), having("telescope"))
    )
    return Keys(lens, band, image, telescope)


def choose_lens(lenses: Sequence[str], wanted: str | None) -> str:
    """The lens that is ``wanted``, or the only one."""
    if wanted is not None:
        return pick("lens", lenses, wanted)
    if len(lenses) > 1:
        error = SeveralLenses(
            f"the table holds the lenses {listed(lenses)}; choose one with --lens "
            f"(in Python, lens={lenses[0]!r})"
        )
        error.lenses = list(lenses)
        raise error
    return lenses[0]


def choose_band(bands: Sequence[str], wanted: str | None) -> str:
    """The band that is ``wanted``, or the only one. Its spellings share one `names.band_key`."""
    if wanted is not None:
        same = [band for band in bands if names.band_key(band) == names.band_key(str(wanted))]
        return same[0] if same else pick("band", bands, wanted)
    if len(set(map(names.band_key, bands))) > 1:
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


def split_images(column: Column, rows: np.ndarray, *, limit: bool) -> dict[str, np.ndarray]:
    """The ``rows`` of each image, in order of name, so that the order of rows never matters."""
    labels = column.labels
    if len({label.upper() for label in column.distinct}) < len(column.distinct):
        labels = np.array([label.upper() for label in labels], dtype=object)
    images = sorted(set(labels[rows]) - {""})
    if limit and len(images) > MAX_IMAGES:
        raise ValueError(
            f"column {column.name} names {len(images)} images, and the limit is {MAX_IMAGES}; "
            f"choose some with --images, or give {hint('column', 'lens', column.name)} or "
            "another role"
        )
    return {image: rows & (labels == image) for image in images}
