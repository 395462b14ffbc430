"""Convolutions and pooling, as lookups of each window's elements."""

from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.extend import core


def patches(
    x: jax.Array,
    sizes: Sequence[int],
    strides: Sequence[int],
    padding: Sequence[tuple[int, int]],
    spreads: Sequence[int],
    dilations: Sequence[int],
    fill: float,
) -> jax.Array:
    """Each of the last axes becomes two: one for the windows, and one within a window."""
    first = x.ndim - len(sizes)
    gaps = [(*ends, spread - 1) for ends, spread in zip(padding, spreads, strict=True)]
    x = lax.pad(x, jnp.array(fill, x.dtype), [(0, 0, 0)] * first + gaps)
    for k in reversed(range(len(sizes))):
        offsets = dilations[k] * np.arange(sizes[k])
        starts = np.arange(0, x.shape[first + k] - offsets[-1], strides[k])
        x = jnp.take(x, starts[:, None] + offsets, first + k, mode="clip")
    return x


def convolution(equation: core.JaxprEqn, x: jax.Array, kernel: jax.Array) -> jax.Array:
    p = equation.params
    x_axes, kernel_axes, result_axes = p["dimension_numbers"]
    x, kernel = x.transpose(x_axes), kernel.transpose(kernel_axes)
    sizes = kernel.shape[2:]
    x = patches(
        x, sizes, p["window_strides"], p["padding"], p["lhs_dilation"], p["rhs_dilation"], 0
    )
    # The axes are now the batch, the group, the channel, and a pair for each spatial one.
    groups = p["feature_group_count"] * p["batch_group_count"]
    if p["batch_group_count"] > 1:
        x = x.reshape(groups, x.shape[0] // groups, *x.shape[1:]).swapaxes(0, 1)
    else:
        x = x.reshape(x.shape[0], groups, kernel.shape[1], *x.shape[2:])
    kernel = kernel.reshape(groups, kernel.shape[0] // groups, *kernel.shape[1:])
    pairs = list(range(4, 4 + 2 * len(sizes)))
    y = jnp.einsum(x, [0, 1, 2, *pairs], kernel, [1, 3, 2, *pairs[1::2]], [0, 1, 3, *pairs[::2]])
    y = y.reshape(y.shape[0], y.shape[1] * y.shape[2], *y.shape[3:])
    return y.transpose(np.argsort(result_axes))


def pooling(equation: core.JaxprEqn, x: jax.Array) -> jax.Array:
    p = equation.params
    reduce, fill = {
        "reduce_window_sum": (jnp.sum, 0.0),
        "reduce_window_max": (jnp.max, -np.inf),
        "reduce_window_min": (jnp.min, np.inf),
    }[equation.primitive.name]
    steps = p["window_strides"], p["padding"], p["base_dilation"], p["window_dilation"]
    x = patches(x.astype(float), p["window_dimensions"], *steps, fill)
    return reduce(x, tuple(range(1, x.ndim, 2)))
