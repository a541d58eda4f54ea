"""Presentation: one figure style, sliders, and numbers quoted in the book's prose."""

from tdtutor.display import style
from tdtutor.display.claims import claim
from tdtutor.display.control import Control
from tdtutor.display.page import credit, show, table
from tdtutor.display.quotes import glue
from tdtutor.display.slider import Slider

__all__ = ["Control", "Slider", "claim", "credit", "glue", "show", "style", "table"]
