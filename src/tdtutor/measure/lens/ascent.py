"""Climb the evidence by Newton's method, until the lens has settled."""

import copy
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from tdtutor.inference.stepper import Stepper
from tdtutor.measure.lens import criteria
from tdtutor.measure.lens.model import longest_steps
from tdtutor.sources import evidence
from tdtutor.sources.evidence import Expansion, Fit, Simulations
from tdtutor.sources.scene import Scene

EXTRA_BATCHES = 3
"""Of simulations, added once the fit is near its end."""


def fit(
    scene: Scene, *, seed: int = 0, progress: Callable[[str], None] = lambda message: None
) -> Fit:
    """Fit all of the scene's parameters, from its start."""
    rng, stepper = np.random.default_rng(seed), Stepper(scene.space, longest_steps(scene))
    state, parameters = evidence.State.fresh(scene, rng), scene.start
    looseness, hopeless, more, corrected_at = 10.0, 0, None, parameters

    for number in range(1, criteria.MAX_STEPS + 1):
        here, state = evidence.expand(scene, parameters, state, looseness)
        correction = more.correction if more else 0
        step = stepper.propose(parameters, here.gradient + correction, here.curvature)
        distance = criteria.unsettled(scene, step / state.std, number)
        moves, drift = (np.abs([step, parameters - corrected_at]) / state.std)[:, scene.geometry]
        progress(f"Newton step {number}: the lens moves {moves.max():.1f}σ")

        inside = not criteria.at_bounds(scene, parameters)
        hopeless = 0 if inside and here.reduced_chi2 <= criteria.HOPELESS else hopeless + 1
        last = number == criteria.MAX_STEPS or hopeless == criteria.PATIENCE
        # The correction is a local one: it is made afresh, from the same draws, if the lens leaves.
        if drift.max() > 1 if more else distance < 2 or last:
            progress("drawing more simulations")
            more = evidence.simulate_more(scene, here, EXTRA_BATCHES, copy.deepcopy(rng), more)
            corrected_at = parameters
            step = stepper.propose(parameters, here.gradient + more.correction, here.curvature)
            distance = criteria.unsettled(scene, step / state.std, number)

        converged = bool(distance < 1 and looseness < 2 and inside and here.solved)
        if converged or last:
            break
        looseness = float(np.clip(0.1 * distance**2, 1, 10))
        parameters, state = stepper.take(parameters, step), state.after(scene, step)

    assert more is not None
    light = state.source[:, 0], -state.response, more.errors, here.residual, here.reduced_chi2
    return Fit(parameters, _covariance(scene, here, more), *light, here.system, converged)


def _covariance(scene: Scene, here: Expansion, more: Simulations) -> NDArray:
    """The inverse curvature, widened where the model misfits, plus the simulations' own noise."""
    inverse, lens = np.linalg.inv(here.curvature), np.ix_(scene.geometry, scene.geometry)
    factor = criteria.widening(
        here.reduced_chi2, np.cov(inverse @ more.scores)[lens], inverse[lens]
    )
    return factor * inverse + np.cov(inverse @ more.estimates) / more.estimates.shape[1]
