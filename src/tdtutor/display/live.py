"""Sliders with a kernel behind them: each frame is drawn when it is asked for."""

import time
from collections.abc import Callable, Iterable
from html import escape

from tdtutor.display.control import PLAY_SECONDS, Control
from tdtutor.display.page import captioned, image_tag, publish

QUICK_SECONDS = 0.5
"""A figure that draws faster than this follows the drag. A slower one waits for the release."""


class LiveFigure:
    """Widgets that show the ``frame`` of the controls' positions.

    A drag leaves no backlog: while the kernel draws, ipywidgets keeps only the latest position.
    """

    def __init__(
        self, frame: Callable[[Iterable[int]], str], controls: list[Control], caption: str, alt: str
    ) -> None:
        import ipywidgets

        self.frame, self.caption, self.alt = frame, caption, alt
        self.picture = ipywidgets.HTML()
        self.sliders, self.buttons, rows = [], [], []
        for control in controls:
            slider = ipywidgets.SelectionSlider(
                options=[(text, i) for i, text in enumerate(control.texts)],
                value=control.start,
                description=control.label,
                style={"description_width": "initial"},
                layout={"width": "min(100%, 40em)"},
            )
            slider.observe(self._redraw, "value")
            self.sliders.append(slider)
            row = [slider]
            if control.play:
                last = len(control.values) - 1
                button = ipywidgets.Play(value=control.start, max=last, show_repeat=False)
                ipywidgets.jslink((slider, "index"), (button, "value"))
                self.buttons.append(button)
                row.append(button)
            rows.append(ipywidgets.HBox(row))
        self._redraw()
        self.still = f"td-still-{self.picture.model_id}"
        hide_still = f"<style>.{self.still} {{display: none}}</style>"
        self.widget = ipywidgets.VBox([*rows, self.picture, ipywidgets.HTML(hide_still)])

    def display(self) -> None:
        """Show the widgets, and a still that they hide. It outlives them in a saved notebook."""
        publish({**self.widget._repr_mimebundle_(), "text/plain": ""})
        note = "<p><i>Run this cell to bring back its sliders.</i></p>"
        html = f'<div class="{self.still}">{note}{self.picture.value}</div>'
        publish({"text/html": html, "text/plain": self.alt})

    def _redraw(self, _change: object = None) -> None:
        start = time.perf_counter()
        try:
            address = self.frame(slider.value for slider in self.sliders)
        except Exception as error:
            self.picture.value = f"<pre>{escape(repr(error))}</pre>"
            raise
        self.picture.value = captioned(image_tag(address, self.alt), self.caption)
        seconds = time.perf_counter() - start
        for slider in self.sliders:
            slider.continuous_update = seconds < QUICK_SECONDS
        for button in self.buttons:
            button.interval = round(1000 * max(PLAY_SECONDS, 1.5 * seconds))
