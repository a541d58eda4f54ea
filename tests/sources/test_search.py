"""The blind search for a first lens."""

import pytest

from tdtutor.lensing.mocks import random_galaxy, simulate
from tdtutor.lensing.powerlaw import Lens
from tdtutor.measure.lens.arcs import find_arcs
from tdtutor.measure.lens.observation import observe
from tdtutor.measure.lens.search import search


def test_a_cuspy_double_is_not_fitted_with_its_images_swapped():
    """The rival lens, centred on the other side of the ring, fits the two peaks as well."""
    lens = Lens(1.215, 2.171, 0.047, 0.037, 0.189, -0.175, -0.002, -0.014)
    galaxy = random_galaxy(clumpy=False)._replace(
        center=0.01 - 0.037j, radius=0.26, ellipticity=-0.064 - 0.089j, sersic_index=4.0
    )
    for seed in range(2):
        mock = simulate(lens=lens, galaxy=galaxy, peak=60.0, psf_fwhm=0.1, seed=seed)
        observation = observe(mock.image, mock.noise, mock.pixel_scale, mock.psf)
        found = search(observation, find_arcs(observation))
        assert found.center == pytest.approx(lens.center, abs=0.06)
