import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import convolve2d

from tdtutor.lensing.imaging import Footprints
from tdtutor.sources import dense
from tdtutor.sources.instrument import Blur
from tdtutor.sources.layers import Kernel, nearest, transfer
from tdtutor.sources.scene import Scene, trace_frame
from tdtutor.sources.sparse import Sparse

forward, backward = jax.jit(Scene.forward), jax.jit(Scene.backward)


def test_the_dense_kernel_is_the_average_over_footprints():
    rng = np.random.default_rng(0)
    covariances = np.array([[[0.5, 0.2], [0.2, 0.3]], [[0.1, -0.1], [-0.1, 0.9]]])
    centres = np.array([[0.0, 0.0], [0.8, -0.5]])
    a, b = (rng.multivariate_normal(*g, 400_000) for g in zip(centres, covariances, strict=True))
    pixels = Footprints(*centres.T, *covariances.reshape(2, 4).T[[0, 1, 3]])
    expected = np.exp(-np.sum((a - b) ** 2, axis=1) / (2 * 0.7**2)).mean()
    assert dense.kernel(pixels, 0.7)[0, 1] == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize(("layer", "bound"), [(0, 0.005), (1, 0.25), (2, 0.25)])
def test_each_transfer_matrix_is_a_square_root_of_its_kernel(result, layer, bound):
    scene, fitted = result.scene, result.scene.instrument.fitted
    pixels = trace_frame(scene, result.fit.parameters).pixels
    kernel = Kernel(scene.source.layout.lengths, np.eye(3)[layer])
    layers = jax.jit(transfer)(scene.source.layout, kernel, pixels, nearest(pixels))
    matrix = np.asarray(jax.jit(type(layers).transpose_dot)(layers, np.eye(len(fitted))[:, fitted]))
    exact = np.asarray(jax.jit(dense.kernel)(pixels, kernel.lengths[layer]))[fitted][:, fitted]
    assert np.linalg.norm(matrix.T @ matrix - exact) < bound * np.linalg.norm(exact)


@given(seed=st.integers(0, 2**16))
def test_backward_is_the_transpose_of_forward(result, seed):
    scene, layers, rng = result.scene, result.fit.system.sky, np.random.default_rng(seed)
    xi, y = rng.normal(size=(scene.parameter_count, 1)), rng.normal(size=(len(scene.data), 1))
    expected = np.vdot(forward(scene, layers, xi), y)
    assert np.vdot(xi, backward(scene, layers, y)) == pytest.approx(expected, rel=1e-9)


def test_a_lopsided_psf_convolves_as_scipy_does():
    rng = np.random.default_rng(0)
    image, psf = rng.normal(size=(14, 30)), rng.uniform(size=(21, 5))
    blurred = Blur.of(psf, *np.indices(image.shape).reshape(2, -1)).dot(image.reshape(-1, 1))
    expected = convolve2d(image, psf)[10:-10, 2:-2]
    np.testing.assert_allclose(blurred.reshape(image.shape), expected, atol=1e-12)


@pytest.mark.parametrize("backend", ["cpu", "gpu"])
def test_both_sparse_products_equal_the_dense_one(backend, monkeypatch):
    monkeypatch.setattr(jax, "default_backend", lambda: backend)
    rng = np.random.default_rng(0)
    index, value, matrix = rng.integers(0, 7, (3, 5)), rng.normal(size=(3, 5)), np.zeros((5, 7))
    np.add.at(matrix, (np.arange(5), index), value)
    sparse = Sparse(*jax.device_put([index, value]))
    np.testing.assert_allclose(sparse.dot(jax.numpy.eye(7)), matrix, atol=1e-14)
    np.testing.assert_allclose(sparse.transpose_dot(jax.numpy.eye(5), 7), matrix.T, atol=1e-14)
