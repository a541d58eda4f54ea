from typing import Any, NamedTuple

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tdtutor.inference.priors import Prior, log_normal, normal, uniform
from tdtutor.inference.space import Space


class Part(NamedTuple):
    size: Any
    share: Any = 0.5


FIRST = Part(log_normal(2.0, 0.5), Prior(0.0, 1.0, scale="logit"))
SPACE = Space.of((FIRST, {"moon": Part([Prior(1.0, 2.0, label="A"), 7.0], uniform(-1, 3))}))


def test_parameters_are_named_after_their_place():
    assert SPACE.names == ("size", "share", "moon_share", "moon_size_A")
    assert [SPACE.names[i] for i in SPACE.columns(lambda model: model[1]["moon"].size)] == [
        "moon_size_A"
    ]


@given(size=st.floats(1e-3, 1e3), share=st.floats(0.01, 0.99), other=st.floats(-9, 9))
def test_values_come_back_in_their_parts(size, share, other):
    x = SPACE.pack({"size": size, "share": share, "moon_size_A": other})
    for unpack in Space.unpack, jax.jit(Space.unpack):
        first, rest = unpack(SPACE, x)
        assert list(first) == pytest.approx([size, share])
        assert [*rest["moon"].size, rest["moon"].share] == pytest.approx([other, 7.0, 1.0])
    np.testing.assert_allclose(SPACE.slopes(x), [size, share * (1 - share), 1, 1])


def test_the_prior_is_scipys():
    x = np.random.default_rng(0).normal(0, 2, (50, 4))
    each = stats.norm(np.log(2), 0.5), stats.norm(), stats.uniform(-1, 4), stats.norm(1, 2)
    expected = sum(prior.logpdf(column) for prior, column in zip(each, x.T, strict=True))
    np.testing.assert_allclose(SPACE.log_prior(x), expected)
    np.testing.assert_allclose(SPACE.width, [prior.std() for prior in each])


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda: Space.of((FIRST, FIRST)), "two parameters are called share"),
        (lambda: SPACE.moved(SPACE.mean, {"sise": 1.0}), "no parameter sise"),
        (lambda: normal(0, -1), "std > 0"),
        (lambda: uniform(2, 1), "lower < upper"),
        (lambda: log_normal(0, 1), "positive median"),
    ],
)
def test_mistakes_are_named(mistake, cause):
    with pytest.raises(ValueError, match=cause):
        mistake()
