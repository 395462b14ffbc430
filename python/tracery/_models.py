"""A model in any of its forms, with its data, as the library takes it."""

import ctypes
import os
from collections.abc import Callable, Collection, Mapping
from typing import TYPE_CHECKING, Any

from . import _library as c
from ._arrays import Field, Lent
from ._data import Data, FilePath, bind_data, categories_in, entries_of, read_json, recoded
from ._errors import ModelError

if TYPE_CHECKING:
    from ._importer.programs import BoundModel

Model = Callable[..., Any] | FilePath


class Loaded(c.Owned):
    def __init__(self) -> None:
        super().__init__("free_model")
        self.coords: dict[str, Any] = {}


def load_program(content: bytes) -> Loaded:
    model = Loaded()
    try:
        c.call("load_program", content, ctypes.c_size_t(len(content)), model.out)
    except ModelError as error:
        if "is out of range" not in str(error):
            raise
        advice = 'If the index is meant to be clamped, say so: x.at[i].get(mode="clip")'
        raise ModelError(f"{error}\n{advice}") from None
    return model


# It must outlive every model.
_print_line = c.Printer(
    lambda line, size, _: print(ctypes.string_at(line, size).decode(errors="replace"))
)


def _load_file(path: FilePath, data: Data, seed: int) -> Loaded:
    model = Loaded()
    if isinstance(data, str | os.PathLike):
        file, arrays = os.fsencode(os.path.abspath(data)), None
    else:
        file, arrays = None, Lent(Field(*entry) for entry in entries_of(data).items())
    stan = c.StanOptions(seed=seed, print=_print_line)
    c.call("load_with", os.fsencode(path), file, arrays, ctypes.byref(stan), model.out)
    return model


def _load(
    model: Model,
    data: Data,
    seed: int,
    content_of: Callable[["BoundModel"], bytes],
    prepared: Callable[[dict[str, Any]], dict[str, Any]] = dict,
) -> Loaded:
    """`content_of` makes a saved program of a function that is bound to its prepared data."""
    if isinstance(model, str | os.PathLike):
        return _load_file(model, data, seed)
    if not callable(model):
        raise TypeError(f"a model is a NumPyro function or a path, not {type(model).__name__}")
    from ._importer.programs import BoundModel

    entries = prepared(read_json(data) if isinstance(data, str | os.PathLike) else entries_of(data))
    call = bind_data(model, entries)
    loaded = load_program(content_of(BoundModel(model, call.args, call.kwargs)))
    loaded.coords = categories_in(entries)
    return loaded


def load(model: Model, data: Data, seed: int, parts: Collection[str]) -> Loaded:
    """Of a NumPyro function, only those parts of a saved program are traced that are named."""
    return _load(model, data, seed, lambda bound: bound.program(parts))


def load_to_predict(
    model: Model,
    data: Data,
    seed: int,
    shapes: Mapping[str, tuple[int, ...]] | None,
    categories: Mapping[str, list[str]],
    redraw: Collection[str],
    keep_observed: bool,
) -> Loaded:
    """With the shapes of a fit's draws and the categories of its data, or None for the prior."""
    return _load(
        model,
        data,
        seed,
        lambda bound: bound.predictor(shapes, redraw, keep_observed),
        lambda entries: recoded(entries, categories, may_add=bool(redraw)),
    )
