"""The HST image of SDSS J2303+1422, or a simulated look-alike without a network."""

from typing import NamedTuple

import numpy as np

from tdtutor.files.datasets import Unavailable, fetch
from tdtutor.files.fits_images import read_image
from tdtutor.lensing.imaging import gaussian_psf, render
from tdtutor.lensing.mocks import random_galaxy
from tdtutor.lensing.powerlaw import Lens

SOURCE = "HST image of SDSS J2303+1422, SLACS (Bolton et al. 2008), as prepared for PyAutoLens"
PUBLISHED_RADIUS = 1.62
"""The Einstein radius of an isothermal model, in arcseconds (Bolton et al. 2008)."""
PIXEL_SCALE = 0.05
"""The camera's, in arcseconds. The files' headers do not give it."""


class Exposure(NamedTuple):
    """An image with the lens's light subtracted, its standard deviation, and its PSF."""

    image: np.ndarray
    noise: np.ndarray
    psf: np.ndarray
    simulated: bool


def load() -> Exposure:
    """The real image where it can be had, and otherwise the look-alike."""
    try:
        paths = [fetch(f"imaging/slacs2303/{name}.fits") for name in ("image", "noise_map", "psf")]
    except Unavailable:
        return look_alike()
    image, noise, psf = map(read_image, paths)
    return Exposure(image, noise, psf, simulated=False)


def look_alike(seed: int = 0) -> Exposure:
    """A clumpy galaxy behind a lens of the published size, as a long arc and a counter-image."""
    lens, shape = Lens(PUBLISHED_RADIUS, e1=0.07, e2=0.2), (281, 281)
    galaxy = random_galaxy(seed)._replace(center=0.25 - 0.25j, radius=0.12)
    psf = gaussian_psf(0.11, PIXEL_SCALE)
    light = np.asarray(render(lens, galaxy, shape, PIXEL_SCALE, psf=psf))
    noise = np.full(shape, 0.015)
    image = np.random.default_rng(seed).normal(0.27 * light / light.max(), noise)
    return Exposure(image, noise, psf, simulated=True)
