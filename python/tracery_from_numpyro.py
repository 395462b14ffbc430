#!/usr/bin/env python3
"""Writes a NumPyro model, with its data, as a file for `tracery sample`."""

import argparse
import importlib.util
import inspect
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

try:
    import numpyro
    from tracery import ModelError, save_program
    from tracery._data import bind_data, read_json
    from tracery._importer import programs  # noqa: F401  (it needs protobuf)
except ModuleNotFoundError as missing:
    if __name__ != "__main__":
        raise
    sys.exit(f"error: {missing}. {sys.executable} needs the packages numpyro, jax and protobuf")

__all__ = ["ModelError", "save_program"]


def load_model(reference: str) -> Callable[..., Any]:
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
    model: Callable[..., Any] | None = getattr(module, function, None)
    if not callable(model):
        own = inspect.getmembers(module, inspect.isfunction)
        names = ", ".join(name for name, value in own if value.__module__ == spec.name)
        raise ModelError(f"{file} has no function '{function}'. It has: {names or 'none'}")
    return model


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
        call = bind_data(model, read_json(options.data) if options.data else {})
        save_program(options.output, model, *call.args, **call.kwargs)
    except ModelError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
