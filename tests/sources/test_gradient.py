"""The simulations' estimates of the determinant's gradient, against dense algebra."""

import jax
import numpy as np
import pytest

from tdtutor.sources import conditional, evidence, gradient
from tdtutor.sources.scene import trace_frame


def both_estimates(scene, parameters, batches):
    point, rng = gradient.locate(scene, parameters), np.random.default_rng(0)
    system, estimates = conditional.system(scene, point.frame, parameters, point.neighbours), []
    for _ in range(batches):
        solved, errors = evidence.fit_simulations(scene, system, rng)
        quiet = gradient.of_errors(scene, system, solved, errors)
        estimates.append([gradient.derivatives(scene, point, s, s)[0] for s in (solved, quiet)])
    return np.concatenate(estimates, axis=-1)


@jax.jit
def half_log_det(scene, parameters, neighbours):
    layers = scene.sky(trace_frame(scene, parameters), parameters, neighbours)
    eye = jax.numpy.eye(len(scene.data))
    transposed = scene.backward(layers, eye)
    return jax.numpy.linalg.slogdet(eye + transposed.T @ transposed)[1] / 2


def test_both_estimates_average_to_the_determinants_gradient(result):
    scene, parameters = result.scene, result.fit.parameters
    neighbours = result.fit.system.sky.layers.fine.column
    estimates = both_estimates(scene, parameters, 12)
    for index in map(
        scene.space.index, ("theta_E", "gamma", "e2", "gamma1", "taper", "amplitude_1")
    ):
        step = 1e-6 * np.eye(len(parameters))[index]
        up, down = (half_log_det(scene, parameters + s, neighbours) for s in (step, -step))
        for values in estimates[:, index]:
            error = values.std() / np.sqrt(len(values))
            assert values.mean() == pytest.approx(float(up - down) / 2e-6, abs=3.5 * error)


def test_the_errors_estimate_is_quieter_for_the_lens_under_a_bright_prior(result):
    parameters = result.fit.parameters.copy()
    parameters[result.scene.space.index("amplitude_0")] += 2
    own, quiet = both_estimates(result.scene, parameters, 2).std(axis=-1)
    assert np.all((quiet < own / 2)[result.scene.geometry])
