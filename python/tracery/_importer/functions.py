"""Nested functions: their derivative rules, and which of them Tracery has versions of."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from typing import Any

import jax
import jax.numpy as jnp
import jax.scipy.special as special
from jax.extend import core
from jax.interpreters.partial_eval import dce_jaxpr
from numpyro.distributions.util import log1mexp

from .origins import LIBRARIES

# By the names that exchange/src/jax/functions.cc knows. Each makes one call of that function.
KNOWN: dict[str, Callable[..., object]] = {
    "jax._det": jnp.linalg.det,
    "jax._slogdet_lu": jnp.linalg.slogdet,
    "jax._slogdet_lu.logabsdet": lambda a: jnp.linalg.slogdet(a).logabsdet,
    "jax._slogdet_lu.sign": lambda a: jnp.linalg.slogdet(a).sign,
    "jax.linalg.solve": jnp.linalg.solve,
    "jax.log_ndtr": special.log_ndtr,
    "jax.logaddexp": jnp.logaddexp,
    "jax.relu": jax.nn.relu,
    "jax.xlog1py": special.xlog1py,
    "jax.xlogy": special.xlogy,
    "numpyro.log1mexp": log1mexp,
}


def body_of(equation: core.JaxprEqn) -> core.Jaxpr | None:
    """Of a jit, or of a function with its own derivative."""
    key = {"jit": "jaxpr", "pjit": "jaxpr", "custom_jvp_call": "call_jaxpr"}
    name = equation.primitive.name
    return equation.params[key[name]].jaxpr if name in key else None


def library_file(body: core.Jaxpr) -> str:
    """That of a function of JAX or NumPyro, or of any function that wraps one."""
    file: str = body.debug_info.func_filename or ""
    return file if file.startswith(tuple(LIBRARIES.values())) else ""


def without_dead_code(jaxpr: core.Jaxpr) -> core.Jaxpr:
    return dce_jaxpr(jaxpr, [True] * len(jaxpr.outvars), instantiate=True)[0]


def pruned(traced: core.ClosedJaxpr, outputs: Iterable[int]) -> tuple[core.ClosedJaxpr, list[bool]]:
    """With only those outputs, and for each input whether they need it.

    What no result needs, such as a check or a print, need not be supported either.
    """
    kept = set(outputs)
    quiet = [equation for equation in traced.eqns if equation.outvars]
    wanted = [i in kept for i in range(len(traced.out_avals))]
    jaxpr, _ = dce_jaxpr(traced.jaxpr.replace(eqns=quiet), wanted, instantiate=True)
    return core.ClosedJaxpr(jaxpr, traced.consts), dce_jaxpr(jaxpr, [True] * len(kept))[1]


def is_real(variable: core.Var) -> bool:
    return bool(jax.dtypes.issubdtype(variable.aval.dtype, jnp.floating))


def of_reals(equation: core.JaxprEqn, first: int) -> tuple[list[int], Callable[..., Any]]:
    """The places of the real operands from `first` on, and the call as a function of those."""
    places = [i for i, operand in enumerate(equation.invars) if i >= first and is_real(operand)]
    bind_parameters = equation.primitive.get_bind_params(equation.params)
    # Before JAX 0.10, the functions of a call are passed ahead of its operands.
    functions, parameters = (
        bind_parameters if isinstance(bind_parameters, tuple) else ([], bind_parameters)
    )

    def function(operands: list[jax.Array], *varied: jax.Array) -> list[jax.Array]:
        arguments = dict(enumerate(operands)) | dict(zip(places, varied, strict=True))
        results = equation.primitive.bind(*functions, *arguments.values(), **parameters)
        return [x for x, own in zip(results, equation.outvars, strict=True) if is_real(own)]

    return places, function


def derivative_rule(equation: core.JaxprEqn) -> core.ClosedJaxpr | None:
    """From the operands and the tangents of the real ones, to those of the real results."""
    places, function = of_reals(equation, 0)

    def rule(operands: list[jax.Array], tangents: list[jax.Array]) -> object:
        return jax.jvp(partial(function, operands), [operands[i] for i in places], tangents)[1]

    types = [variable.aval for variable in equation.invars]
    try:
        traced = jax.make_jaxpr(rule)(types, [types[i] for i in places])
        return pruned(traced, range(len(traced.out_avals)))[0]  # without the tangents of integers
    except (TypeError, NotImplementedError):
        return None  # as for xlogy of integers; the reader says so if it needs the rule


def pullback_rule(equation: core.JaxprEqn, constants: int) -> tuple[int, core.ClosedJaxpr]:
    """From the operands and the cotangents of the real results, to those of the real operands.

    The first operands are constants, which have none. Their number, which vmap loses, is found too.
    """
    places, function = of_reals(equation, constants)

    def rule(operands: list[jax.Array], cotangents: list[jax.Array]) -> object:
        return jax.vjp(partial(function, operands), *(operands[i] for i in places))[1](cotangents)

    seeds = [result.aval for result in equation.outvars if is_real(result)]
    try:
        return constants, jax.make_jaxpr(rule)([each.aval for each in equation.invars], seeds)
    except Exception as error:
        if type(error).__name__ != "CustomVJPException":
            raise
    return pullback_rule(equation, places[0] + 1)


def spelled_out(equation: core.JaxprEqn) -> tuple[str, str]:
    """A call's body and its derivative rule."""
    rule = derivative_rule(equation) if equation.primitive.name == "custom_jvp_call" else None
    return str(without_dead_code(body_of(equation))), str(rule)


def calls_in(jaxpr: core.Jaxpr, function: str) -> Iterator[core.JaxprEqn]:
    for equation in jaxpr.eqns:
        if (body := body_of(equation)) is not None:
            if body.debug_info.func_name == function:
                yield equation
            yield from calls_in(body, function)


@lru_cache
def spellings(name: str, function: str, types: tuple[object, ...]) -> list[tuple[str, str]]:
    try:
        traced = jax.make_jaxpr(KNOWN[name])(*types)
    except (TypeError, ValueError):
        return []
    return [spelled_out(call) for call in calls_in(without_dead_code(traced.jaxpr), function)]


def known_name(equation: core.JaxprEqn) -> str:
    """The name among KNOWN of a call that computes that very function, or else nothing.

    A derivative, a vmap or any other wrapper has the name of what it wraps, so the name only says
    which function to compare with.
    """
    body = body_of(equation)
    if body is None or not library_file(body):
        return ""
    function = body.debug_info.func_name
    types = tuple(operand.aval for operand in equation.invars)
    for name in KNOWN:
        if function in name.split(".") and spelled_out(equation) in spellings(
            name, function, types
        ):
            return name
    return ""


def has_direct_solver(equation: core.JaxprEqn) -> bool:
    """Whether that of a custom_linear_solve is linear, and so can be differentiated as it is."""
    programs = equation.params["jaxprs"]
    if programs.transpose_solve is None:
        return False
    first = equation.params["const_lengths"].solve
    constants, sides = programs.solve.in_avals[:first], programs.solve.in_avals[first:]

    def transposed(constants: list[jax.Array], sides: list[jax.Array]) -> object:
        def solve(*b: jax.Array) -> object:
            return core.jaxpr_as_fun(programs.solve)(*constants, *b)[: len(b)]

        return jax.linear_transpose(solve, *sides)(sides)

    try:
        jax.eval_shape(transposed, constants, sides)
    except (AssertionError, NotImplementedError, TypeError, ValueError):
        return False
    return True
