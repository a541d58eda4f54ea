"""Every public JAX function's gradient, forwards and backwards, against finite differences."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from tdtutor import ToyModel
from tdtutor.delays import dense, kalman
from tdtutor.delays.kernels import Exponential, IntegratedWalk, Matern32
from tdtutor.lensing.cosmology import days_per_square_arcsec
from tdtutor.lensing.images import find_images
from tdtutor.lensing.imaging import footprints, gaussian_psf, render
from tdtutor.lensing.masses import fermat, jacobian
from tdtutor.lensing.mocks import random_galaxy
from tdtutor.lensing.powerlaw import Lens, Subhalo
from tdtutor.sources.posterior import SourceMap

RNG = np.random.default_rng(0)
T, Y = np.sort(RNG.uniform(0, 100, 12)), RNG.normal(size=(2, 12))
Z = RNG.normal(size=(5, 2)) @ [1, 1j]
MAP = SourceMap(RNG.normal(size=(9, 9)), 0.1j, 0.7)
LENS, TOY = [1.2, 2.05, 0.1, 0.05, 0.03, -0.04, 0.02, 0.01], [1.1, 20.0, 0.3, 7.3]


def toy(amplitude, length_scale, noise, _delay):
    return ToyModel(T, amplitude=amplitude, length_scale=length_scale, noise=noise)


def filtered(a, b, c, d, e, f, age, offset, delay, variance):
    kernels = Exponential(a, b), Matern32(c, d), IntegratedWalk(e, age, offset)
    processes = [kalman.Process(kernel, [1, f]) for kernel in kernels]
    curves = kalman.Curves(jnp.stack([T, T]), jnp.asarray(Y), variance)
    return kalman.log_likelihood(processes, curves, jnp.array([0, delay]))


def images(lens, x, y):
    found, *parts, _, _ = find_images(lens, x + 1j * y)
    return [jnp.where(found, part, 0) for part in parts]


def picture(*p):
    galaxy = random_galaxy(clumpy=False)._replace(radius=p[9])
    halo, psf = Subhalo(p[8], 0.9 + 0.8j), gaussian_psf(0.5, 0.4)
    return render(Lens(*p[:8]), galaxy, (8, 8), 0.4, psf=psf, subhalo=halo)


CASES = {
    "log_likelihood": (lambda *p: toy(*p).log_likelihood(p[3] + jnp.arange(3), Y), TOY),
    "expected_log_likelihood": (lambda *p: toy(*p).expected_log_likelihood(p[3], p[3] / 2), TOY),
    "covariance": (lambda *p: dense.log_density(toy(*p).covariance(p[3]), Y.ravel()), TOY),
    "simulate": (lambda *p: toy(*p).simulate(jax.random.key(0), p[3]), TOY),
    "kalman": (filtered, [1.0, 20.0, 0.5, 30.0, 0.001, 0.8, 10.0, 0.7, 7.3, 0.1]),
    "trace": (lambda *p: Lens(*p).trace(Z), LENS),
    "jacobian": (lambda *p: jacobian(Lens(*p), Z), LENS),
    "fermat": (lambda *p: fermat((Lens(*p[:8]), Subhalo(p[8], 0.5j)), Z, p[9]), [*LENS, 0.1, 0.2]),
    "footprints": (lambda *p: footprints(Lens(*p), Z, 0.1), LENS),
    "images of a quad": (lambda *p: images(Lens(*p[:8]), *p[8:]), [*LENS, 0.0, 0.0]),
    "images of a double": (lambda *p: images(Lens(*p[:8]), *p[8:]), [*LENS, 0.4, 0.3]),
    "images of a sum": (
        lambda *p: images((Lens(*p[:8]), Subhalo(p[8], 2 + 1j)), *p[9:]),
        [*LENS, 0.1, 0.02, 0.01],
    ),
    "render": (picture, [*LENS, 0.05, 0.3]),
    "source map": (lambda x, y: MAP(Z + x + 1j * y), [0.1, 0.2]),
    "distance": (days_per_square_arcsec, [70.0, 0.3, 0.5, 2.0]),
}


@pytest.mark.parametrize("name", CASES)
def test_gradient(name):
    function, point = CASES[name]

    @jax.jit
    def scalar(x):
        values = jnp.concatenate([jnp.ravel(part) for part in jax.tree.leaves(function(*x))])
        weights = np.random.default_rng(1).normal(size=(2, len(values)))
        return weights[0] @ values.real + weights[1] @ values.imag

    x = np.array(point)
    steps = 1e-6 * np.diag(np.maximum(np.abs(x), 0.1))
    expected = [(scalar(x + step) - scalar(x - step)) / (2 * step.sum()) for step in steps]
    for derivative in jax.jacfwd, jax.grad:
        np.testing.assert_allclose(derivative(scalar)(x), expected, rtol=1e-4, atol=1e-6)


def test_swapped_redshifts_are_refused():
    with pytest.raises(ValueError, match="z_lens < z_source"):
        days_per_square_arcsec(70.0, 0.3, 2.0, 0.5)
