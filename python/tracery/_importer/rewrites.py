"""Primitives that Tracery lacks, in terms of those that it has.

A complex array is a pair of real ones. A rule takes the equation, and then its operands.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import jax
import jax.numpy as jnp
from jax import lax
from jax.extend import core

from .._errors import ModelError
from . import windows

Rule = Callable[..., Any]
Pair = tuple[jax.Array, jax.Array]
Value: TypeAlias = jax.Array | Pair

# These only move or add elements, so they act on each part alone.
LINEAR = {
    *("add", "add_any", "sub", "neg", "copy", "stop_gradient", "select_n", "reduce_sum", "cumsum"),
    *("broadcast_in_dim", "reshape", "squeeze", "transpose", "rev", "pad", "concatenate", "stack"),
    *("split", "unstack", "tile", "slice", "dynamic_slice", "dynamic_update_slice", "gather"),
    *("scatter", "scatter-add"),
}
# The reader takes pairs for a transform, and nested programs take them as any program does.
TAKE_PAIRS = {
    "fft",
    "jit",
    "pjit",
    "closed_call",
    "remat2",
    "custom_jvp_call",
    "scan",
    "while",
    "cond",
}


def is_complex(variable: core.Var) -> bool:
    return bool(jax.dtypes.issubdtype(variable.aval.dtype, jnp.complexfloating))


def has_complex(equation: core.JaxprEqn) -> bool:
    return any(map(is_complex, [*equation.invars, *equation.outvars]))


def as_pair(x: Value) -> Pair:
    return (x[0], x[1]) if isinstance(x, tuple) else (x.astype(float), jnp.zeros(x.shape))


def times(x: Pair, y: Pair, product: Rule = jnp.multiply) -> Pair:
    return product(x[0], y[0]) - product(x[1], y[1]), product(x[0], y[1]) + product(x[1], y[0])


def by_parts(equation: core.JaxprEqn, *operands: Value) -> Pair | list[Pair]:
    parameters = equation.params | ({"fill_value": None} if "fill_value" in equation.params else {})
    real, imaginary = (
        equation.primitive.bind(
            *(x[k] if isinstance(x, tuple) else x for x in operands), **parameters
        )
        for k in (0, 1)
    )
    is_list = equation.primitive.multiple_results
    return list(zip(real, imaginary, strict=True)) if is_list else (real, imaginary)


def bilinear(equation: core.JaxprEqn, x: Value, y: Value) -> Pair:
    parameters = equation.params | {"preferred_element_type": None}
    return times(as_pair(x), as_pair(y), partial(equation.primitive.bind, **parameters))


def squared_modulus(x: Pair) -> jax.Array:
    return x[0] * x[0] + x[1] * x[1]


def modulus(x: Pair) -> jax.Array:
    """Its derivative at zero is zero, as in JAX."""
    square = squared_modulus(x)
    return jnp.where(square == 0, 0.0, jnp.sqrt(jnp.where(square == 0, 1.0, square)))


def reciprocal(x: Pair) -> Pair:
    return x[0] / squared_modulus(x), -x[1] / squared_modulus(x)


def exp(x: Pair) -> Pair:
    return jnp.exp(x[0]) * jnp.cos(x[1]), jnp.exp(x[0]) * jnp.sin(x[1])


def log(x: Pair) -> Pair:
    return jnp.log(squared_modulus(x)) / 2, jnp.arctan2(x[1], x[0])


def sqrt(x: Pair) -> Pair:
    return exp(times(log(x), (0.5, 0.0)))


def power(x: Pair, exponent: int) -> Pair:
    if exponent <= 1:
        return reciprocal(power(x, -exponent)) if exponent < 0 else x if exponent else (1.0, 0.0)
    return times(power(times(x, x), exponent // 2), power(x, exponent % 2))


def convert(equation: core.JaxprEqn, x: Value) -> Value:
    return (
        as_pair(x) if is_complex(equation.outvars[0]) else x[0].astype(equation.params["new_dtype"])
    )


def plain(function: Rule) -> Rule:
    return lambda _, *operands: function(*map(as_pair, operands))


COMPLEX: dict[str, Rule] = {
    "abs": plain(modulus),
    "complex": lambda _, real, imaginary: (real, imaginary),
    "conj": plain(lambda x: (x[0], -x[1])),
    "conv_general_dilated": bilinear,
    "convert_element_type": convert,
    "div": plain(lambda x, y: times(x, reciprocal(y))),
    "dot_general": bilinear,
    "eq": plain(lambda x, y: (x[0] == y[0]) & (x[1] == y[1])),
    "exp": plain(exp),
    "imag": plain(lambda x: x[1]),
    "integer_pow": lambda equation, x: power(x, equation.params["y"]),
    "log": plain(log),
    "mul": plain(times),
    "ne": plain(lambda x, y: (x[0] != y[0]) | (x[1] != y[1])),
    "real": plain(lambda x: x[0]),
    "sqrt": plain(sqrt),
    "square": plain(lambda x: times(x, x)),
    **dict.fromkeys(LINEAR, by_parts),
}


def unsigned_remainder(_: core.JaxprEqn, x: jax.Array, y: jax.Array) -> jax.Array:
    """Tracery's integers have a sign, so the highest bit of random ones must not reach it."""
    half, size = lax.shift_right_logical(x, jnp.ones_like(x)).astype(int), y.astype(int)
    return (2 * (half % size) + (x & 1).astype(int)) % size


def top_k(equation: core.JaxprEqn, x: jax.Array) -> list[jax.Array]:
    axis = equation.params.get("axis", -1)
    places = lax.slice_in_dim(jnp.argsort(-x, axis), 0, equation.params["k"], axis=axis)
    return [jnp.take_along_axis(x, places, axis), places]


REAL: dict[str, Rule] = {
    "top_k": top_k,
    "conv_general_dilated": windows.convolution,
    "reduce_window_max": windows.pooling,
    "reduce_window_min": windows.pooling,
    "reduce_window_sum": windows.pooling,
}


def rule_for(equation: core.JaxprEqn) -> Rule | None:
    name = equation.primitive.name
    if name == "rem" and equation.invars[0].aval.dtype == jnp.uint64:
        return unsigned_remainder
    if name in TAKE_PAIRS or not has_complex(equation):
        return REAL.get(name)
    if name not in COMPLEX:
        raise ModelError("it is not supported for complex numbers")
    return COMPLEX[name]


def rewritten(equation: core.JaxprEqn) -> core.ClosedJaxpr | None:
    """A program for the equation, or None if it needs none."""
    if (found_rule := rule_for(equation)) is None:
        return None
    rule: Rule = found_rule

    def type_of(variable: core.Var) -> object:
        if not jax.dtypes.issubdtype(variable.aval.dtype, jnp.inexact):
            return variable.aval
        part = jax.ShapeDtypeStruct(variable.aval.shape, jnp.result_type(float))
        return (part, part) if is_complex(variable) else part

    def function(*operands: Value) -> list[Value]:
        found = rule(equation, *operands)
        results = found if equation.primitive.multiple_results else [found]
        return [
            jax.tree.map(partial(jnp.broadcast_to, shape=own.aval.shape), result)
            for result, own in zip(results, equation.outvars, strict=True)
        ]

    return jax.make_jaxpr(function)(*map(type_of, equation.invars))
