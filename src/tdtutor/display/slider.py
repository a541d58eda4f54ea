"""A figure with sliders: live widgets in a notebook, and a player of stored frames in the book."""

from collections.abc import Callable, Iterable

from matplotlib.figure import Figure

from tdtutor.display.control import Control
from tdtutor.display.live import LiveFigure
from tdtutor.display.page import building_book, encode, publish
from tdtutor.display.player import player


class Slider:
    """A figure that redraws as its controls move. End a cell with it.

    The book stores a frame for every combination of values, at about 0.1 s and 30 kB each.

    Args:
        draw: Takes one keyword per control and returns a new figure.
        caption: What to try, and what will happen.
        alt: A description for readers who cannot see the figure.
        controls: The sliders, named as the arguments of ``draw``.
    """

    def __init__(
        self, draw: Callable[..., Figure], *, caption: str, alt: str, **controls: Control
    ) -> None:
        self.draw, self.caption, self.alt, self.controls = draw, caption, alt, controls
        # Drawn now and not on display, where IPython would swallow an exception.
        parts = self.frame, list(controls.values()), caption, alt
        self.view = player(*parts) if building_book() else LiveFigure(*parts)

    def frame(self, positions: Iterable[int]) -> str:
        """The picture at one position of each control."""
        pairs = zip(self.controls.items(), positions, strict=True)
        return encode(self.draw(**{name: control.values[i] for (name, control), i in pairs}))

    def _ipython_display_(self) -> None:
        if isinstance(self.view, LiveFigure):
            self.view.display()
        else:
            publish({"text/html": self.view, "text/plain": self.alt})
