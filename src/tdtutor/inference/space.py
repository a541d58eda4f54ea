"""From a model that holds priors to named parameters and flat vectors, and back.

A model is a pytree: named tuples, dictionaries, lists and tuples, nested at will. Each `Prior` in
it is a parameter, and any other leaf is fixed. A parameter is named after the dictionary keys
above it, the field that holds it and its label: ``{"red": Noise(amplitude=…)}`` has the parameter
``red_amplitude``.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.tree_util import DictKey, GetAttrKey
from scipy.special import logit

from tdtutor.inference.priors import Prior

_TO_VALUE: dict[str, Callable] = {
    "linear": lambda x, xp: x,
    "log": lambda x, xp: xp.exp(x),
    "logit": lambda x, xp: 1 / (1 + xp.exp(-x)),
}
_TO_COORDINATE: dict[str, Callable] = {"linear": float, "log": np.log, "logit": logit}


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Space:
    """The parameters of a model. Build it with `of`. It passes through ``jit``.

    A point is a vector of coordinates, in the order of ``names``; many points are rows. ``mean``,
    ``std``, ``lower`` and ``upper`` are the priors' own, as such vectors.
    """

    mean: Any
    std: Any
    lower: Any
    upper: Any
    fixed: list
    names: tuple[str, ...] = field(metadata={"static": True})
    scales: tuple[str, ...] = field(metadata={"static": True})
    slots: tuple[int | None, ...] = field(metadata={"static": True})  # each leaf's column
    structure: Any = field(metadata={"static": True})

    @classmethod
    def of(cls, model: Any) -> "Space":
        """Gather a model's priors. Those that share a label stand together, after the others."""
        leaves, structure = jax.tree.flatten_with_path(model)
        priors = {i: leaf for i, (_, leaf) in enumerate(leaves) if isinstance(leaf, Prior)}
        labels = list(dict.fromkeys(["", *(prior.label for prior in priors.values())]))
        order = sorted(priors, key=lambda i: labels.index(priors[i].label))
        names = tuple(_name(*leaves[i]) for i in order)
        if twice := {name for name in names if names.count(name) > 1}:
            raise ValueError(f"two parameters are called {min(twice)}: give their parts names")
        mean, std, lower, upper = (
            np.array([getattr(priors[i], column) for i in order], float)
            for column in ("mean", "std", "lower", "upper")
        )
        fixed = [None if i in priors else leaf for i, (_, leaf) in enumerate(leaves)]
        scales = tuple(priors[i].scale for i in order)
        slots = tuple(order.index(i) if i in priors else None for i in range(len(leaves)))
        return cls(mean, std, lower, upper, fixed, names, scales, slots, structure)

    @property
    def width(self) -> np.ndarray:
        """Each prior's standard deviation, flat ones included."""
        return np.where(np.isfinite(self.std), self.std, (self.upper - self.lower) / 12**0.5)

    def proper(self) -> "Space":
        """The same space, refused if a prior is flat without end."""
        if endless := np.extract(self.width == np.inf, self.names).tolist():
            raise ValueError(f"the prior of {endless[0]} needs a width or two bounds")
        return self

    def index(self, name: str) -> int:
        """The column of a parameter."""
        if name not in self.names:
            raise ValueError(f"there is no parameter {name}; there are {', '.join(self.names)}")
        return self.names.index(name)

    def columns(self, part: Callable[[Any], Any]) -> np.ndarray:
        """The columns of all parameters within ``part(model)``."""
        return np.array(jax.tree.leaves(part(self.structure.unflatten(self.slots))), int)

    def unpack(self, x: Any) -> Any:
        """The model at ``x``, with a value in place of each prior."""
        values, pairs = self._values(x), zip(self.slots, self.fixed, strict=True)
        return self.structure.unflatten(leaf if i is None else values[i] for i, leaf in pairs)

    def values(self, x: Any) -> dict[str, Any]:
        """The values at ``x``, by name."""
        return dict(zip(self.names, self._values(x), strict=True))

    def slopes(self, x: np.ndarray) -> np.ndarray:
        """The derivative of each value by its coordinate, which converts a small error bar."""
        return np.imag(self._values(x + 1e-30j)) * 1e30  # a complex step has no rounding error

    def pack(self, values: Mapping[str, float]) -> np.ndarray:
        """The point with those ``values`` that are in this space, and the priors' centres."""
        return self.moved(self.mean, {name: values[name] for name in self.names if name in values})

    def moved(self, x: np.ndarray, values: Mapping[str, float]) -> np.ndarray:
        """A copy of ``x`` in which some parameters have other ``values``."""
        x = np.array(x)
        for name, value in values.items():
            column = self.index(name)
            x[..., column] = _TO_COORDINATE[self.scales[column]](value)
        return x

    def clip(self, x: np.ndarray) -> np.ndarray:
        """The nearest point within the bounds."""
        return np.minimum(np.maximum(x, self.lower), self.upper)

    def log_prior(self, x: np.ndarray) -> np.ndarray:
        """The log density of the coordinates. An unbounded flat prior counts as a density of 1."""
        volume = np.where(self.std < np.inf, (2 * np.pi) ** 0.5 * self.std, self.upper - self.lower)
        value = -0.5 * (((x - self.mean) / self.std) ** 2).sum(axis=-1)
        inside = ((self.lower <= x) & (x <= self.upper)).all(axis=-1)
        return np.where(inside, value - np.log(volume[volume < np.inf]).sum(), -np.inf)

    def prior_gradient(self, x: np.ndarray) -> np.ndarray:
        """The gradient of `log_prior`."""
        return (self.mean - x) / self.std**2

    @property
    def prior_precision(self) -> np.ndarray:
        """Minus the Hessian of `log_prior`."""
        return np.diag(self.std**-2)

    def _values(self, x: Any) -> list[Any]:
        xp = np if isinstance(x, np.ndarray) else jnp
        return [_TO_VALUE[scale](x[..., i][()], xp) for i, scale in enumerate(self.scales)]


def parts(model: Any, method: str) -> list[Any]:
    """The terms of a sum: all that have this ``method``, in any nest of tuples and dictionaries."""

    def is_part(node: Any) -> bool:
        return node is not None and type(node) not in (tuple, list, dict)

    found = jax.tree.leaves(model, is_leaf=is_part)
    for part in found:
        if not (hasattr(part, method) and hasattr(part, "_fields")):
            raise TypeError(f"expected a NamedTuple with a method {method}, not {part!r}")
    return found


def _name(path: tuple, prior: Prior) -> str:
    keys = [str(entry.key) for entry in path if isinstance(entry, DictKey)]
    fields = [entry.name for entry in path if isinstance(entry, GetAttrKey)]
    return "_".join(filter(None, [*keys, *fields[-1:], prior.label]))
