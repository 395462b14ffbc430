"""The discrete Fourier transform in real arithmetic, with n log n operations for any length."""

import math
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax.extend import core

# The real and the imaginary part.
Pair = tuple[Any, Any]

LONGEST_DENSE = 16  # a matrix product is quicker than more steps


def times(x: Pair, y: Pair, product: Any = jnp.multiply) -> Pair:
    return product(x[0], y[0]) - product(x[1], y[1]), product(x[0], y[1]) + product(x[1], y[0])


def each(function: Any, x: Pair) -> Pair:
    return function(x[0]), function(x[1])


def roots(powers: Any, order: int) -> Pair:
    angles = math.tau * (powers % order) / order
    return np.cos(angles), -np.sin(angles)


def by_convolution(x: Pair) -> Pair:
    """Bluestein's method, for a prime length."""
    n = x[0].shape[-1]
    size = 1 << (2 * n - 1).bit_length()
    chirp = roots(np.arange(n) ** 2, 2 * n)
    kernel = np.zeros(size, complex)
    kernel[:n] = chirp[0] - 1j * chirp[1]
    kernel[size - n + 1 :] = kernel[n - 1 : 0 : -1]
    spectrum = np.fft.fft(kernel)
    widths = [(0, 0)] * (x[0].ndim - 1) + [(0, size - n)]
    padded = each(lambda part: jnp.pad(part, widths), times(x, chirp))
    smooth = inverse(times(forward(padded), (spectrum.real, spectrum.imag)))
    return times(each(lambda part: part[..., :n], smooth), chirp)


def forward(x: Pair) -> Pair:
    """Along the last axis, by Cooley and Tukey's method."""
    *batch, n = x[0].shape
    if n <= LONGEST_DENSE:
        return times(x, roots(np.outer(np.arange(n), np.arange(n)), n), jnp.matmul)
    rows = max(k for k in range(1, math.isqrt(n) + 1) if n % k == 0)
    if rows == 1:
        return by_convolution(x)
    columns = forward(each(lambda part: part.reshape(*batch, rows, -1).swapaxes(-1, -2), x))
    turned = times(columns, roots(np.outer(np.arange(n // rows), np.arange(rows)), n))
    done = forward(each(lambda part: part.swapaxes(-1, -2), turned))
    return each(lambda part: part.swapaxes(-1, -2).reshape(*batch, n), done)


def inverse(x: Pair) -> Pair:
    imaginary, real = forward((x[1], x[0]))
    return each(lambda part: part / x[0].shape[-1], (real, imaginary))


def along(transform: Any, x: Pair, axis: int) -> Pair:
    moved = transform(each(lambda part: jnp.moveaxis(part, axis, -1), x))
    return each(lambda part: jnp.moveaxis(part, -1, axis), moved)


def fft(equation: core.JaxprEqn, x: Pair) -> Any:
    kind, lengths = equation.params["fft_type"].name, equation.params["fft_lengths"]
    n = lengths[-1]
    if kind in ("FFT", "RFFT"):
        x = each(lambda part: part[..., : n if kind == "FFT" else n // 2 + 1], forward(x))
    for axis in range(-len(lengths), -1):
        x = along(inverse if kind.startswith("I") else forward, x, axis)
    if kind == "IRFFT":
        mirrored = each(lambda part: jnp.flip(part[..., 1 : (n + 1) // 2], -1), x)
        whole = jnp.concatenate([x[0], mirrored[0]], -1), jnp.concatenate([x[1], -mirrored[1]], -1)
        return inverse(whole)[0]
    return inverse(x) if kind == "IFFT" else x
