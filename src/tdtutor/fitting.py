"""``tdtutor.fit``: from anyone's light curves to their delays, in one call."""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from tdtutor.display import delay_report
from tdtutor.files.light_curves import read_light_curves
from tdtutor.measure.delays.joint import Measurement, measure
from tdtutor.measure.modes import Delay


def fit(
    data: Any,
    *more: Any,
    flux: bool | None = None,
    reference: str | None = None,
    max_delay: float | None = None,
    seed: int = 0,
    progress: Callable[[str], None] = lambda stage: None,
) -> "DelayFit":
    """Measure the time delays of one lens, with no starting guess.

    Args:
        data: All images at once, as a file, a pandas or astropy table, or an array with the
            columns time, value, error, value, error, … Or a list or dictionary with one image per
            entry, each a file, a table or a ``(time, value, error)`` tuple. Times are in days.
        more: Further images, so that ``fit(a, b)`` means ``fit([a, b])``.
        flux: ``True`` for fluxes and ``False`` for magnitudes, where the data do not say.
        reference: The image that delays are counted from; by default the first.
        max_delay: Half the width of the delays' flat prior, in days. By default it is the whole
            time that the curves span.
        seed: For the sampling.
        progress: Called with a few words at each stage; try ``print``.

    Raises:
        ValueError: If the data are malformed, ambiguous or too large; the message names the cause.
    """
    curves = read_light_curves([data, *more] if more else data, flux=flux)
    if reference is not None:
        if reference not in (names := [curve.name for curve in curves]):
            raise ValueError(f"there is no image {reference}; the images are {', '.join(names)}")
        curves.sort(key=lambda curve: curve.name != reference)
    return DelayFit(measure(curves, max_delay=max_delay, seed=seed, progress=progress))


@dataclass(frozen=True)
class DelayFit:
    """The result of ``fit``. It prints as a table, and in a notebook it adds the figure."""

    measurement: Measurement

    @property
    def reference(self) -> str:
        """The name of the image that delays are counted from."""
        return self.measurement.curves[0].name

    @property
    def delays(self) -> dict[str, Delay]:
        """By image: ``median`` and ``std`` in days (positive is later), ``detected``, ``modes``."""
        return self.measurement.delays

    @cached_property
    def samples(self) -> Any:
        """Equally weighted ``anesthetic.Samples`` of ``delay_B``, … and the hyperparameters.

        The detected delays are drawn jointly, from their main mode. Any other delay is drawn from
        its whole posterior.
        """
        from anesthetic import Samples

        draws = pd.DataFrame(self.measurement.draws)
        return Samples(draws, labels={name: delay_report.plain(name) for name in draws})

    def plot(self) -> Any:
        """A figure of the posterior, the shifted curves, the microlensing and the residuals."""
        from tdtutor.display.delay_figure import draw_fit

        return draw_fit(self.measurement)

    def to_dict(self) -> dict[str, Any]:
        """The delays as plain numbers, as ``tdtutor fit --json`` prints them."""
        delays = {
            name: {
                "median": delay.median,
                "std": delay.std,
                "detected": delay.detected,
                "modes": [
                    {"median": mode.median, "std": mode.std, "probability": mode.probability}
                    for mode in delay.modes
                ],
                "log_bayes_factor": delay.log_bayes_factor,
                "doubt": delay.doubt or None,
            }
            for name, delay in self.delays.items()
        }
        return {"reference": self.reference, "delays": delays}

    def save(
        self, folder: str | os.PathLike, name: str = "lens", *, overwrite: bool = False
    ) -> list[Path]:
        """Write the delays, the samples and the figure into ``folder``, and return their paths.

        Raises:
            FileExistsError: If any of them exists, unless ``overwrite`` is set.
        """
        summary, samples, picture = paths = output_paths(folder, name, overwrite=overwrite)
        figure = self.plot()
        summary.parent.mkdir(parents=True, exist_ok=True)
        summary.write_text(json.dumps(self.to_dict(), indent=1) + "\n", encoding="utf-8")
        pd.DataFrame(self.measurement.draws).to_csv(samples, index=False, float_format="%.8g")
        figure.savefig(picture)
        return paths

    def __repr__(self) -> str:
        return delay_report.as_text(self.measurement)

    def _repr_html_(self) -> str:
        from tdtutor.display.delay_figure import DESCRIPTION
        from tdtutor.display.page import encode, image_tag

        return delay_report.as_html(self.measurement) + image_tag(encode(self.plot()), DESCRIPTION)


def output_paths(folder: str | os.PathLike, name: str, *, overwrite: bool) -> list[Path]:
    """The files that ``DelayFit.save`` would write, refused if that would lose anything."""
    folder = Path(folder).expanduser()
    if folder.exists() and not folder.is_dir():
        raise NotADirectoryError(f"{folder} is a file, not a folder")
    paths = [folder / f"{name}_{end}" for end in ("delays.json", "samples.csv", "fit.png")]
    for path in paths:
        if not overwrite and os.path.lexists(path):
            raise FileExistsError(
                f"{path} exists; choose another folder, or give --overwrite "
                "(in Python, overwrite=True)"
            )
    return paths
