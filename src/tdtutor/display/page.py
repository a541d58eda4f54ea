"""What a chapter puts on its page: figures, tables and data credits."""

import base64
import io
import os
import re
from html import escape
from typing import Any

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import QuadMesh
from matplotlib.figure import Figure
from PIL import Image

from tdtutor.display import style

STAND_IN = "SIMULATED stand-in, not the real data"
_stamp_figures = False


def building_book() -> bool:
    """Whether the output is bound for the rendered book, which has no kernel behind it."""
    return os.environ.get("TDTUTOR_STATIC") == "1"


def encode(figure: Figure) -> str:
    """Render and close a figure, and return it as a WebP data address."""
    import matplotlib.pyplot as plt

    if not isinstance(figure, Figure):
        raise TypeError(f"expected a Matplotlib figure, not {type(figure).__name__}")
    plt.close(figure)
    if _stamp_figures:
        figure.suptitle(STAND_IN, color=style.RED, fontweight="bold")
    pixels, size = FigureCanvasAgg(figure).print_to_buffer()
    picture, file = Image.frombuffer("RGBA", size, pixels).convert("RGB"), io.BytesIO()
    if any(ax.images or ax.findobj(QuadMesh) for ax in figure.axes):
        picture.save(file, "WEBP", quality=80, method=2)
    else:
        picture.save(file, "WEBP", lossless=True, quality=20, method=1)
    return "data:image/webp;base64," + base64.b64encode(file.getvalue()).decode()


def image_tag(address: str, alt: str) -> str:
    """An image that shrinks to the page's width."""
    return f'<img class="td-picture" style="max-width:100%" alt="{escape(alt)}" src="{address}">'


def captioned(html: str, caption: str) -> str:
    """A figure with its caption. The book numbers these."""
    return f'<figure class="td-figure">{html}<figcaption>{escape(caption)}</figcaption></figure>'


def settle(figure: Figure) -> None:
    """Lay out a figure that has square panels: they need an extra pass to fit their labels."""
    if any(ax.get_aspect() != "auto" for ax in figure.axes):
        figure.draw_without_rendering()


def figure_html(figure: Figure, alt: str, caption: str = "") -> str:
    """A figure as a picture, over its caption if it has one."""
    html = image_tag(encode(figure), alt)
    return captioned(html, caption) if caption else html


def show(figure: Figure, alt: str, *, caption: str = "") -> None:
    """Display a figure, with a description for readers who cannot see it, and a caption for all."""
    settle(figure)
    publish({"text/html": figure_html(figure, alt, caption), "text/plain": alt})


def table(rows: Any) -> None:
    """Display a list of dictionaries, or anything else that makes a pandas table."""
    import pandas as pd

    frame = pd.DataFrame(rows)
    html = frame.to_html(index=False, border=0, justify="left", na_rep="", float_format=_short)
    html = minus_signs(html)
    publish({"text/html": f'<div class="td-table">{html}</div>', "text/plain": frame.to_string()})


def credit(source: str, *, simulated: bool) -> None:
    """Say whose data the page shows. If they are a stand-in, say so on every later figure too."""
    global _stamp_figures
    _stamp_figures = simulated
    text = f"Published data: {source}."
    if simulated:
        text = (
            f"{STAND_IN}. The real data ({source}) could not be downloaded, so the figures and "
            "numbers below come from a simulation. Rebuild with a network or with TDTUTOR_DATA set."
        )
    html = f'<p class="td-credit{" td-stand-in" * simulated}"><b>{escape(text)}</b></p>'
    publish({"text/html": html, "text/plain": text})


def _short(number: float) -> str:
    return f"{number:,.0f}" if 1000 <= abs(number) < 1e9 else f"{number:.4g}"


def minus_signs(text: str) -> str:
    """Set the hyphen of each negative number as a minus sign."""
    return re.sub(r"(?<![\w-])-(?=\d)", "−", text)


def publish(bundle: dict[str, str], metadata: dict | None = None) -> None:
    """Display one output, given in several MIME types."""
    from IPython.display import display

    display(bundle, raw=True, metadata=metadata)
