"""The exact posterior of the toy model's delay."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tdtutor.inference.density import Density


class Mode(NamedTuple):
    """One peak of the posterior.

    Attributes:
        delay: Its highest point, in days.
        mass: Its share of the posterior.
        lower: The valley before it.
        upper: The valley after it.
    """

    delay: float
    mass: float
    lower: float
    upper: float


@dataclass(frozen=True, eq=False, repr=False)
class Posterior(Density):
    """The posterior of a delay, in days.

    Attributes:
        edges: Ascending boundaries of the cells.
        masses: Probability of each cell; they add up to one.
        log_evidence: log ∫ L(Δt) p(Δt) dΔt.
        evaluations: How many likelihood values it took.
    """

    log_evidence: float
    evaluations: int

    @property
    def delays(self) -> np.ndarray:
        """Centres of the cells."""
        return self.centres

    def cdf(self, delays: ArrayLike) -> np.ndarray:
        """Probability that the delay is below each of ``delays``."""
        return super().cdf(delays)

    @cached_property
    def modes(self) -> list[Mode]:
        """Peaks that hold over a millionth of the mass, heaviest first.

        Two peaks count as separate if the density between them falls to a twentieth of the lower.
        """
        peaks, bounds = self.basins(np.log(20))
        rows = np.column_stack([peaks, np.diff(self.cdf(bounds)), bounds[:-1], bounds[1:]])
        return [Mode(*row) for row in rows[np.argsort(-rows[:, 1])].tolist() if row[1] > 1e-6]

    def __repr__(self) -> str:
        modes = ", ".join(f"{mode.delay:.6g} ({mode.mass:.1%})" for mode in self.modes[:3])
        return (
            f"Posterior(mean={self.mean:.6g}, std={self.std:.3g}, "
            f"log_evidence={self.log_evidence:.3f}, heaviest modes at {modes})"
        )
