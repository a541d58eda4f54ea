"""The distance that turns a lens model into days, in flat ΛCDM."""

import numpy as np
from numpy.typing import ArrayLike

Z_LENS, Z_SOURCE = 0.4546, 1.693
"""Redshifts of HE 0435−1223 (Morgan et al. 2005; Sluse et al. 2012)."""

KM_PER_MPC = 3.0856775814913674e19
ARCSEC = np.pi / (180 * 3600)
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(24)


def days_per_square_arcsec(
    H0: ArrayLike, Om0: ArrayLike, z_lens: float, z_source: float
) -> np.ndarray:
    """D_Δt / c: the delay in days for each square arcsecond of Fermat potential.

    In a flat universe D_Δt = χ_d χ_s / (χ_s − χ_d), with χ the comoving distance.

    Args:
        H0: The Hubble constant in km/s/Mpc. It broadcasts against ``Om0``.
        Om0: The matter density Ω_m.
        z_lens: Redshift of the lens.
        z_source: Redshift of the source.
    """
    lens, source = _comoving(z_lens, Om0), _comoving(z_source, Om0)
    hubble_time = KM_PER_MPC / np.asarray(H0) / 86400
    return hubble_time * lens * source / (source - lens) * ARCSEC**2


def _comoving(z: float, Om0: ArrayLike) -> np.ndarray:
    """∫₀ᶻ dz / E(z), by Gauss–Legendre quadrature."""
    growth = (1 + z * (_NODES + 1) / 2) ** 3 - 1
    return z / 2 * (1 + np.multiply.outer(Om0, growth)) ** -0.5 @ _WEIGHTS
