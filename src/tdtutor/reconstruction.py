"""From an image to a lens and its source, in one call."""

import os
from dataclasses import dataclass, field, replace
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from tdtutor.checks import count
from tdtutor.display.notebook import Progress, reporting
from tdtutor.display.page import figure_html
from tdtutor.display.pictures import DESCRIPTION, lens_table, summary_figure
from tdtutor.files import provenance, saving
from tdtutor.files.fits_images import as_fits, read_image, split_extension
from tdtutor.lensing.powerlaw import Lens
from tdtutor.measure.lens import ascent, criteria
from tdtutor.measure.lens.arcs import find_arcs
from tdtutor.measure.lens.criteria import FitError
from tdtutor.measure.lens.model import choose, main_lens
from tdtutor.measure.lens.observation import Observation, observe
from tdtutor.measure.lens.search import search
from tdtutor.sources import evidence, posterior
from tdtutor.sources.posterior import SourceMap
from tdtutor.sources.scene import Scene

__all__ = ["FitError", "Reconstruction", "RefusedFit", "reconstruct"]

Image = ArrayLike | str | os.PathLike[str]
RESULTS = ("source_mean.fits", "source_std.fits", "residuals.fits", "summary.png", "lens.json")
REFUSED = ("refused_model.fits", "refused_residuals.fits", "refused_summary.png", "refused.json")


class RefusedFit(FitError):
    """A finished fit that failed a test. ``attempt`` holds its last model and residuals."""

    attempt: "Reconstruction"


@dataclass(frozen=True)
class Reconstruction:
    """A lens and its source. Brightness is in the image's unit, and angles are in arcseconds.

    It prints as a table, and in a notebook it adds the figure.

    Attributes:
        lens: The posterior mean, with lenstronomy's names and conventions.
        lens_std: The posterior standard deviation of each parameter.
        reduced_chi2: χ² of the fitted pixels, over the degrees of freedom that the source leaves.
        source: The posterior mean of the source, given ``lens``.
        source_std: Its standard deviation, from 39 draws and so good to 11% in each pixel.
        model: The image of ``source`` and of any further lights, with the PSF.
        fitted: Which pixels were fitted.
        observation: The checked inputs.
        scene: The fitted pixels and their model, for `tdtutor.sources`.
        fit: All parameters with their covariance, the lens's first. ``scene.space`` names them.
        provenance: The version, the settings, and the inputs with their hashes.
        refusal: Empty, except in the ``attempt`` of a `RefusedFit`, where it says what failed.
    """

    lens: Lens
    lens_std: Lens
    reduced_chi2: float
    source: SourceMap
    source_std: SourceMap
    model: NDArray[np.float64]
    fitted: NDArray[np.bool_]
    observation: Observation
    scene: Scene
    fit: evidence.Fit
    provenance: dict[str, Any] = field(default_factory=dict)
    refusal: str = ""

    @property
    def residuals(self) -> NDArray[np.float64]:
        """(image − model) / noise, with NaN where a pixel was NaN or masked."""
        image, noise, *_ = self.observation
        return np.where(np.isfinite(noise), (image - self.model) / noise, np.nan)

    @property
    def parameters(self) -> pd.DataFrame:
        """The ``mean`` and ``std`` of the lens, and of any further masses and lights, by name."""
        covariance = self._covariance
        mean = pd.Series(self.scene.space.values(self.fit.parameters))[covariance.index]
        return pd.DataFrame({"mean": mean, "std": np.sqrt(np.diag(covariance))})

    @property
    def _covariance(self) -> pd.DataFrame:
        """Of those parameters' values, and not of the coordinates in which they are fitted."""
        space, columns = self.scene.space, np.sort(self.scene.geometry)
        slopes, names = space.slopes(self.fit.parameters), list(space.names)
        matrix = pd.DataFrame(self.fit.covariance * np.outer(slopes, slopes), names, names)
        return matrix.iloc[columns, columns]

    def draw(self, number: int, *, seed: int = 0) -> list[tuple[Any, SourceMap]]:
        """Pairs of a lens and a source from the joint posterior.

        The lens is a `Lens`, or with further masses the sum of all masses. ``render`` takes either.
        """
        rng, space = np.random.default_rng([seed, 2]), self.scene.space
        pairs = posterior.draw(self.scene, self.fit, count("number", number), rng)
        *_, further = space.unpack(self.fit.parameters).masses
        if further:
            return [(space.unpack(x).masses, source) for x, source in pairs]
        return [(main_lens(space.values(x)), source) for x, source in pairs]

    def summary(self) -> dict[str, Any]:
        """The lens, its covariance, the goodness of fit and the provenance, as plain data."""
        lens = self.parameters.to_dict("index")
        covariance = {"parameters": list(lens), "matrix": self._covariance.to_numpy()}
        record = {"lens": lens, "reduced_chi2": self.reduced_chi2, "covariance": covariance}
        if self.refusal:  # so that no reader of "lens" can take it for a result
            record = {"refused": self.refusal, "last_attempt": record}
        return provenance.plain_data(record | self.provenance)

    def plot(self) -> Any:
        """A figure of the image, the model, the residuals and the source."""
        return summary_figure(self)

    def save(self, folder: saving.Folder, *, overwrite: bool = False) -> list[Path]:
        """Write the source, the residuals, the figure and ``lens.json``, and return their paths.

        Either all are written or none is. A refused fit writes its model in place of the source,
        and all of its files have names that begin with ``refused``.

        Raises:
            FileExistsError: If any of them exists, unless ``overwrite`` is set.
        """
        sky = 0j, self.observation.pixel_scale
        maps: list[Any] = [(self.model, *sky)] if self.refusal else [self.source, self.source_std]
        contents = [
            *(as_fits(*image, refusal=self.refusal) for image in [*maps, (self.residuals, *sky)]),
            saving.as_png(self.plot(), dpi=150),
            saving.as_json(self.summary()),
        ]
        files = dict(zip(REFUSED if self.refusal else RESULTS, contents, strict=True))
        return saving.write_all(folder, files, overwrite=overwrite)

    def __repr__(self) -> str:
        return lens_table(self)

    def _repr_html_(self) -> str:
        figure = figure_html(self.plot(), "A fit of a lens", DESCRIPTION)
        return f"<pre>{escape(repr(self))}</pre>{figure}"


def reconstruct(
    image: Image,
    *,
    noise: Image,
    pixel_scale: float,
    psf: Image | None = None,
    mask: Image | None = None,
    masses: Any = None,
    lights: Any = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> Reconstruction:
    """Fit a power-law lens with shear, and reconstruct its source, with no starting guess.

    Each image is an array or the path of a FITS file.

    Args:
        image: Roughly centred on the lens, with the sky and the lens's light subtracted.
            Any unit will do, and NaN pixels are ignored. x runs along the columns.
        noise: The standard deviation in the same unit: one number, or a map.
        pixel_scale: The side of a pixel, in arcseconds.
        psf: At the same pixel scale, with odd sides. It need not be normalised.
        mask: Non-zero where pixels may be used. It is needed only to hide other objects.
        masses: Further masses, by name, such as a satellite. Their priors are fitted too.
        lights: Further light components, by name, such as the sky. Likewise.
        seed: For the simulations inside the fit, whose scatter the error bars include.
        progress: Called with a line of text at each step, as ``print`` can be. By default a
            notebook shows the steps, and a script does not.

    Raises:
        FitError: If the fit did not converge or does not describe the image. If it got as far as a
            model, the error is a `RefusedFit`, which holds that.
        ValueError: If an input is malformed.
    """
    given = {"image": image, "noise": noise, "psf": psf, "mask": mask}
    arrays: dict[str, Any] = {
        role: read_image(value, role) if isinstance(value, str | os.PathLike) else value
        for role, value in given.items()
    }
    observation = observe(pixel_scale=pixel_scale, **arrays)
    inputs = [_describe(role, value) for role, value in given.items() if value is not None]
    settings: dict[str, Any] = {
        "pixel_scale": observation.pixel_scale,
        "seed": count("the seed", seed, least=0),
    }
    settings |= {"masses": masses and repr(masses), "lights": lights and repr(lights)}
    with reporting(progress, "reconstruct") as report:
        result = _fit(observation, masses, lights, seed, report)
        result = replace(result, provenance=provenance.stamp(settings, inputs))
        if result.refusal:
            error = RefusedFit(result.refusal)
            error.attempt = result
            raise error
    return result


def _describe(role: str, image: Any) -> dict[str, Any]:
    if isinstance(image, str | os.PathLike):
        file, extension = split_extension(image)
        return {"role": role, **provenance.of_file(file), "extension": extension}
    number = {"value": float(image)} if np.ndim(image) == 0 else {}
    return {"role": role, **provenance.of_arrays(image), **number}


def _fit(
    observation: Observation, masses: Any, lights: Any, seed: int, progress: Progress
) -> Reconstruction:
    """Every step of the fit. A model that fails a test comes back with its ``refusal``."""
    arcs = find_arcs(observation)
    outline = arcs.light.max(), arcs.radius
    start = search(observation, arcs, progress, masses)
    criteria.check_centre(observation, *outline, start)
    scene = choose(observation, arcs, start, masses, lights)
    fit = ascent.fit(scene, seed=seed, progress=progress)

    source, source_std = posterior.mean_and_std(scene, fit.parameters, fit.source, fit.deviations)
    shape = observation.image.shape
    residual = scene.instrument.to_image(fit.residual, shape)
    inside = np.subtract(observation.image, np.multiply(observation.noise, residual))
    everywhere = posterior.image(scene, fit, source, shape, observation.psf)
    model = np.where(np.isnan(inside), everywhere, inside)

    lens = main_lens(scene.space.values(fit.parameters))
    lens_std = main_lens(dict(zip(scene.space.names, np.diag(fit.covariance) ** 0.5, strict=True)))
    maps = source, source_std, model, ~np.isnan(inside)
    result = Reconstruction(lens, lens_std, fit.reduced_chi2, *maps, observation, scene, fit)

    progress("checking the fit")
    try:
        criteria.check_centre(observation, *outline, lens)
        criteria.check_fit(observation, arcs.light.max(), scene, fit, lens, model)
    except FitError as error:
        return replace(result, refusal=str(error))
    return result
