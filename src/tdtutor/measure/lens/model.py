"""The default model of an image: its parts, their broad priors, and the pixels that are fitted."""

from collections.abc import Mapping
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from tdtutor.inference.priors import Prior, normal
from tdtutor.inference.space import Space
from tdtutor.lensing.imaging import Footprints, footprints, pixel_grid
from tdtutor.lensing.powerlaw import Lens, QuickPowerLaw, Shear
from tdtutor.measure.lens.arcs import Arcs
from tdtutor.measure.lens.criteria import CORE, MAX_RAYS, MIN_SLOPE, FitError
from tdtutor.measure.lens.observation import Observation
from tdtutor.sources.instrument import Blur, Instrument
from tdtutor.sources.layers import Layout
from tdtutor.sources.lights import Source, centroid
from tdtutor.sources.scene import Model, Scene

trace_pixels = jax.jit(footprints)


def lens_priors(radius: float, centre: complex = 0j) -> tuple[QuickPowerLaw, Shear]:
    """For arcs at ``radius``. The lens lies no farther than that from ``centre``."""
    x, y = (normal(0, 0.3 * radius, c - radius, c + radius) for c in (centre.real, centre.imag))
    ellipticity, shear = normal(0, 0.3, -0.55, 0.55), normal(0, 0.1, -0.4, 0.4)
    theta_E, gamma = normal(radius, radius, radius / 3, 3 * radius), normal(2, 0.3, MIN_SLOPE, 2.9)
    ellipsoid: Any = theta_E, gamma, ellipticity, ellipticity, x, y
    return QuickPowerLaw(*ellipsoid), Shear._make([shear] * 2)


def longest_steps(scene: Scene) -> NDArray:
    """How far each parameter may move at once. Other parts' may go a third of their prior."""
    radius = scene.space.values(scene.start)["theta_E"]
    known = Lens(0.05 * radius, 0.1, 0.05, 0.05, 0.05 * radius, 0.05 * radius, 0.03, 0.03)._asdict()
    known |= {"stretch": 0.2, "taper": 0.4} | {f"amplitude_{layer}": 0.8 for layer in range(3)}
    pairs = zip(scene.space.names, scene.space.width, strict=True)
    return np.array([known.get(name, width / 3) for name, width in pairs])


def main_lens(values: Mapping[str, Any]) -> Lens:
    """The power law and shear among all parameters' ``values``."""
    return Lens(*(float(values[name]) for name in Lens._fields))


def at_centres(masses: Any) -> Any:
    """The same masses, fixed at the centres of their priors."""
    space = Space.of(masses)
    return space.unpack(space.mean)


def choose(
    observation: Observation, arcs: Arcs, lens: Lens, masses: Any = (), lights: Any = ()
) -> Scene:
    """Fit every pixel that ``lens`` traces to the source, be it bright or blank.

    ``masses`` and ``lights`` are added to the power law, the shear and the source.
    """
    scale, psf = observation.pixel_scale, observation.psf
    margin = 0 if psf is None else int(np.ceil(3 * observation.psf_width / scale))
    image, light = np.pad(observation.image, margin), np.pad(arcs.light, margin)
    noise = np.pad(observation.noise, margin, constant_values=np.inf)
    position, priors = pixel_grid(image.shape, scale), lens_priors(lens.theta_E, lens.center)
    first = Space.of((*priors, at_centres(masses)))
    traced = trace_pixels(first.unpack(first.pack(lens._asdict())), position.ravel(), scale)
    pixels = Footprints(*(part.reshape(image.shape) for part in jax.device_get(traced)))

    core = np.abs(position - lens.center) / max(lens.theta_E, 6 * scale)
    light = np.where(core > CORE, light, 0.0)
    radius, near = _reach(pixels, light, scale)
    fitted = near & (core > CORE) & np.isfinite(noise)
    rays = _rays(fitted, core > 0.6 * CORE, margin)

    unit, data = float(np.median(noise[fitted])), (fitted * image / noise)[rays]
    blur = None if psf is None else Blur.of(psf, *rays)
    weight = jnp.asarray((fitted * unit / noise)[rays])
    instrument = Instrument(jnp.asarray(position[rays]), scale, blur, unit, weight)

    anchor = (light * fitted)[rays] / np.sum((light * fitted)[rays])
    level = np.log(np.sqrt(np.sum(data**2) / np.count_nonzero(weight)))
    source = Source(
        stretch=Prior(0.3, 0.7, -0.2, 1.4, "log"),  # any less, and the grids miss the layers
        taper=normal(1, 1, 0, 5),
        amplitude=[
            Prior(level - fainter, 3, scale="log", label=str(layer))
            for layer, fainter in enumerate([0.3, 2, 3])
        ],
        layout=Layout.covering(radius + margin * scale / 2, scale),
        anchor=jnp.asarray(anchor),
        size=float(centroid(Footprints(*(part[rays] for part in pixels)), anchor)[1]),
        radius=radius,
    )
    space = Space.of(Model((*priors, masses), lights, source)).proper()
    return Scene(instrument, jnp.asarray(data), space, space.pack(lens._asdict()))


def _reach(pixels: Footprints, light: NDArray, scale: float) -> tuple[float, NDArray]:
    """How far the source extends, and which pixels see it."""
    if np.count_nonzero(light) < 10:
        raise FitError("no arcs: the only light is a spot at the centre")
    centre, size = centroid(jax.tree.map(np.ravel, pixels), light.ravel() / light.sum())
    distance = np.abs(pixels.position - centre)
    radius = np.clip(1.15 * np.quantile(distance[light > 0], 0.98), 2 * size, 3.5 * size)
    radius = float(max(radius, 3 * scale))
    return radius, distance < radius


def _rays(fitted: NDArray, allowed: NDArray, margin: int) -> tuple[NDArray, ...]:
    """The fitted pixels, and their nearest others.

    Those feed the PSF, and round the count up so that compilations are reused.
    """
    gap = np.where(allowed, ndimage.distance_transform_edt(~fitted), np.inf)
    needed = max(int(np.sum(gap <= margin)), 256)
    if needed > MAX_RAYS:
        raise ValueError(f"the arcs cover {needed} pixels, past the limit of {MAX_RAYS}: bin them")
    step = 2 ** int(np.log2(needed) - 2)
    count = min(-(-needed // step) * step, np.isfinite(gap).sum())
    return np.unravel_index(np.sort(np.argsort(gap, axis=None)[:count]), fitted.shape)
