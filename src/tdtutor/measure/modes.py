"""A measured delay, with its modes."""

from typing import NamedTuple

from tdtutor.inference.density import Mode, Scan


class Delay(NamedTuple):
    """How much later one image is than the reference, in days.

    Attributes:
        median: Of the main mode if the delay is detected, and otherwise of the whole posterior.
        std: Likewise. Unless the delay is detected, neither is a measurement.
        doubt: Why the delay is not detected, in words; empty if it is.
        modes: The modes with 1% or more of the probability, the main one first.
        log_bayes_factor: The log evidence for one quasar, less that for unrelated curves.
        density: The log posterior over the whole window, approximately.
        pareto_k: The tail shape of the importance weights. Above 0.7, the samples describe the
            posterior's tails poorly.
    """

    median: float
    std: float
    doubt: str
    modes: list[Mode]
    log_bayes_factor: float
    density: Scan
    pareto_k: float

    @property
    def detected(self) -> bool:
        return not self.doubt

    def refined(self, median: float, std: float) -> "Delay":
        """The same verdict, with a better measurement of the main mode."""
        main = self.modes[0]._replace(median=median, std=std)
        return self._replace(median=median, std=std, modes=[main, *self.modes[1:]])
