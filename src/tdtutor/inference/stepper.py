"""Newton steps that stay within a box."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import lsq_linear

from tdtutor.inference.space import Space


class Stepper:
    """Keeps to the ``space``'s bounds, and to steps of at most ``longest`` in each coordinate.

    That limit shrinks for a coordinate that swings back and forth.
    """

    def __init__(self, space: Space, longest: NDArray) -> None:
        self.space, self.longest = space, longest
        self.reach, self.last = longest, np.zeros_like(longest)

    def propose(self, x: NDArray, gradient: NDArray, curvature: NDArray) -> NDArray:
        """The allowed step that gains most, if the log density is quadratic."""
        factor = np.linalg.cholesky(curvature)
        low = np.maximum(-self.reach, self.space.lower - x)
        high = np.minimum(self.reach, self.space.upper - x)
        return lsq_linear(factor.T, np.linalg.solve(factor, gradient), (low, high), method="bvls").x

    def take(self, x: NDArray, step: NDArray) -> NDArray:
        """The new point."""
        reach = np.where(step * self.last < 0, self.reach / 2, self.reach * 1.2)
        self.reach, self.last = np.minimum(reach, self.longest), step
        return self.space.clip(x + step)
