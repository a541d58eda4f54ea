"""FITS images in, FITS images out."""

import io
import os
import re
from pathlib import Path

import numpy as np
from astropy.io import fits
from numpy.typing import NDArray

from tdtutor.measure.lens.observation import check_shape

EXTENSIONS = {
    "image": ("SCI", "IMAGE", "DATA"),
    "noise": ("ERR", "NOISE", "RMS", "SIGMA"),
    "psf": ("PSF",),
    "mask": ("MASK",),
}


def read_image(path: str | os.PathLike[str], role: str = "image") -> NDArray[np.float64]:
    """The image in a FITS file.

    Of several, it takes the one named for its ``role`` in `EXTENSIONS`, or else the primary one.
    ``"file.fits[2]"`` and ``"file.fits[NAME]"`` choose an extension.
    """
    name, chosen = split_extension(path)
    with Path(name).expanduser().open("rb") as file:
        try:
            with fits.open(file, memmap=False) as hdus:
                hdu = _choose(hdus, role, chosen)
                shape = tuple(side for side in hdu.shape if side > 1)
                check_shape(role, hdu.shape if len(shape) < 2 else shape)  # before reading it
                return np.array(hdu.data, dtype=np.float64).reshape(shape or (1, 1))
        except (OSError, TypeError, EOFError) as error:
            raise ValueError(f"{name} is not a readable FITS file ({error})") from None
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None


def split_extension(path: str | os.PathLike[str]) -> tuple[str, str | None]:
    """The file and the extension in ``"file.fits[NAME]"``."""
    name = os.fspath(path)
    if not Path(name).exists() and (match := re.fullmatch(r"(.+)\[(\w+)\]", name)):
        return match[1], match[2].upper()
    return name, None


def _choose(hdus: fits.HDUList, role: str, chosen: str | None) -> fits.ImageHDU:
    images = {index: hdu for index, hdu in enumerate(hdus) if hdu.is_image and hdu.shape}
    if not images:
        raise ValueError("it holds no image")
    wanted = EXTENSIONS[role] if chosen is None else (chosen,)
    found = [hdu for index, hdu in images.items() if {str(index), hdu.name.upper()} & {*wanted}]
    if not found and chosen is None:
        found = [images[0]] if 0 in images else list(images.values())
    if len(found) != 1:
        listing = ", ".join(f"[{index}] {hdu.name}".strip() for index, hdu in images.items())
        raise ValueError(f"choose the {role} among {listing}, as in 'file.fits[{min(images)}]'")
    return found[0]


def as_fits(values: NDArray, center: complex, pixel_scale: float, *, refusal: str = "") -> bytes:
    """A FITS file whose header maps its pixels to arcseconds from the input image's centre."""
    header = fits.Header()
    for axis, label, middle in ((1, "X", center.real), (2, "Y", center.imag)):
        header[f"CTYPE{axis}"] = label, "offset from the centre of the input image"
        header[f"CUNIT{axis}"] = "arcsec"
        header[f"CRPIX{axis}"] = (values.shape[-axis] + 1) / 2
        header[f"CRVAL{axis}"] = middle
        header[f"CDELT{axis}"] = pixel_scale
    if refusal:
        header["REFUSED"] = True, "the last attempt, not a lens model"
        header["COMMENT"] = refusal.encode("unicode_escape").decode()
    fits.writeto(file := io.BytesIO(), values, header)
    return file.getvalue()
