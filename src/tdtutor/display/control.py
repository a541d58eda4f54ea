"""The values that one slider steps through."""

from collections.abc import Iterable
from typing import Any

from tdtutor.display.page import minus_signs

PLAY_SECONDS = 0.6
"""How long the play button stays on each value."""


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
        words = [f"{value:z.5g}" if isinstance(value, float) else value for value in self.values]
        gap = "" if unit in ("", "″", "°", "%") else " "
        self.texts = [minus_signs(f"{word}{gap}{unit}") for word in words]
        if isinstance(start, int | float):
            start = min(self.values, key=lambda value: abs(value - start))
        self.start = 0 if start is None else self.values.index(start)
