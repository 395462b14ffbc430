#!/usr/bin/env python3
"""Writes a NumPyro model, with its data, as a file for `tracery sample --program`.

The jaxprs are dumped as they are, in JAX's names. Tracery translates them when it reads the file.
"""

import argparse
import enum
import importlib.util
import inspect
import json
import os
import re
import sys
import sysconfig
import traceback
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

try:
    import jax
    import jax.numpy as jnp
    import numpy as np
    import numpyro
    from jax.extend import core
    from jax.interpreters.partial_eval import dce_jaxpr
    from numpyro.distributions.transforms import biject_to
    from numpyro.infer.util import constrain_fn, potential_energy
    from tracery import program_pb2 as proto
except ModuleNotFoundError as missing:
    if __name__ != "__main__":
        raise
    sys.exit(f"error: {missing}. {sys.executable} needs the packages numpyro, jax and protobuf")

__all__ = ["ModelError", "save_program"]

Model = Callable[..., Any]
Site = dict[str, Any]

LIBRARIES = {package.__name__: package.__path__[0] + os.sep for package in (jax, numpyro)}
NOT_THE_USERS = (*LIBRARIES.values(), sysconfig.get_path("stdlib") + os.sep)


class ModelError(Exception):
    """The model or its data cannot be written as a program."""


class Origin(NamedTuple):
    file: str = ""
    line: int = 0
    site: str = ""

    def __str__(self) -> str:
        return f" ({self.file}:{self.line})" if self.file else ""


def users_origin(frames: Iterable[tuple[str, int | None]], otherwise: Origin) -> Origin:
    """The first frame of the model's own code. They go from the innermost outwards."""
    for file, line in frames:
        if file == __file__:
            break
        if not file.startswith(NOT_THE_USERS):
            return Origin(file.removeprefix(os.getcwd() + os.sep), line or 0, otherwise.site)
    return otherwise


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


def saved_type(shape: Sequence[int], dtype: np.dtype, origin: Origin) -> proto.SavedType:
    kinds = {jnp.floating: "F64", jnp.bool_: "BOOL", jnp.uint32: "U32", jnp.integer: "I64"}
    for kind, element in kinds.items():
        if jax.dtypes.issubdtype(dtype, kind):
            return proto.SavedType(element=element, shape=shape)
    raise ModelError(f"values of type {dtype} are not supported{origin}")


def library_name(jaxpr: core.Jaxpr) -> str:
    """As "jax.logaddexp", for a function of JAX or NumPyro."""
    file = jaxpr.debug_info.func_filename or ""
    name = jaxpr.debug_info.func_name
    # Where one of its two results is unused, only the equations tell which is left.
    if name == "_slogdet_lu" and len(jaxpr.outvars) == 1:
        takes_logs = any(equation.primitive.name == "log" for equation in jaxpr.eqns)
        name += ".logabsdet" if takes_logs else ".sign"
    for package, folder in LIBRARIES.items():
        if file.startswith(folder):
            return f"{package}.{name}"
    return ""


def is_real(variable: core.Var) -> bool:
    return bool(jax.dtypes.issubdtype(variable.aval.dtype, jnp.floating))


def derivative_rule(equation: core.JaxprEqn) -> core.ClosedJaxpr | None:
    """From the operands and the tangents of the real ones, to those of the real results."""
    reals = [i for i, operand in enumerate(equation.invars) if is_real(operand)]
    inputs = [core.Var(operand.aval) for operand in equation.invars]
    outputs = list(filter(is_real, equation.outvars))
    body = equation.params["call_jaxpr"].jaxpr
    alone = body.replace(
        constvars=[], invars=inputs, outvars=outputs, eqns=[equation.replace(invars=inputs)]
    )

    def rule(operands: list[jax.Array], tangents: list[jax.Array]) -> object:
        def function(*varied: jax.Array) -> object:
            arguments = dict(enumerate(operands)) | dict(zip(reals, varied, strict=True))
            return core.jaxpr_as_fun(core.ClosedJaxpr(alone, []))(*arguments.values())

        return jax.jvp(function, [operands[i] for i in reals], tangents)[1]

    types = [variable.aval for variable in inputs]
    try:
        return jax.make_jaxpr(rule)(types, [types[i] for i in reals])
    except (TypeError, NotImplementedError):
        return None  # as for xlogy of integers; the reader says so if it needs the rule


class Context(NamedTuple):
    """What a nested program inherits from the equations around it."""

    origin: Origin = Origin()
    cached: bool = False  # in a function that JAX traced once, perhaps for another line
    transformed: bool = False  # under vmap or a derivative, which change a function's operands
    in_rule: bool = False  # in a derivative rule, which is not differentiated again


class Dump:
    """Fills in a SavedModel. Equal arrays and origins are stored once."""

    def __init__(self, saved: proto.SavedModel, scopes: SiteScopes) -> None:
        self.saved = saved
        self.scopes = scopes
        self.arrays: dict[object, int] = {}
        self.origins: dict[Origin, int] = {}

    def program(
        self, nested: core.Jaxpr | core.ClosedJaxpr, context: Context
    ) -> proto.SavedProgram:
        jaxpr = getattr(nested, "jaxpr", nested)
        constants = dict(zip(jaxpr.constvars, getattr(nested, "consts", []), strict=True))
        program = proto.SavedProgram()
        numbers: dict[core.Var, int] = {}

        def define(variable: core.Var, origin: Origin) -> int:
            program.types.append(saved_type(variable.aval.shape, variable.aval.dtype, origin))
            return len(program.types) - 1

        def use(atom: core.Var | core.Literal, origin: Origin) -> int:
            is_literal = isinstance(atom, core.Literal)
            if not is_literal and atom in numbers:
                return numbers[atom]
            number = define(atom, origin)
            value = np.asarray(atom.val if is_literal else constants[atom], atom.aval.dtype)
            program.constants.add(value=number, array=self.array(value))
            if not is_literal:
                numbers[atom] = number
            return number

        for variable in jaxpr.invars:
            numbers[variable] = define(variable, context.origin)
            program.inputs.append(numbers[variable])
        for equation in jaxpr.eqns:
            origin = context.origin
            if not context.cached:
                origin = self.scopes.origin_of(equation, origin)
            saved = program.equations.add(op=equation.primitive.name.encode())
            saved.origin = self.origin(origin)
            saved.operands.extend(use(operand, origin) for operand in equation.invars)
            for variable in equation.outvars:
                numbers[variable] = define(variable, origin)
                saved.results.append(numbers[variable])
            self.parameters(equation, saved, context._replace(origin=origin))
        program.outputs.extend(use(output, context.origin) for output in jaxpr.outvars)
        return program

    def parameters(
        self, equation: core.JaxprEqn, saved: proto.SavedEquation, context: Context
    ) -> None:
        name = equation.primitive.name
        if "(" in str(equation.source_info.name_stack):
            context = context._replace(transformed=True)
        if name in ("jit", "pjit") and library_name(equation.params["jaxpr"].jaxpr):
            context = context._replace(cached=True)
        for key, value in equation.params.items():
            self.attribute(saved, key, value, context)
        if name == "custom_jvp_call" and context.in_rule:
            saved.op = b"closed_call"
        elif name == "custom_jvp_call":
            in_rule = context._replace(in_rule=True, cached=True)
            self.attribute(saved, "jvp", derivative_rule(equation), in_rule)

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
            function = (
                "" if context.transformed else library_name(getattr(items[0], "jaxpr", items[0]))
            )
            add(programs=[self.program(item, context) for item in items], text=function.encode())
        elif items is value:
            for key, item in zip(getattr(value, "_fields", range(len(items))), items, strict=True):
                self.attribute(equation, f"{name}.{key}", item, context)

    def array(self, value: np.ndarray) -> int:
        key = (value.dtype, value.shape, value.tobytes())
        if key not in self.arrays:
            self.arrays[key] = len(self.saved.arrays)
            kind = saved_type(value.shape, value.dtype, Origin())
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


def saved_site(site: Site) -> proto.SavedSite:
    value = jnp.asarray(site["value"])
    saved = proto.SavedSite(
        name=site["name"].encode(),
        type=saved_type(value.shape, value.dtype, Origin()),
        deterministic=site["type"] == "deterministic",
    )
    batch_rank = value.ndim - (0 if saved.deterministic else site["fn"].event_dim)
    # A deterministic value need not have its plates' axes, so a name needs the size to agree.
    names = {
        batch_rank + plate.dim: plate.name
        for plate in site["cond_indep_stack"]
        if plate.dim is not None
        and batch_rank + plate.dim >= 0
        and value.shape[batch_rank + plate.dim] == plate.size
    }
    for axis in range(value.ndim if names else 0):
        saved.dims.add(name=names.get(axis, "").encode())
    return saved


def add_sites(model: Model, saved: proto.SavedModel) -> None:
    """Lists the latent and deterministic sites, without computing anything."""

    def coordinates() -> None:
        started = numpyro.handlers.substitute(
            numpyro.handlers.seed(model, 0), substitute_fn=numpyro.infer.init_to_feasible
        )
        for name, site in numpyro.handlers.trace(started).get_trace().items():
            if site["type"] == "plate" and site["args"][1] not in (None, site["args"][0]):
                raise ModelError(f"the plate '{name}' subsamples, but NUTS needs all the data")
            if site["type"] == "deterministic":
                saved.variables.append(saved_site(site))
            elif site["type"] == "sample" and not site["is_observed"]:
                if site["fn"].support.is_discrete:
                    raise ModelError(f"the latent site '{name}' is discrete; sum it out")
                saved.variables.append(saved_site(site))
                free = biject_to(site["fn"].support).inv(site["value"])
                saved.coordinates.add(name=name.encode(), type={"shape": jnp.shape(free)})

    jax.eval_shape(coordinates)
    if not saved.coordinates:
        raise ModelError("the model has no latent site")


def saved_model(model: Model, name: str) -> proto.SavedModel:
    saved = proto.SavedModel(name=name.encode(), dialect=b"jax")
    add_sites(model, saved)
    latents = [site.name.decode() for site in saved.coordinates]
    scopes = SiteScopes()

    def density(*position: jax.Array) -> jax.Array:
        with scopes:
            return -potential_energy(model, (), {}, dict(zip(latents, position, strict=True)))

    def values(*position: jax.Array) -> list[jax.Array]:
        free = dict(zip(latents, position, strict=True))
        sites = constrain_fn(model, (), {}, free, return_deterministic=True)
        return [jnp.asarray(sites[site.name.decode()], float) for site in saved.variables]

    types = [jax.ShapeDtypeStruct(tuple(site.type.shape), float) for site in saved.coordinates]
    dump = Dump(saved, scopes)
    for function, program in (density, saved.density), (values, saved.values):
        traced = jax.make_jaxpr(function)(*types)
        # What no result needs, such as a check or a print, need not be supported either.
        quiet = [equation for equation in traced.eqns if equation.outvars]
        wanted = [True] * len(traced.out_avals)
        jaxpr, _ = dce_jaxpr(traced.jaxpr.replace(eqns=quiet), wanted, instantiate=True)
        program.CopyFrom(dump.program(core.ClosedJaxpr(jaxpr, traced.consts), Context()))
    return saved


def save_program(
    path: str | os.PathLike[str], model: Model, /, *args: object, **kwargs: object
) -> None:
    """Writes `model(*args, **kwargs)` to `path`, which is replaced only by a whole file."""
    with jax.enable_x64(True):
        saved = saved_model(lambda: model(*args, **kwargs), getattr(model, "__name__", "model"))
    content = saved.SerializeToString()
    file = proto.ProgramFile(
        format=b"tracery program", version=1, crc32=zlib.crc32(content), model=content
    )
    target = Path(path).resolve()
    pending = target.with_name(f".{target.name}.{os.getpid()}")
    try:
        pending.write_bytes(file.SerializeToString())
        pending.replace(target)
    except OSError as error:
        pending.unlink(missing_ok=True)
        raise ModelError(f"cannot write {path}: {error.strerror}") from error


def load_model(reference: str) -> Model:
    file, _, function = reference.rpartition(":")
    if not file.endswith(".py"):
        raise ModelError(f"give the model as FILE.py:FUNCTION, not as '{reference}'")
    path = Path(file).resolve()
    if not path.is_file():
        raise ModelError(f"there is no file {file}")
    sys.path.insert(0, str(path.parent))
    spec = importlib.util.spec_from_file_location("users_model", path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    model: Model | None = getattr(module, function, None)
    if not callable(model):
        own = inspect.getmembers(module, inspect.isfunction)
        names = ", ".join(name for name, value in own if value.__module__ == spec.name)
        raise ModelError(f"{file} has no function '{function}'. It has: {names or 'none'}")
    return model


def load_data(path: str) -> dict[str, object]:
    """Lists become NumPy arrays, in which null is NaN."""
    try:
        data = json.loads(Path(path).read_bytes())
    except (OSError, ValueError) as error:
        raise ModelError(f"cannot read {path} as JSON: {error}") from error
    if not isinstance(data, dict):
        raise ModelError(f"{path} must hold one JSON object, with the data by name")
    for name, value in data.items():
        if isinstance(value, list):
            try:
                array = np.array(value)
                data[name] = array if array.dtype.kind in "bif" else np.array(value, float)
            except (TypeError, ValueError) as error:
                raise ModelError(
                    f"'{name}' in {path} is not an array of numbers: {error}"
                ) from error
    return data


def bind_data(model: Model, data: Mapping[str, object]) -> inspect.BoundArguments:
    """By name, except that a lone parameter which names no entry gets them all as a dict."""
    signature = inspect.signature(model)
    parameters = signature.parameters
    takes_any = any(each.kind == each.VAR_KEYWORD for each in parameters.values())
    named = {name: value for name, value in data.items() if takes_any or name in parameters}
    try:
        if data and not named and len(parameters) == 1:
            return signature.bind(data)
        return signature.bind(**named)
    except TypeError as error:
        given = ", ".join(data) or "nothing (see --data)"
        raise ModelError(f"the model is {error}; the data has {given}") from error


def main(words: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", metavar="FILE.py:FUNCTION")
    parser.add_argument("--data", metavar="FILE.json", help="the model's arguments, by name")
    parser.add_argument("--output", metavar="FILE", required=True, help="the program file")
    options = parser.parse_args(words)
    numpyro.enable_x64()  # before the user's file makes any array
    try:
        model = load_model(options.model)
        call = bind_data(model, load_data(options.data) if options.data else {})
        save_program(options.output, model, *call.args, **call.kwargs)
    except ModelError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
