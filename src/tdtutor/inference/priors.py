"""Priors of single parameters. Put one in place of any number in a model, and it is fitted."""

from dataclasses import dataclass
from math import inf, log


@dataclass(frozen=True)
class Prior:
    """A Gaussian between two bounds, on the coordinate in which a parameter is fitted.

    Attributes:
        mean: The Gaussian's centre.
        std: Its width. If that is infinite, the prior is flat.
        lower: The least coordinate allowed.
        upper: The greatest.
        scale: Whether the coordinate is the value itself, its ``"log"`` or its ``"logit"``.
        label: Ends the parameter's name, to tell it from others in one list.
    """

    mean: float = 0.0
    std: float = inf
    lower: float = -inf
    upper: float = inf
    scale: str = "linear"
    label: str = ""

    def __post_init__(self) -> None:
        if not (self.std > 0 and self.lower < self.upper and abs(self.mean) < inf):
            raise ValueError(f"a prior needs a finite mean, std > 0 and lower < upper: {self}")


def normal(mean: float, std: float, lower: float = -inf, upper: float = inf) -> Prior:
    """A Gaussian. Bounds cut it off without renormalising it, so they belong in its tails."""
    return Prior(mean, std, lower, upper)


def log_normal(median: float, std: float) -> Prior:
    """For a positive value, whose natural logarithm has the standard deviation ``std``."""
    if not median > 0:
        raise ValueError(f"a log-normal prior needs a positive median, not {median}")
    return Prior(log(median), std, scale="log")


def uniform(lower: float, upper: float) -> Prior:
    """Flat between two bounds."""
    return Prior((lower + upper) / 2, inf, lower, upper)
