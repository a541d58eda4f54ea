"""Every threshold by which an image is judged, and the verdict on its fit.

A flexible source reaches χ² ≈ 1 through almost any lens, so a good fit alone proves little.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigvalsh
from scipy.stats import gmean

from tdtutor.lensing.powerlaw import Lens
from tdtutor.measure.lens.diagnostics import core_level, predicted_share
from tdtutor.measure.lens.observation import Observation
from tdtutor.sources.evidence import Fit
from tdtutor.sources.scene import Scene

DETECTION, OUTLINE = 6.0, 3.0  # an arc peaks above 6σ after smoothing, and extends down to 3σ
CORE = 0.25  # pixels within this many Einstein radii of the lens are not fitted
MIN_SLOPE = 1.35  # a shallower lens has a central image that could pass for the lens's own light
MAX_RAYS = 250_000

SETTLED = 0.2  # the largest step of the lens, in standard deviations, that ends the ascent
MAX_STEPS = 40
HOPELESS, PATIENCE = 3.0, 8  # give up after so many steps in a row above this χ², or at a bound
ROUGHER = 2.5  # ordinary mocks give ratios of 0.3 to 2.3, and bright cusps up to 340
MAX_WIDENING = 3.0  # whatever their ratio, those cusps missed by under three plain errors (rms)

MAX_CHI2 = 1.5
MIN_RADIUS = 3.0  # pixels
MAX_RADIUS_ERROR = 0.1
MIN_PREDICTED = 0.8  # the share of the counter-images' power that the other images must predict


class FitError(ValueError):
    """The image has no lens model that can be trusted; the message says why."""


def unsettled(scene: Scene, step: NDArray, number: int) -> float:
    """A step in standard deviations, over the largest that counts as settled.

    For the kernel that grows with the step's ``number``: a very smooth source draws amplitude and
    length along an endless ridge, which leaves the lens alone but makes each solve slower.
    """
    geometry, kernel = (np.abs(step[columns]).max() for columns in (scene.geometry, scene.kernel))
    return max(geometry / SETTLED, kernel / max(0.5, number / 4 - 1))


def at_bounds(scene: Scene, parameters: NDArray) -> list[str]:
    """The parameters that have run into the edge of their range. The kernel's may do so."""
    space = scene.space
    room = np.minimum(parameters - space.lower, space.upper - parameters)
    return [space.names[column] for column in scene.geometry if room[column] <= 1e-9]


def widening(reduced_chi2: float, scatter: NDArray, covariance: NDArray) -> float:
    """The factor on the ``covariance`` of the lens, for a poor fit or a misfit prior.

    If the galaxy is as rough as the prior expects, the Newton steps of simulations ``scatter`` as
    that covariance says. About a cusp the prior is far rougher, and the determinant pulls on the
    lens with nothing in the data to balance it. So the errors grow with the ratio of the two,
    a geometric mean over the lens's axes, once it passes `ROUGHER`.
    """
    ratio = gmean(eigvalsh(scatter, covariance))
    return max(1.0, reduced_chi2, min(ratio / ROUGHER, MAX_WIDENING) ** 2)


def check_centre(observation: Observation, peak: float, radius: float, lens: Lens) -> None:
    """Refuse light that fills the centre, or rises towards it. Arcs surround a dark centre.

    ``peak`` and ``radius`` are the arcs' greatest brightness and their distance from the centre.
    """
    level, noise = core_level(observation, observation.image, lens.center, CORE * lens.theta_E)
    r = np.abs(observation.position - lens.center) / lens.theta_E
    around = observation.image[(r > 0.35) & (r < 0.7) & np.isfinite(observation.noise)]
    rises = around.size > 0 and level > 1.2 * np.median(around)
    allowed = max((0.1 if rises else 0.5) * peak, 5 * noise)
    smallest = max(MIN_RADIUS * observation.pixel_scale, 0.36 * radius)
    if level > allowed or lens.theta_E < smallest:
        raise FitError(
            "no resolved arcs about a dark centre: is the lens galaxy's light still in the image?"
        )


def check_fit(
    observation: Observation, peak: float, scene: Scene, fit: Fit, lens: Lens, model: NDArray
) -> None:
    """Raise `FitError`, naming the first test that the fit fails and any parameter at a bound."""
    unit, values = scene.instrument.unit, scene.space.values(fit.parameters)
    bounds = "".join(
        f"; {name} is at its bound, {values[name]:.3g}" for name in at_bounds(scene, fit.parameters)
    )
    left = observation.image - model
    level, noise = core_level(observation, left, lens.center, CORE * lens.theta_E)
    if level > max(5 * noise, 0.5 * unit, 0.02 * peak):
        raise FitError(
            f"light of {level / unit:.1f}σ a pixel is left at the lens's centre{bounds}: "
            "subtract the lens galaxy's light"
        )
    if not fit.reduced_chi2 < MAX_CHI2:
        raise FitError(
            f"the model does not describe the image: reduced χ² is {fit.reduced_chi2:.2f}, above "
            f"{MAX_CHI2}{bounds}. Check the noise and the PSF, and subtract the lens galaxy's light"
        )
    share = predicted_share(scene, fit)
    if not share > MIN_PREDICTED:
        raise FitError(
            f"no lens was found that lines the images up: they predict {max(share, 0):.0%} of the "
            f"counter-images, short of {MIN_PREDICTED:.0%}{bounds}. Subtract or mask all light but "
            "the arcs"
        )
    if not fit.converged:
        raise FitError(
            f"the fit did not converge{bounds}: the image may not determine a power-law lens"
        )
    error = np.diag(fit.covariance)[scene.space.index("theta_E")] ** 0.5 / lens.theta_E
    if not error < MAX_RADIUS_ERROR:
        raise FitError(f"the image determines the Einstein radius only to {error:.0%}")
