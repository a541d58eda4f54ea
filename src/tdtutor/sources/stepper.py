"""How far the lens and the kernel may go, in all and in one Newton step."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import lsq_linear

from tdtutor.lensing.powerlaw import Lens
from tdtutor.sources.scene import LENS, lens_bounds

DILATION_RANGE = (-0.2, 1.4)  # below it, the grids no longer resolve the layers


class Stepper:
    """Newton steps within a box, whose sides shrink for parameters that swing back and forth."""

    def __init__(self, start: Lens) -> None:
        radius, offset = start.theta_E, np.array([0, 0, 0, 0, start.center_x, start.center_y, 0, 0])
        lower, upper = (bound + offset for bound in lens_bounds(radius))
        self.lower = np.r_[lower, DILATION_RANGE[0], 0, [-np.inf] * 3]
        self.upper = np.r_[upper, DILATION_RANGE[1], 5, [np.inf] * 3]
        self.widest = np.r_[0.05 * radius, 0.1, 0.05, 0.05, [0.05 * radius] * 2, 0.03, 0.03]
        self.widest = np.r_[self.widest, 0.2, 0.4, [0.8] * 3]
        self.reach, self.last = self.widest, np.zeros_like(self.widest)

    def propose(self, parameters: NDArray, gradient: NDArray, curvature: NDArray) -> NDArray:
        factor = np.linalg.cholesky(curvature)
        low = np.maximum(-self.reach, self.lower - parameters)
        high = np.minimum(self.reach, self.upper - parameters)
        return lsq_linear(factor.T, np.linalg.solve(factor, gradient), (low, high), method="bvls").x

    def take(self, parameters: NDArray, step: NDArray) -> NDArray:
        reach = np.where(step * self.last < 0, self.reach / 2, self.reach * 1.2)
        self.reach, self.last = np.minimum(reach, self.widest), step
        return np.clip(parameters + step, self.lower, self.upper)

    def inside(self, parameters: NDArray) -> bool:
        return bool(np.minimum(parameters - self.lower, self.upper - parameters)[LENS].min() > 1e-9)
