"""Writes jaxprs as they are, in JAX's names."""

import enum
import os
import re
import sys
import traceback
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
from jax.extend import core
from tracery import program_pb2 as proto

from . import functions, indices
from .latents import Site
from .origins import ModelError, Origin, users_origin

Model = Callable[..., Any]


class ScopedDistribution:
    """A distribution whose log density is traced in a named scope."""

    def __init__(self, distribution: object, scope: str) -> None:
        self.distribution = distribution
        self.log_prob = jax.named_scope(scope)(self.__getattr__("log_prob"))

    def __getattr__(self, name: str) -> Model:
        attribute: Model = getattr(self.distribution, name)
        return attribute


class SiteScopes(numpyro.primitives.Messenger):  # type: ignore[misc]
    """Ties log densities to their sites, since NumPyro computes them after the model returns."""

    def __init__(self) -> None:
        super().__init__()
        self.origins: list[Origin] = []

    def postprocess_message(self, site: Site) -> None:
        if site["type"] == "sample":
            site["fn"] = ScopedDistribution(site["fn"], f"tracery_site_{len(self.origins)}")
            stack = traceback.walk_stack(sys._getframe(1))
            frames = ((frame.f_code.co_filename, line) for frame, line in stack)
            self.origins.append(users_origin(frames, Origin(site=site["name"])))

    def origin_of(self, equation: core.JaxprEqn, outer: Origin) -> Origin:
        source = equation.source_info
        scope = re.search(r"tracery_site_(\d+)", str(source.name_stack))
        frames = source.traceback.frames if source.traceback else []
        return users_origin(
            ((frame.file_name, frame.line_num) for frame in frames),
            self.origins[int(scope[1])] if scope else outer,
        )


def saved_type(shape: Sequence[int], dtype: np.dtype) -> proto.SavedType:
    kinds = {jnp.floating: "F64", jnp.bool_: "BOOL", jnp.uint32: "U32", jnp.integer: "I64"}
    for kind, element in kinds.items():
        if jax.dtypes.issubdtype(dtype, kind):
            return proto.SavedType(element=element, shape=shape)
    raise ModelError(f"values of type {dtype} are not supported")


class Context(NamedTuple):
    """What a nested program inherits from the equations around it."""

    origin: Origin = Origin()
    cached: bool = False  # in a function that JAX traced once, perhaps for another line
    checked: bool = False  # if cached, whether the model has given its indices without a mode
    speculative: bool = False  # in a branch that runs even where it is not taken
    in_rule: bool = False  # in a derivative rule, which is not differentiated again


class Dump:
    """Fills in a SavedModel. Equal arrays and origins are stored once."""

    def __init__(self, saved: proto.SavedModel, scopes: SiteScopes) -> None:
        self.saved = saved
        self.scopes = scopes
        self.arrays: dict[object, int] = {}
        self.origins: dict[Origin, int] = {}

    def program(
        self, nested: core.Jaxpr | core.ClosedJaxpr, program: proto.SavedProgram, context: Context
    ) -> None:
        jaxpr = getattr(nested, "jaxpr", nested)
        constants = dict(zip(jaxpr.constvars, getattr(nested, "consts", []), strict=True))
        numbers: dict[core.Var, int] = {}

        def define(variable: core.Var) -> int:
            program.types.append(saved_type(variable.aval.shape, variable.aval.dtype))
            numbers[variable] = len(program.types) - 1
            return numbers[variable]

        def use(atom: core.Var | core.Literal) -> int:
            is_literal = isinstance(atom, core.Literal)
            if not is_literal and atom in numbers:
                return numbers[atom]
            number = define(core.Var(atom.aval) if is_literal else atom)
            value = np.asarray(atom.val if is_literal else constants[atom], atom.aval.dtype)
            program.constants.add(value=number, array=self.array(value))
            return number

        program.inputs.extend(map(define, jaxpr.invars))
        in_branches = indices.results_in_branches(jaxpr)
        for equation in jaxpr.eqns:
            inner = self.context_of(equation, context)
            if not in_branches.isdisjoint(equation.outvars):
                inner = inner._replace(speculative=True, checked=False)
            name = equation.primitive.name
            saved = program.equations.add(op=name.encode(), origin=self.origin(inner.origin))
            try:
                saved.operands.extend([use(operand) for operand in equation.invars])
                saved.results.extend([define(result) for result in equation.outvars])
                if name == "custom_linear_solve" and not functions.has_direct_solver(equation):
                    raise ModelError("it needs a direct solver, and that of the transpose")
            except ModelError as error:
                raise ModelError(f"at '{name}': {error}{inner.origin}") from None
            self.parameters(equation, saved, inner)
            # Tracery computes in 64 bits, so it must be told where a small integer wraps around.
            for result in equation.outvars:
                dtype = result.aval.dtype
                if dtype.kind in "iu" and dtype.itemsize < 4:
                    cast = program.equations.add(op=b"convert_element_type", origin=saved.origin)
                    cast.operands.append(numbers[result])
                    cast.results.append(define(result))
                    self.attribute(cast, "new_dtype", dtype, inner)
        program.outputs.extend([use(output) for output in jaxpr.outvars])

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

    def parameters(
        self, equation: core.JaxprEqn, saved: proto.SavedEquation, context: Context
    ) -> None:
        for key, value in equation.params.items():
            self.attribute(saved, key, value, context)
        if indices.is_indexing(equation) and context.checked and indices.may_be_default(equation):
            self.attribute(saved, "check_indices", True, context)
        if equation.primitive.name == "custom_jvp_call" and context.in_rule:
            saved.op = b"closed_call"
            return
        if function := functions.known_name(equation):
            next(each for each in saved.attributes if each.programs).text = function.encode()
        if equation.primitive.name == "custom_jvp_call":
            in_rule = context._replace(in_rule=True, cached=True, checked=False)
            self.attribute(saved, "jvp", functions.derivative_rule(equation), in_rule)

    def attribute(
        self, equation: proto.SavedEquation, name: str, value: object, context: Context
    ) -> None:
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
            if kind.element == proto.SavedType.F64:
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
