"""The prior on lenses and cosmologies of Kroupa & Handley (2026, §VI.2), and the quads in it."""

import jax
import numpy as np
import pandas as pd

from tdtutor.batching import in_threads
from tdtutor.lensing.cosmology import Z_LENS, Z_SOURCE, days_per_square_arcsec
from tdtutor.lensing.images import find_images
from tdtutor.lensing.powerlaw import Lens

PRIOR = {
    "theta_E": (0.0, 2.5),
    "gamma": (1.0, 3.0),
    "e1": (-0.5, 0.5),
    "e2": (-0.5, 0.5),
    "center_x": (-2.0, 2.0),
    "center_y": (-2.0, 2.0),
    "gamma1": (-0.5, 0.5),
    "gamma2": (-0.5, 0.5),
    "H0": (0.0, 100.0),
    "Om0": (0.0, 1.0),
}
"""Limits of the uniform priors. Angles are in arcseconds, and H0 in km/s/Mpc."""

MISS = 1e-7
"""Arcseconds by which an image's ray may miss the source."""

CHUNK = 256
_solve = jax.jit(jax.vmap(find_images))


def draw(rng: np.random.Generator, count: int, prior: dict = PRIOR) -> pd.DataFrame:
    """Lenses and cosmologies from the prior, before any selection."""
    lower, upper = np.transpose(list(prior.values()))
    return pd.DataFrame(rng.uniform(lower, upper, (count, len(prior))), columns=list(prior))


def select_quads(draws: pd.DataFrame) -> pd.DataFrame:
    """The rows that make four images of a source at the origin, with positions and arrival times.

    A fifth, central image does not count if it is the faintest. A lens is dropped if one of the
    four lies so near its centre, or so far out, that float64 cannot trace it back.
    """
    table = draws[list(Lens._fields)].to_numpy()
    padded = np.pad(table, ((0, -len(table) % CHUNK), (0, 0)), mode="edge")
    parts = in_threads(
        lambda rows: _solve(Lens(*rows.T)), padded.reshape(-1, CHUNK, table.shape[1])
    )
    images = jax.tree.map(lambda *part: np.concatenate(part)[: len(table)], *parts)

    outer, flux = images.found & ~images.maximum, np.abs(images.magnification)
    central = np.where(images.found & images.maximum, flux, 0).max(1)
    quad = (
        (images.found.sum(1) <= 5)
        & (outer.sum(1) == 4)
        & (np.sum(outer & (images.magnification < 0), axis=1) == 2)
        & (central < np.where(outer, flux, np.inf).min(1))
        & (np.where(outer, images.miss, 0).max(1) < MISS)
    )
    order = np.argsort(np.where(outer, images.fermat, np.inf)[quad], axis=1)[:, :4]
    position = np.take_along_axis(images.position[quad], order, axis=1)
    fermat = np.take_along_axis(images.fermat[quad], order, axis=1)
    kept = draws[quad]
    scale = days_per_square_arcsec(kept["H0"], kept["Om0"].to_numpy(), Z_LENS, Z_SOURCE)
    days = fermat * scale[:, None]
    columns = {"x": position.real, "y": position.imag, "t": days}
    return kept.assign(**{f"{c}{i + 1}": v[:, i] for c, v in columns.items() for i in range(4)})
