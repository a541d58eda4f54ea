import jax
import numpy as np
import pytest

from tdtutor.sources import svi
from tdtutor.sources.scene import Scene


def test_at_a_fixed_lens_it_reaches_the_mean_field_optimum(result):
    scene, y = result.scene, np.asarray(result.scene.data)
    b = np.asarray(jax.jit(Scene.backward)(scene, result.fit.system.sky, np.eye(len(y)))).T
    residual, diagonal = np.linalg.solve(np.eye(len(y)) + b @ b.T, y), 1 + (b**2).sum(0)
    constant = np.count_nonzero(scene.instrument.weight) * np.log(2 * np.pi)
    optimum = -(y @ residual + np.log(diagonal).sum() + constant) / 2

    history = svi.fit(scene, steps=(50, 800), start=result.fit.parameters, fixed=True)
    guide = history[-1].guide
    error, ratio = guide.mean - b.T @ residual, guide.std**2 * diagonal
    assert error @ error + np.sum((b @ error) ** 2) < 0.01 * len(y)
    assert np.sqrt(np.mean(np.log(ratio) ** 2)) < 0.1
    estimate = np.mean([snapshot.elbo for snapshot in history[-5:]])  # each one is noisy
    assert estimate == pytest.approx(optimum, abs=10)


def test_from_the_blind_start_it_finds_the_lens(mock, result):
    history = svi.fit(result.scene, steps=(100, 500))
    assert history[-1].elbo > history[1].elbo + 10
    assert history[-1].elbo == pytest.approx(history[-2].elbo, abs=15)
    assert np.all(
        np.abs(history[-1].guide.parameters[:8] - mock.lens) < 4 * np.array(result.lens_std)
    )
