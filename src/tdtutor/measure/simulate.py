"""Mock light curves of a lens, with the faults of real ones.

They are made without the filter, and their microlensing is not the kind that the model assumes,
so fitting them is a test and no tautology.
"""

from collections.abc import Sequence
from string import ascii_uppercase

import numpy as np
from scipy.signal import lfilter

from tdtutor.delays.signals import YEAR
from tdtutor.measure.curves import LightCurve, light_curve

EXAMPLE_DELAYS = (23.0, -9.0, 61.0)
"""The true delays of images B, C and D in the example that needs no files."""


def simulate(
    seed: int,
    delays: Sequence[float] = EXAMPLE_DELAYS,
    *,
    seasons: int = 4,
    season_length: float = 220.0,
    cadence: float = 4.0,
    amplitude: float = 0.15,
    length_scale: float = 150.0,
    smooth: bool = False,
    microlensing: float = 0.05,
    noise: float = 0.015,
    understated: float = 1.0,
    shared: float = 0.0,
    outliers: float = 0.0,
) -> list[LightCurve]:
    """Image A, and one more image for each of the ``delays``. Times in days, sizes in magnitudes.

    Args:
        seed: For the random numbers.
        delays: Positive means later than A.
        seasons: Years of monitoring.
        season_length: The part of each year in which the lens is observed.
        cadence: The mean gap between visits.
        amplitude: The quasar's standard deviation.
        length_scale: Its time scale.
        smooth: Whether its kernel is Matérn-3/2 and not exponential.
        microlensing: The size of each image's slow waves, whose periods are 2 to 10 years.
        noise: The typical stated error.
        understated: The factor by which the true errors exceed the stated ones.
        shared: The size of an unstated error that all images have in common on a night.
        outliers: The share of points that are thrown about ten errors off.
    """
    rng = np.random.default_rng(seed)
    visits = np.arange(0.0, season_length, cadence) + YEAR * np.arange(seasons)[:, None]
    t = np.sort(visits.ravel() + rng.uniform(-0.4, 0.4, visits.size) * cadence)

    # Filtered once, white noise is a damped random walk; filtered twice, a Matérn-3/2 process.
    step, margin = min(cadence, length_scale) / 50, np.abs(delays).max(initial=0.0)
    grid = np.arange(t[0] - margin - 8 * length_scale, t[-1] + margin + step, step)
    decay = np.exp(-step / length_scale * (np.sqrt(3) if smooth else 1))
    quasar = lfilter([np.sqrt(1 - decay**2)], [1, -decay], rng.normal(size=len(grid)))
    if smooth:
        quasar = lfilter([(1 - decay**2) / np.sqrt(1 + decay**2)], [1, -decay], quasar)

    nightly = shared * rng.normal(size=len(t))
    curves = []
    for index, delay in enumerate([0.0, *delays]):
        phases = 2 * np.pi * (t[:, None] / rng.uniform(2 * YEAR, 10 * YEAR, 3) + rng.random(3))
        drift = np.sin(phases) @ rng.normal(size=3) * microlensing * np.sqrt(2 / 3)
        error = noise * rng.lognormal(0.0, 0.25, len(t))
        scatter = np.where(rng.random(len(t)) < outliers, 10.0, 1.0) * understated * error
        signal = 18.0 + 0.4 * index + amplitude * np.interp(t - delay, grid, quasar) + drift
        value = signal + nightly + scatter * rng.normal(size=len(t))
        curves.append(light_curve(ascii_uppercase[index], 60_000.0 + t, value, error))
    return curves
