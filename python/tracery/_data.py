"""Data as users give them, as the arguments of a NumPyro function."""

import inspect
import json
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from ._arrays import plain_array
from ._errors import ModelError

if TYPE_CHECKING:
    from pandas import Categorical


class Table(Protocol):
    """Such as a dict, or a pandas DataFrame."""

    def items(self) -> Iterable[tuple[Any, Any]]:
        """Each name with its values."""


FilePath = str | os.PathLike[str]
Data = Table | FilePath | None


def entries_of(data: Table | None) -> dict[str, Any]:
    if data is None:
        return {}
    if not hasattr(data, "items") or getattr(data, "ndim", 2) != 2:
        raise TypeError(f"data must be a dict, a table or a path, not {type(data).__name__}")
    entries: dict[str, Any] = {}
    for name, values in data.items():
        if str(name) in entries:
            raise ModelError(f"the data have two columns named '{name}'")
        entries[str(name)] = values
    return entries


def read_json(path: FilePath) -> dict[str, Any]:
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


def _categorical(values: object) -> "Categorical | None":
    column: Any = getattr(values, "array", values)
    return column if hasattr(column, "categories") and hasattr(column, "codes") else None


def categories_in(entries: Mapping[str, Any]) -> dict[str, Any]:
    columns = {name: _categorical(values) for name, values in entries.items()}
    return {name: column.categories for name, column in columns.items() if column is not None}


def recoded(
    entries: Mapping[str, Any], fitted: Mapping[str, list[str]], may_add: bool
) -> dict[str, Any]:
    """With categorical columns in the fit's categories, so that codes keep their meaning."""
    entries = dict(entries)
    for name, labels in fitted.items():
        if (column := _categorical(entries.get(name))) is None:
            continue
        column = column.remove_unused_categories().rename_categories(str)
        known = set(labels)
        new = [label for label in column.categories if label not in known]
        if new and not may_add:
            raise ModelError(
                f"the column '{name}' has '{new[0]}', which the fit does not. To draw the latents "
                "of its groups from the model, name them in redraw"
            )
        entries[name] = column.set_categories([*labels, *new])
    return entries


class Arguments(dict[str, Any]):
    """A column that has no numbers is a fault only if the model asks for it."""

    def __init__(self, entries: Mapping[str, Any]) -> None:
        super().__init__()
        self.faults: dict[str, str] = {}
        for name, values in entries.items():
            try:
                self[name] = self._argument(values)
            except ModelError as fault:
                self.faults[name] = f"the column '{name}' {fault}"

    def __missing__(self, name: str) -> None:
        raise ModelError(self.faults.get(name, f"the data have no '{name}', but {list(self)}"))

    @staticmethod
    def _argument(values: object) -> object:
        if (column := _categorical(values)) is not None:
            if (column.codes < 0).any():
                raise ModelError("lacks a category in some rows")
            return np.asarray(column.codes, np.int64)
        is_column = hasattr(values, "to_numpy") and np.ndim(values) == 1
        if is_column or isinstance(values, np.ma.MaskedArray):
            array = plain_array(values)
            if array.dtype.kind not in "biuf":
                raise ModelError('is not numbers. For its codes, give it .astype("category")')
            return array
        if isinstance(values, list):
            try:
                array = plain_array(values)
            except ValueError:
                return values  # arrays of several lengths, which the model takes one by one
            return array if array.dtype.kind in "biuf" else values
        return values


def bind_data(model: Callable[..., Any], entries: Mapping[str, Any]) -> inspect.BoundArguments:
    """By name, except that a lone parameter which names no entry gets them all as a dict."""
    signature = inspect.signature(model)
    parameters = signature.parameters
    takes_any = any(each.kind == each.VAR_KEYWORD for each in parameters.values())
    names = [name for name in entries if takes_any or name in parameters]
    arguments = Arguments(entries)
    try:
        if entries and not names and len(parameters) == 1:
            return signature.bind(arguments)
        return signature.bind(**{name: arguments[name] for name in names})
    except TypeError as error:
        given = ", ".join(entries) or "nothing"
        raise ModelError(f"the model is {error}; the data has {given}") from error
