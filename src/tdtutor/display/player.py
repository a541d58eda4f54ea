"""Sliders with no kernel behind them: every frame is stored in the page."""

import itertools
import json
from collections.abc import Callable, Iterable
from html import escape
from importlib.resources import files

from tdtutor.display.control import PLAY_SECONDS, Control
from tdtutor.display.page import captioned, image_tag


def player(
    frame: Callable[[Iterable[int]], str], controls: list[Control], caption: str, alt: str
) -> str:
    """HTML that shows the ``frame`` of each combination of the controls' positions."""
    positions = list(itertools.product(*(range(len(c.values)) for c in controls)))
    frames = [frame(position) for position in positions]
    first = positions.index(tuple(control.start for control in controls))
    picture, frames[first] = image_tag(frames[first], alt), ""  # stored once
    script = files("tdtutor.display").joinpath("player.js").read_text(encoding="utf-8")
    html = (
        f'<div class="td-slider">{"".join(map(_row, controls))}{picture}'
        f'<script type="application/json">{json.dumps(frames)}</script></div>'
        f"<script>{script}</script>"
    )
    return captioned(html, caption)


def _row(control: Control) -> str:
    button = f'<button type="button" data-seconds="{PLAY_SECONDS}">Play</button>'
    return (
        f'<div class="td-control"><label><span>{escape(control.label)}</span>'
        f'<input type="range" autocomplete="off" max="{len(control.values) - 1}" '
        f'value="{control.start}" data-texts="{escape(json.dumps(control.texts))}">'
        f"<output></output></label>{button * control.play}</div>"
    )
