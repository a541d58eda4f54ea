"""``tdtutor.fit``: from anyone's light curves to their delays, in one call."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from tdtutor.display import delay_report
from tdtutor.display.notebook import Progress, reporting
from tdtutor.files import provenance, saving
from tdtutor.files.delay_record import delay_record, marked_draws
from tdtutor.files.light_curves import read
from tdtutor.files.reading.groups import pick
from tdtutor.files.reading.options import Options
from tdtutor.measure.delays.joint import Measurement, measure
from tdtutor.measure.modes import Delay


def fit(
    data: Any,
    *more: Any,
    flux: bool | None = None,
    band: str | None = None,
    lens: str | None = None,
    images: Sequence[str] | None = None,
    columns: Mapping[str, Any] | None = None,
    units: Mapping[str, str] | None = None,
    reference: str | None = None,
    max_delay: float | None = None,
    signals: Any = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> "DelayFit":
    """Measure the time delays of one lens, with no starting guess.

    Args:
        data: All images at once, as a file, a pandas or astropy table, or an array with the
            columns time, value, error, value, error, … Or a list or dictionary with one image per
            entry, each a file, a table or a ``(time, value, error)`` tuple. Times are in days.
        more: Further images, so that ``fit(a, b)`` means ``fit([a, b])``.
        flux: ``True`` for fluxes and ``False`` for magnitudes, whatever the data say.
        band: The band to fit, where there are several.
        lens: The lens to fit, where a table holds several.
        images: The images to fit; by default all.
        columns: Columns by role, as in ``{"time": "obs", "value": ["a", "b"]}``. The roles are
            time, value, error, image, band, telescope, lens and ignore. Numbers count from 1.
        units: Units by role, as in ``{"time": "yr", "error": "mmag"}``.
        reference: The image that delays are counted from; by default the first.
        max_delay: Half the width of the delays' flat prior, in days. By default it is the whole
            time that the curves span.
        signals: Further signals, by name, such as red noise. Their priors are fitted too.
        seed: For the sampling.
        progress: Called with a few words at each stage; try ``print``. By default a notebook shows
            them, and a script does not.

    Raises:
        ValueError: If the data are malformed, ambiguous or too large; the message names the cause.
    """
    options = Options(flux=flux, columns=columns, units=units, band=band, lens=lens, images=images)
    curves, name, inputs, used = read([data, *more] if more else data, options)
    if reference is not None:
        reference = pick("image", [curve.name for curve in curves], reference)
        curves.sort(key=lambda curve: curve.name != reference)
    settings = {"reference": reference, "max_delay": max_delay, "seed": seed, **asdict(options)}
    settings["signals"] = signals and repr(signals)
    with reporting(progress, "fit") as report:
        measurement = measure(
            curves, signals=signals, max_delay=max_delay, seed=seed, progress=report
        )
    return DelayFit(measurement, name, provenance.stamp(settings, inputs) | {"columns": used})


@dataclass(frozen=True)
class DelayFit:
    """The result of ``fit``. It prints as a table, and in a notebook it adds the figure.

    Attributes:
        measurement: All that the fit found.
        name: What `save` calls its files: the input file's name, or ``lens``.
        provenance: The version, the settings, the inputs with their hashes, and the columns read.
    """

    measurement: Measurement
    name: str = "lens"
    provenance: dict[str, Any] = field(default_factory=dict)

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
        its whole posterior, and its label says that it is not detected.
        """
        from anesthetic import Samples

        draws = pd.DataFrame(self.measurement.draws)
        labels = map(delay_report.plain, marked_draws(self.measurement))
        return Samples(draws, labels=dict(zip(draws, labels, strict=True)))

    def plot(self) -> Any:
        """A figure of the posterior, the shifted curves, the microlensing and the residuals."""
        from tdtutor.display.delay_figure import draw_fit

        return draw_fit(self.measurement)

    def to_dict(self) -> dict[str, Any]:
        """The result and its provenance as plain data, as ``tdtutor fit --json`` prints them."""
        return provenance.plain_data(delay_record(self.measurement) | self.provenance)

    def save(
        self, folder: saving.Folder, name: str | None = None, *, overwrite: bool = False
    ) -> list[Path]:
        """Write the delays, the samples and the figure into ``folder``, and return their paths.

        Either all three are written or none is. By default they are named after the input.

        Raises:
            FileExistsError: If any of them exists, unless ``overwrite`` is set.
        """
        contents = (
            saving.as_json(self.to_dict()),
            saving.as_chain(marked_draws(self.measurement)),
            saving.as_png(self.plot()),
        )
        files = dict(zip(file_names(name or self.name), contents, strict=True))
        return saving.write_all(folder, files, overwrite=overwrite)

    def __repr__(self) -> str:
        return delay_report.as_text(self.measurement, self.provenance.get("columns", {}))

    def _repr_html_(self) -> str:
        from tdtutor.display.delay_figure import DESCRIPTION
        from tdtutor.display.page import figure_html

        table = delay_report.as_html(self.measurement, self.provenance.get("columns", {}))
        return table + figure_html(self.plot(), "A fit of light curves", DESCRIPTION)


def file_names(name: str) -> list[str]:
    """The files that `DelayFit.save` writes."""
    return [f"{name}_{end}" for end in ("delays.json", "samples.csv", "fit.png")]
