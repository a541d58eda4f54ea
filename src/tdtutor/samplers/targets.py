"""The toy model's inference problems, with the priors of Kroupa & Handley (2026, §V)."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np

from tdtutor.delays.toy import ToyModel, filtered
from tdtutor.samplers.ensemble import Target


def delay_target(model: ToyModel | Sequence[ToyModel], ys: Any) -> Target:
    """Infer ``delay``, uniform on ±t_range, with everything else known.

    Args:
        model: One model, or one for each data set, all with the same number of epochs.
        ys: Data sets, shape ``(runs, 2, n)``, or a single one.
    """
    return _target(_given_scales, lambda span: {"delay": (-span, span)}, model, ys)


def joint_target(model: ToyModel | Sequence[ToyModel], ys: Any) -> Target:
    """Infer ``delay``, ``length_scale`` (uniform up to t_range) and ``noise`` (up to 1)."""
    return _target(_free_scales, _joint_box, model, ys)


def _joint_box(span: float) -> dict[str, tuple[float, float]]:
    return {"delay": (-span, span), "length_scale": (0, span), "noise": (0, 1)}


def _given_scales(x: jax.Array, data: tuple) -> jax.Array:
    [delay] = x
    return filtered(delay, *data)


def _free_scales(x: jax.Array, data: tuple) -> jax.Array:
    (known, curves), values = data, dict(zip(_joint_box(1.0), x, strict=True))
    delay = values.pop("delay")
    model = ToyModel(known.t, amplitude=known.amplitude, **values)
    return filtered(delay, model, curves._replace(variance=model.noise**2))


def _target(log_likelihood: Callable, box: Callable[[Any], dict], model: Any, ys: Any) -> Target:
    """``box`` takes t_range, and gives each parameter's bounds by name."""
    ys = np.array(ys, ndmin=3)
    models = [model] * len(ys) if isinstance(model, ToyModel) else model
    if len(models) != len(ys) or len(ys) == 0:
        raise ValueError(f"got {len(models)} models for {len(ys)} data sets")
    rows = [(each, each.curves(y)) for each, y in zip(models, ys, strict=True)]
    bounds = np.array([np.transpose(list(box(each.t_range).values())) for each in models], float)
    data = jax.tree.map(lambda *x: np.stack(x), *rows)
    return Target(log_likelihood, tuple(box(1.0)), bounds, data)
