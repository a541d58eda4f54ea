"""The figure of a delay fit."""

from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from tdtutor.display import style
from tdtutor.display.delay_report import plain, with_error
from tdtutor.display.notebook import NotebookFigure
from tdtutor.display.page import minus_signs
from tdtutor.measure.delays.components import components
from tdtutor.measure.delays.joint import Measurement
from tdtutor.measure.modes import Delay

DESCRIPTION = (
    "From top to bottom: the log posterior of each delay over the whole window, a zoom on each "
    "main mode, the light curves shifted onto the reference, the microlensing and the residuals."
)
ZOOMS_PER_ROW = 4


def draw_fit(measurement: Measurement) -> Figure:
    """The posterior over the whole window and close up, and the best fit taken apart."""
    colours = {curve.name: c for curve, c in zip(measurement.curves, style.IMAGES, strict=False)}
    delays = measurement.delays
    columns, rows = min(len(delays), ZOOMS_PER_ROW), -(-len(delays) // ZOOMS_PER_ROW)
    with mpl.rc_context(style.SETTINGS):
        figure = NotebookFigure(figsize=(style.WIDTH, 7.4 + 1.6 * rows))
        grid = figure.add_gridspec(3, height_ratios=[2.5, 1.6 * rows, 5])
        top, middle, bottom = (figure.add_subfigure(grid[row]) for row in range(3))
        window = top.subplots()
        for index, (name, delay) in enumerate(delays.items()):
            window.plot(*delay.density, linewidth=0.8, color=colours[name])
            zoom = middle.add_subplot(rows, columns, index + 1)
            _draw_zoom(zoom, name, delay, measurement.draws[f"delay_{name}"], colours[name])
        # The comb's plunges would flatten everything else.
        low = min(np.quantile(delay.density.values, 0.2) for delay in delays.values())
        high = max(delay.density.values.max() for delay in delays.values())
        window.set_ylim(low - 0.15 * (high - low), high + 0.05 * (high - low))
        window.set(xlabel=style.DELAY, ylabel="Log posterior", title="The whole window")
        keys = [Patch(color=c, label=f"image {plain(name[:12])}") for name, c in colours.items()]
        top.legend(handles=keys, loc="outside upper center", ncols=4)
        axes = bottom.subplots(3, sharex=True, height_ratios=[2, 1, 1])
        _draw_components(axes, measurement, colours)
    return figure


def _draw_zoom(ax: Axes, name: str, delay: Delay, draws: np.ndarray, colour: str) -> None:
    mode = delay.modes[0]
    reach = 4 * max(mode.std, 1e-6)
    ax.hist(draws, 24, range=(mode.median - reach, mode.median + reach), color=colour)
    verdict = with_error(delay.median, delay.std) if delay.detected else "not detected"
    ax.set_title(f"{plain(name[:12])}: {minus_signs(verdict)}", fontsize="small")
    ax.set(xlabel=style.DELAY, yticks=[])
    ax.locator_params(axis="x", nbins=4)
    ax.spines["left"].set_visible(False)


def _draw_components(axes: Any, measurement: Measurement, colours: dict[str, str]) -> None:
    curves, drifts, residuals = axes
    for index, (name, part) in enumerate(components(measurement.group).items()):
        dots = {"color": colours[name], "markersize": 2.5, "markeredgewidth": 0}
        curves.plot(part.t, part.aligned, "o", **dots)
        residuals.plot(part.t, part.residual, "o", **dots)
        if index:
            drifts.plot(part.t, part.microlensing - part.microlensing.mean(), color=colours[name])
    reference = plain(measurement.curves[0].name)
    found = any(delay.detected for delay in measurement.delays.values())
    title = "Shifted, with microlensing removed" if found else "The best guess, not a detection"
    curves.set(ylabel="Magnitude", title=title)
    drifts.set(ylabel="Magnitude", title=f"Microlensing relative to {reference}")
    residuals.set(xlabel=f"Time at image {reference} [days]", ylabel="Residual [σ]")
    residuals.axhline(0, color="black", linewidth=0.6)
    curves.invert_yaxis()
    drifts.invert_yaxis()
