"""The terms of a light-curve model. Each is a named tuple of numbers, or of priors to fit them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from tdtutor.delays.kalman import Process
from tdtutor.delays.kernels import IntegratedWalk, Kernel, Scalar

YEAR = 365.25
WALK_AGE = 1000.0
"""Days for which microlensing has been drifting when an image is first observed."""
OFFSET = 1.0
"""Prior width of an image's offset from its median magnitude."""


class Signal(Protocol):
    """Something that adds to the images' magnitudes."""

    def processes(self, starts: Sequence[Scalar]) -> list[Process]:
        """Its Markov processes, and how much of each one every image holds.

        ``starts`` has an entry per image: the days from the filter's first epoch to its own.
        """


@dataclass(frozen=True)
class PerImage:
    """In a signal's field, a prior or number that each image has its own copy of.

    The signal's methods then find a list there, with one value per image.
    """

    value: Any


def apart(kernels: Sequence[Kernel]) -> list[Process]:
    """Independent processes: the first kernel's in the first image only, and so on."""
    images = range(len(kernels))
    return [Process(kernels[i], [int(i == j) for j in images]) for i in images]


class Quasar(NamedTuple):
    """One process that all images show in full, each at its own delay."""

    kernel: Kernel

    def processes(self, starts: Sequence[Scalar]) -> list[Process]:
        return [Process(self.kernel)]


class Microlensing(NamedTuple):
    """An offset and a slow drift in each image.

    Attributes:
        microlensing: Per image, the drift in a year that the slope did not foretell, in magnitudes.
    """

    microlensing: Any

    def processes(self, starts: Sequence[Scalar]) -> list[Process]:
        # Each walk is timed by its own image, so no curve's own probability depends on a delay.
        pairs = zip(self.microlensing, starts, strict=True)
        return apart([IntegratedWalk(3 * s**2 / YEAR**3, WALK_AGE - t, OFFSET) for s, t in pairs])
