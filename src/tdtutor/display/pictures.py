"""Pictures of the sky and of the source plane."""

from typing import TYPE_CHECKING, Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from tdtutor.display import style
from tdtutor.display.notebook import NotebookFigure
from tdtutor.display.page import settle

if TYPE_CHECKING:
    from tdtutor.reconstruction import Reconstruction

RESIDUALS: dict[str, Any] = {"cmap": "RdBu_r", "vmin": -4, "vmax": 4}
"""How residuals are drawn, in units of the noise."""
DESCRIPTION = "The image, the model and the residuals; the source and its standard deviation."
REFUSED = "REFUSED: the last attempt, not a lens model"
BETA = r"\beta_x", r"\beta_y"


def panels(columns: int, rows: int = 1, *, height: float | None = None) -> tuple[Figure, Any]:
    """A figure of the book's width, with a flat array of roughly square axes."""
    size = style.WIDTH, height or rows * (style.WIDTH / columns + 0.15)
    figure = NotebookFigure(figsize=size, layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False).ravel()


def picture(
    ax: Axes,
    values: ArrayLike,
    pixel_scale: float,
    title: str,
    *,
    center: complex = 0j,
    bar: str | None = None,
    names: tuple[str, str] = ("x", "y"),
    **options: Any,
) -> None:
    """Draw an image on axes in arcseconds, with a colour bar if ``bar`` labels one."""
    image = np.asarray(values)
    y, x = np.array(image.shape) * pixel_scale / 2
    extent = center.real - x, center.real + x, center.imag - y, center.imag + y
    drawn = ax.imshow(image, extent=extent, origin="lower", interpolation="nearest", **options)
    place = ax.get_subplotspec()
    below, beside = (True, True) if place is None else (place.is_last_row(), place.is_first_col())
    _dress(ax, title, names[0] * below, names[1] * beside)
    if bar is not None:
        colours = ax.figure.colorbar(drawn, ax=ax, shrink=0.85, pad=0.02)
        colours.set_label(bar, fontsize="small")
        colours.ax.tick_params(labelsize="x-small")


def source_plane(ax: Axes, reach: float, title: str, center: complex = 0j) -> None:
    """Label axes that show points of the source plane, out to ``reach`` arcseconds."""
    _dress(ax, title, *BETA)
    ax.set(xlim=(center.real - reach, center.real + reach), aspect=1)
    ax.set(ylim=(center.imag - reach, center.imag + reach))


def _dress(ax: Axes, title: str, x: str, y: str) -> None:
    ax.set_title(title, fontsize="small")
    ax.set_xlabel(x and f"${x}$ [″]", fontsize="small", labelpad=1)
    ax.set_ylabel(y and f"${y}$ [″]", fontsize="small", labelpad=1)
    ax.tick_params(labelsize="x-small")
    ax.locator_params(nbins=4)


def source_picture(ax: Axes, source: Any, title: str, **options: Any) -> None:
    """Draw a `SourceMap`."""
    options |= {"center": source.center, "names": BETA}
    picture(ax, source.brightness, source.pixel_scale, title, **options)


def summary_figure(result: "Reconstruction") -> Figure:
    """The image, the model and the residuals; the source, its scatter and the lens's numbers."""
    observation, scale = result.observation, result.observation.pixel_scale
    image = np.where(np.isfinite(observation.noise), observation.image, np.nan)
    reach = 1.15 * np.abs(observation.position[result.fitted]).max()
    with mpl.rc_context(style.SETTINGS):
        figure, axes = panels(2, 3, height=7.6)
        light: dict[str, Any] = {"vmin": 0, "vmax": result.model.max(), "bar": "brightness"}
        picture(axes[0], image, scale, "Image", **light)
        picture(axes[1], result.model, scale, "Model", **light)
        picture(axes[2], result.residuals, scale, "Residuals", bar="σ", **RESIDUALS)
        x, y = observation.position.real, observation.position.imag
        axes[2].contour(x, y, result.fitted, [0.5], colors="black", linewidths=0.5)
        for ax in axes[:3]:
            ax.set(xlim=np.clip(ax.get_xlim(), -reach, reach))
            ax.set(ylim=np.clip(ax.get_ylim(), -reach, reach))
        source_picture(axes[4], result.source, "Source: mean", bar="brightness", vmin=0)
        source_picture(axes[5], result.source_std, "Standard deviation", bar="brightness", vmin=0)
        axes[3].set_axis_off()
        axes[3].text(0, 0.5, lens_table(result), family="monospace", size="small", va="center")
        if result.refusal:
            figure.suptitle(REFUSED, color=style.RED, fontweight="bold")
        settle(figure)
    return figure


def lens_table(result: "Reconstruction") -> str:
    """The lens and the goodness of fit, as lines of text."""
    table = result.parameters
    width = 1 + max(map(len, table.index))
    lines = [f"{name:{width}}{mean:8.4f} ± {std:.4f}" for name, mean, std in table.itertuples()]
    warning = ["REFUSED: no measurement"] if result.refusal else []
    return "\n".join([*warning, *lines, f"reduced chi² {result.reduced_chi2:.2f}"])
