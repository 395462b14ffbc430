"""Writes jaxprs as they are, in JAX's names."""

import enum
import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend import core

from .._errors import ModelError
from . import functions, indices, rewrites
from .messages import Message, new_message
from .origins import Origin
from .scopes import SiteScopes


def saved_type(shape: Sequence[int], dtype: np.dtype) -> Message:
    """Of a complex array, that of each part. A random key is one integer."""
    kinds = {jnp.inexact: "F64", jnp.bool_: "BOOL", jnp.uint32: "U32", jnp.integer: "I64"}
    kinds[jax.dtypes.prng_key] = "I64"
    for kind, element in kinds.items():
        if jax.dtypes.issubdtype(dtype, kind):
            return new_message("SavedType", element=element, shape=shape)
    raise ModelError(f"values of type {dtype} are not supported")


def width(variables: Sequence[core.Var]) -> int:
    return len(variables) + sum(map(rewrites.is_complex, variables))


def parts_of(value: object, variable: core.Var) -> list[np.ndarray]:
    if jax.dtypes.issubdtype(variable.aval.dtype, jax.dtypes.prng_key):
        with jax.ensure_compile_time_eval():
            halves = np.asarray(jax.random.key_data(value), np.uint64)
        return [np.asarray(halves[..., 0] << np.uint64(32) | halves[..., 1])]
    array = np.asarray(value, variable.aval.dtype)
    return [array.real, array.imag] if rewrites.is_complex(variable) else [array]


def operand_counts(equation: core.JaxprEqn) -> dict[str, int]:
    """Of a loop's first two runs of operands, as the file has them."""
    names = {"scan": ("num_consts", "num_carry"), "while": ("cond_nconsts", "body_nconsts")}
    if equation.primitive.name not in names:
        return {}
    first, second = names[equation.primitive.name]
    if "ft_in" in equation.params:  # from JAX 0.11
        lengths = [len(run) for run in equation.params["ft_in"].unpack()]
    else:
        lengths = [equation.params[first], equation.params[second]]
    rest = equation.invars[lengths[0] :]
    return {first: width(equation.invars[: lengths[0]]), second: width(rest[: lengths[1]])}


class Context(NamedTuple):
    """What a nested program inherits from the equations around it."""

    origin: Origin = Origin()
    cached: bool = False  # in a function that JAX traced once, perhaps for another line
    checked: bool = False  # if cached, whether the model has given its indices without a mode
    speculative: bool = False  # in a branch that runs even where it is not taken
    in_rule: bool = False  # in a derivative rule, which is not differentiated again


class Dump:
    """Fills in a SavedModel. Equal arrays and origins are stored once."""

    def __init__(self, saved: Message, scopes: SiteScopes) -> None:
        self.saved = saved
        self.scopes = scopes
        self.arrays: dict[object, int] = {}
        self.origins: dict[Origin, int] = {}

    def program(
        self, nested: core.Jaxpr | core.ClosedJaxpr, program: Message, context: Context
    ) -> None:
        jaxpr = getattr(nested, "jaxpr", nested)
        constants = dict(zip(jaxpr.constvars, getattr(nested, "consts", []), strict=True))
        numbers: dict[core.Var, list[int]] = {}

        def new_values(variable: core.Var | core.Literal) -> list[int]:
            first = len(program.types)
            kind = saved_type(variable.aval.shape, variable.aval.dtype)
            program.types.extend([kind] * width([variable]))
            return list(range(first, len(program.types)))

        def define(variables: Sequence[core.Var]) -> list[int]:
            numbers.update((variable, new_values(variable)) for variable in variables)
            return [number for variable in variables for number in numbers[variable]]

        def use(atom: core.Var | core.Literal) -> list[int]:
            is_literal = isinstance(atom, core.Literal)
            if not is_literal and atom in numbers:
                return numbers[atom]
            made = new_values(atom) if is_literal else define([atom])
            parts = parts_of(atom.val if is_literal else constants[atom], atom)
            for number, part in zip(made, parts, strict=True):
                program.constants.add(value=number, array=self.array(part))
            return made

        program.inputs.extend(define(jaxpr.invars))
        in_branches = indices.results_in_branches(jaxpr)
        for equation in jaxpr.eqns:
            inner = self.context_of(equation, context)
            if not in_branches.isdisjoint(equation.outvars):
                inner = inner._replace(speculative=True, checked=False)
            name = equation.primitive.name
            saved = program.equations.add(op=name.encode(), origin=self.origin(inner.origin))
            try:
                saved.operands.extend([number for atom in equation.invars for number in use(atom)])
                saved.results.extend(define(equation.outvars))
                in_its_place = rewrites.rewritten(equation)
                if name == "custom_linear_solve" and not functions.has_direct_solver(equation):
                    raise ModelError("it needs a direct solver, and that of the transpose")
            except ModelError as error:
                raise ModelError(f"at '{name}': {error}{inner.origin}") from None
            if in_its_place is None:
                self.parameters(equation, saved, inner)
            else:
                saved.op = b"closed_call"
                own = inner._replace(cached=True, checked=False)
                self.attribute(saved, "call_jaxpr", in_its_place, own)
            # Tracery computes in 64 bits, so it must be told where a small integer wraps around.
            for result in equation.outvars:
                dtype = result.aval.dtype
                if jax.dtypes.issubdtype(dtype, jnp.integer) and dtype.itemsize < 4:
                    cast = program.equations.add(op=b"convert_element_type", origin=saved.origin)
                    cast.operands.extend(numbers[result])
                    cast.results.extend(define([result]))
                    self.attribute(cast, "new_dtype", dtype, inner)
        program.outputs.extend([number for atom in jaxpr.outvars for number in use(atom)])

    def context_of(self, equation: core.JaxprEqn, outer: Context) -> Context:
        if outer.cached:
            return outer
        context = outer._replace(origin=self.scopes.origin_of(equation, outer.origin))
        body = functions.body_of(equation)
        file = functions.library_file(body) if body is not None else ""
        if body is None and not indices.is_indexing(equation):
            return context
        is_plain = indices.is_plain_indexing(equation) and not indices.OWN_INDICES.match(file)
        return context._replace(cached=bool(file), checked=is_plain and not outer.speculative)

    def parameters(self, equation: core.JaxprEqn, saved: Message, context: Context) -> None:
        for key, value in (equation.params | operand_counts(equation)).items():
            if key not in ("ft_in", "ft_out"):
                self.attribute(saved, key, value, context)
        if indices.is_indexing(equation) and context.checked and indices.may_be_default(equation):
            self.attribute(saved, "check_indices", True, context)
        has_rule = equation.primitive.name in ("custom_jvp_call", "custom_vjp_call")
        if has_rule and (context.in_rule or rewrites.has_complex(equation)):
            saved.op = b"closed_call"
            return
        if not rewrites.has_complex(equation) and (function := functions.known_name(equation)):
            next(each for each in saved.attributes if each.programs).text = function.encode()
        in_rule = context._replace(in_rule=True, cached=True, checked=False)
        if equation.primitive.name == "custom_jvp_call":
            self.attribute(saved, "jvp", functions.derivative_rule(equation), in_rule)
        elif has_rule:
            constants, rule = functions.pullback_rule(equation, equation.params["num_consts"])
            self.attribute(saved, "constants", constants, in_rule)
            self.attribute(saved, "vjp", rule, in_rule)

    def attribute(self, equation: Message, name: str, value: object, context: Context) -> None:
        """Parts of a nested value go by NAME.FIELD or NAME.INDEX. None and devices are left out."""

        def add(**fields: object) -> None:
            equation.attributes.add(name=name.encode(), **fields)

        if isinstance(value, range | np.ndarray):
            value = np.asarray(value).tolist()
        items: Sequence[Any] = value if isinstance(value, tuple | list) else [value]
        if isinstance(value, enum.Enum):
            add(text=value.name.encode())
        elif isinstance(value, str | np.dtype):
            add(text=str(value).encode())
        elif all(isinstance(item, int | np.integer | np.bool_) for item in items):
            add(integers=[int(item) for item in items])
        elif all(isinstance(item, float | np.floating) for item in items):
            add(reals=items)
        elif all(isinstance(item, core.Jaxpr | core.ClosedJaxpr) for item in items):
            # In place, since protobuf refuses to copy a deep message.
            programs = equation.attributes.add(name=name.encode()).programs
            for item in items:
                self.program(item, programs.add(), context)
        elif items is value:
            for key, item in zip(getattr(value, "_fields", range(len(items))), items, strict=True):
                self.attribute(equation, f"{name}.{key}", item, context)

    def array(self, value: np.ndarray) -> int:
        key = (value.dtype, value.shape, value.tobytes())
        if key not in self.arrays:
            self.arrays[key] = len(self.saved.arrays)
            kind = saved_type(value.shape, value.dtype)
            saved = self.saved.arrays.add(type=kind, is_literal=value.ndim == 0)
            if jax.dtypes.issubdtype(value.dtype, jnp.floating):
                saved.reals.extend(value.astype(np.float64).ravel().tolist())
            else:
                saved.integers.extend(value.astype(np.int64).ravel().tolist())
        return self.arrays[key]

    def origin(self, origin: Origin) -> int:
        if origin not in self.origins:
            file, line, site = origin
            self.saved.origins.add(file=os.fsencode(file), line=line, site=site.encode())
            self.origins[origin] = len(self.saved.origins)
        return self.origins[origin]
