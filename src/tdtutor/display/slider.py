"""A figure with sliders: live widgets in a notebook, and a player of stored frames in the book."""

import itertools
import json
from collections.abc import Callable, Iterable
from html import escape
from importlib.resources import files
from typing import Any

from matplotlib.figure import Figure

from tdtutor.display.page import building_book, encode, image_tag


class Control:
    """One slider.

    Args:
        label: Its name on the page.
        values: The values that it steps through: numbers or words.
        unit: Shown after each value.
        start: The first value shown; for numbers, the nearest is taken.
        play: Whether the values are steps of a process, which a button plays in order.
    """

    def __init__(
        self, label: str, values: Iterable, *, unit: str = "", start: Any = None, play: bool = False
    ) -> None:
        self.label, self.play = label, play
        self.values = [value.item() if hasattr(value, "item") else value for value in values]
        if len(self.values) < 2:
            raise ValueError(f"the slider {label!r} needs at least two values")
        words = [f"{value:.5g}" if isinstance(value, float) else value for value in self.values]
        self.texts = [f"{word} {unit}".strip() for word in words]
        if isinstance(start, int | float):
            start = min(self.values, key=lambda value: abs(value - start))
        self.start = 0 if start is None else self.values.index(start)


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
        self.widget = None if building_book() else self._live()
        self.player = self._player() if building_book() else None

    def frame(self, positions: Iterable[int]) -> str:
        """The picture at one position of each control."""
        pairs = zip(self.controls.items(), positions, strict=True)
        return encode(self.draw(**{name: control.values[i] for (name, control), i in pairs}))

    def _live(self) -> Any:
        import ipywidgets

        picture = ipywidgets.HTML()
        sliders = [
            ipywidgets.SelectionSlider(
                options=[(text, i) for i, text in enumerate(control.texts)],
                value=control.start,
                description=control.label,
                continuous_update=False,
                style={"description_width": "initial"},
                layout={"width": "min(100%, 40em)"},
            )
            for control in self.controls.values()
        ]

        def redraw(_change: object = None) -> None:
            try:
                picture.value = image_tag(self.frame(s.value for s in sliders), self.alt)
            except Exception as error:
                picture.value = f"<pre>{escape(repr(error))}</pre>"
                raise

        redraw()
        for slider in sliders:
            slider.observe(redraw, "value")
        return ipywidgets.VBox([*sliders, picture, ipywidgets.HTML(escape(self.caption))])

    def _player(self) -> str:
        controls = list(self.controls.values())
        positions = list(itertools.product(*(range(len(c.values)) for c in controls)))
        frames = [self.frame(position) for position in positions]
        first = positions.index(tuple(control.start for control in controls))
        picture, frames[first] = image_tag(frames[first], self.alt), ""  # stored once
        inputs = "".join(
            f'<label><span>{escape(c.label)}</span><input type="range" autocomplete="off" '
            f'max="{len(c.values) - 1}" value="{c.start}" '
            f'data-texts="{escape(json.dumps(c.texts))}"><output></output></label>'
            for c in controls
        )
        script = files("tdtutor.display").joinpath("player.js").read_text(encoding="utf-8")
        return (
            f'<figure class="td-slider">{inputs}{picture}'
            f"<figcaption>{escape(self.caption)}</figcaption>"
            f'<script type="application/json">{json.dumps(frames)}</script>'
            f"<script>{script}</script></figure>"
        )

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        if self.widget is None:
            return {"text/html": self.player, "text/plain": self.alt}
        return {**self.widget._repr_mimebundle_(**options), "text/plain": self.alt}
