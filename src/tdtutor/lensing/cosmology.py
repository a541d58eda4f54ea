"""The distance that turns a lens model into days, in flat ΛCDM."""

from typing import Any

import jax.numpy as jnp
import numpy as np

from tdtutor.checks import traced

Z_LENS, Z_SOURCE = 0.4546, 1.693
"""Redshifts of HE 0435−1223 (Morgan et al. 2005; Sluse et al. 2012)."""

KM_PER_MPC = 3.0856775814913674e19
ARCSEC = np.pi / (180 * 3600)
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(24)


def days_per_square_arcsec(H0: Any, Om0: Any, z_lens: Any, z_source: Any) -> Any:
    """D_Δt / c: the delay in days for each square arcsecond of Fermat potential.

    In a flat universe D_Δt = χ_d χ_s / (χ_s − χ_d), with χ the comoving distance. All four
    arguments broadcast against each other, and JAX can differentiate through them.

    Args:
        H0: The Hubble constant in km/s/Mpc.
        Om0: The matter density Ω_m.
        z_lens: Redshift of the lens.
        z_source: Redshift of the source.
    """
    arguments = H0, Om0, z_lens, z_source
    H0, Om0, z_lens, z_source = map(jnp.asarray if traced(arguments) else np.asarray, arguments)
    if not traced((z_lens, z_source)) and not np.all((z_lens > 0) & (z_source > z_lens)):
        raise ValueError(f"redshifts need 0 < z_lens < z_source, not {z_lens} and {z_source}")
    lens, source = _comoving(z_lens, Om0), _comoving(z_source, Om0)
    hubble_time = KM_PER_MPC / 86400 / H0
    return hubble_time * lens * source / (source - lens) * ARCSEC**2


def _comoving(z: Any, Om0: Any) -> Any:
    """∫₀ᶻ dz / E(z), by Gauss–Legendre quadrature."""
    growth = (1 + z[..., None] * (_NODES + 1) / 2) ** 3 - 1
    return z / 2 * ((1 + Om0[..., None] * growth) ** -0.5 @ _WEIGHTS)
