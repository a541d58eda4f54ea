"""Evaluate a scalar function at many points, on every core and in bounded memory."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from tdtutor.checks import traced

# Each size is compiled once. A CPU's largest keeps the filter's state in the core's own cache.
CHUNK_SIZES = {"cpu": (1, 128, 512), "accelerator": (2**10, 2**16, 2**20)}
WIDE_VECTORS = {"xla_cpu_prefer_vector_width": 512}
_POOL = ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="tdtutor")


def on_cpu() -> bool:
    """Whether JAX found no accelerator."""
    return jax.default_backend() == "cpu"


def serial_device() -> Any:
    """Where to run thousands of tiny dependent steps: a GPU would spend its time on launches."""
    try:
        return jax.devices("cpu")[0]
    except RuntimeError:  # JAX_PLATFORMS leaves the CPU out
        return jax.devices()[0]


def in_threads(function: Callable[[Any], Any], items: Any, device: Any = None) -> list[Any]:
    """``[function(item) for item in items]`` as NumPy arrays, one item per core at a time.

    XLA runs a compiled loop on one core, but releases Python's lock while it does. ``device`` is
    where the function computes, if that is not JAX's default.
    """
    nested = threading.current_thread().name.startswith("tdtutor")  # would wait for itself
    if len(items) == 1 or nested or not (device.platform == "cpu" if device else on_cpu()):
        return jax.device_get([function(item) for item in items])
    return list(_POOL.map(lambda item: jax.device_get(function(item)), items))


def batched(function: Callable[..., jax.Array]) -> Callable[..., jax.Array]:
    """Turn ``function(x, *args)`` of a scalar ``x`` into one of an array of any shape."""

    def each(xs: jax.Array, *args: Any) -> jax.Array:
        return jax.vmap(lambda x: function(x, *args))(xs)

    compiled = jax.jit(each, compiler_options=WIDE_VECTORS)
    single = jax.jit(function)

    def evaluate(xs: Any, *args: Any) -> jax.Array:
        sizes = CHUNK_SIZES["cpu" if on_cpu() else "accelerator"]
        # jnp.zeros is traced only inside jit, where even constant arguments must not be chunked.
        if traced((xs, args, jnp.zeros(()))):
            if xs.ndim == 0:
                return single(xs, *args)
            flat = jax.lax.map(lambda x: single(x, *args), xs.ravel(), batch_size=sizes[-1])
            return flat.reshape(xs.shape)
        if xs.size == 0:
            return jnp.zeros(xs.shape)
        size = next((size for size in sizes if xs.size <= size * 2), sizes[-1])
        chunks = np.pad(np.ravel(xs), (0, -xs.size % size), mode="edge").reshape(-1, size)
        values = np.concatenate(in_threads(lambda chunk: compiled(chunk, *args), chunks))
        return jax.device_put(values[: xs.size].reshape(xs.shape))

    return evaluate
