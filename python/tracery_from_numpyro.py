#!/usr/bin/env python3
"""Writes a NumPyro model, with its data, as a file for `tracery sample --program`.

The jaxprs are dumped as they are, in JAX's names. Tracery translates them when it reads the file.
"""

import argparse
import importlib.util
import inspect
import json
import os
import shutil
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path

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
    from tracery_import.dump import Context, Dump, Model, SiteScopes, saved_type
    from tracery_import.latents import KeepPriors, Site, winding_angles
    from tracery_import.origins import ModelError
except ModuleNotFoundError as missing:
    if __name__ != "__main__":
        raise
    sys.exit(f"error: {missing}. {sys.executable} needs the packages numpyro, jax and protobuf")

__all__ = ["ModelError", "save_program"]


def saved_site(site: Site) -> proto.SavedSite:
    value = jnp.asarray(site["value"])
    saved = proto.SavedSite(
        name=site["name"].encode(),
        type=saved_type(value.shape, value.dtype),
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


def feasible_value(site: Site) -> object:
    if site["type"] == "param" and site["value"] is None:
        raise ModelError(
            f"NUTS would leave the param '{site['name']}' at its initial value; sample it from a "
            "prior, or fix it with numpyro.handlers.substitute"
        )
    return numpyro.infer.init_to_feasible(site)


def add_sites(model: Model, saved: proto.SavedModel) -> None:
    """Lists the latent and deterministic sites, without computing anything."""

    def coordinates() -> None:
        started = numpyro.handlers.substitute(
            numpyro.handlers.seed(model, 0), substitute_fn=feasible_value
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
        with KeepPriors(latents), scopes:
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
        if function is density:
            for latent, is_used in zip(latents, dce_jaxpr(jaxpr, wanted)[1], strict=True):
                if not is_used:
                    raise ModelError(f"'{latent}' has neither a prior nor a part in the density")
        dump.program(core.ClosedJaxpr(jaxpr, traced.consts), program, Context())
    return saved


def find_tool() -> str:
    """The `tracery` that was built or installed with this script, or else any."""
    folder = Path(__file__).resolve().parent
    places = [folder.parent, folder.parent.parent.parent / "bin", *os.get_exec_path()]
    if tool := shutil.which("tracery", path=os.pathsep.join(map(str, places))):
        return tool
    raise ModelError("the program `tracery`, which checks the import, is not on the PATH")


def check_loads(content: bytes, folder: Path) -> None:
    """Only Tracery's reader knows what it supports, so it is asked now, not when sampling."""
    with tempfile.TemporaryFile(dir=folder if os.access(folder, os.W_OK) else None) as file:
        file.write(content)
        file.seek(0)
        result = subprocess.run(
            [find_tool(), "inspect", "--gradient", "--program", "/dev/stdin"],
            stdin=file,
            capture_output=True,
            env=os.environ | {"TRACERY_MPI": "0"},
        )
    if result.returncode == 0:
        return
    cause = result.stderr.decode(errors="replace").strip().removeprefix("error: ")
    cause = cause.removeprefix("cannot load the program '/dev/stdin': ")
    if "is out of range" in cause:
        cause += '\nIf the index is meant to be clamped, say so: x.at[i].get(mode="clip")'
    raise ModelError(cause or f"tracery ended with status {result.returncode} on this program")


def replace_file(target: Path, content: bytes) -> None:
    """The new file has the permissions of the old one before it holds any data."""
    if target.exists() and not target.is_file():
        target.write_bytes(content)
        return
    pending = target.with_name(f".{target.name}.{os.getpid()}")
    try:
        with pending.open("wb") as file:
            if target.exists():
                shutil.copymode(target, pending)
            file.write(content)
        pending.replace(target)
    finally:
        pending.unlink(missing_ok=True)


def save_program(
    path: str | os.PathLike[str], model: Model, /, *args: object, **kwargs: object
) -> None:
    """Writes `model(*args, **kwargs)` to `path`, which is replaced only by a file that loads."""
    with jax.enable_x64(True), winding_angles():
        saved = saved_model(lambda: model(*args, **kwargs), getattr(model, "__name__", "model"))
    content = saved.SerializeToString()
    file = proto.ProgramFile(
        format=b"tracery program", version=1, crc32=zlib.crc32(content), model=content
    ).SerializeToString()
    target = Path(path).resolve()
    try:
        check_loads(file, target.parent)
        replace_file(target, file)
    except OSError as error:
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
    inputs = options.model.rpartition(":")[0], options.data
    if any(file and Path(file).resolve() == Path(options.output).resolve() for file in inputs):
        parser.error(f"--output would overwrite the input {options.output}")
    try:
        model = load_model(options.model)
        call = bind_data(model, load_data(options.data) if options.data else {})
        save_program(options.output, model, *call.args, **call.kwargs)
    except ModelError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
