"""NumPy's arrays on their way to and from the C interface."""

import ctypes
import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from ctypes import c_char_p, c_int64
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _library as c
from ._errors import ModelError


class Field(NamedTuple):
    name: str
    values: Any
    group: str = ""
    dims: Sequence[str] = ()
    attributes: Mapping[str, object] = {}


def _is_missing(cell: object) -> bool:
    # pandas' NA is neither equal nor unequal to itself.
    return cell is None or type(cell).__name__ == "NAType" or bool(cell != cell)


def plain_array(values: ArrayLike) -> NDArray[Any]:
    """As numbers, with NaN for what is missing, or else as objects, with None for that."""
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        values = np.where(values.mask, None, values.data)
    array = np.asarray(values)
    if array.dtype.kind == "M":
        array = np.where(np.isnat(array), None, np.datetime_as_string(array, unit="auto"))
    if array.dtype.kind != "O":
        return array
    cells = [None if _is_missing(cell) else cell for cell in array.flat]
    if any(isinstance(cell, str | bytes) for cell in cells):
        return np.array(cells, object).reshape(array.shape)
    try:
        kind = float if None in cells else None
        return np.array(cells, kind).reshape(array.shape)
    except TypeError:
        return np.array(cells, object).reshape(array.shape)


class Lent:
    """Arrays for a call. It keeps alive all that the C structures point to."""

    def __init__(self, fields: Iterable[Field], attributes: Mapping[str, object] = {}) -> None:
        self._kept: list[object] = []
        views = [self._view(field) for field in fields]
        arrays = c.Arrays(len(views), (c.Array * len(views))(*views), self._pairs(attributes))
        self._as_parameter_ = ctypes.byref(arrays)

    def _texts(self, texts: Sequence[str | None]) -> ctypes.Array[c_char_p]:
        words = [None if text is None else c.encoded(text) for text in texts]
        listed = (c_char_p * (len(words) + 1))(*words)
        self._kept.append(listed)
        return listed

    def _pairs(self, attributes: Mapping[str, object]) -> ctypes.Array[c_char_p]:
        pairs = [(name, value) for name, value in attributes.items() if isinstance(value, str)]
        return self._texts(list(itertools.chain(*pairs)))

    def _view(self, field: Field) -> c.Array:
        try:
            array = plain_array(field.values)
        except ValueError as error:
            raise ModelError(f"'{field.name}' is not an array: {error}") from None
        if array.dtype.kind in "OUS" and array.ndim <= 1:
            array = np.atleast_1d(array)
            cells = [
                c.decoded(cell) if isinstance(cell, bytes) else cell for cell in array.tolist()
            ]
            texts = self._texts([None if cell is None else str(cell) for cell in cells])
            kind, address = c.TEXT, ctypes.addressof(texts)
        elif array.dtype.kind in "biuf":
            fits = array.dtype.kind != "f" and int(array.max(initial=0)) < 2**63
            kind = c.FLAG if array.dtype.kind == "b" else c.INTEGER if fits else c.REAL
            array = np.asarray(array, np.float64 if kind == c.REAL else np.int64, order="C")
            address = array.ctypes.data
        else:
            raise ModelError(
                f"'{field.name}' must be real numbers or a column of text, but is {array.dtype} "
                f"of shape {array.shape}"
            )
        shape = (c_int64 * array.ndim)(*array.shape)
        self._kept += array, shape
        return c.Array(
            *(c.encoded(field.name), kind, array.ndim, shape, address, c.encoded(field.group)),
            *(self._texts(field.dims), self._pairs(field.attributes)),
        )


def _attributes_in(pairs: Iterable[bytes]) -> dict[str, str]:
    words = list(map(c.decoded, itertools.takewhile(lambda word: word is not None, pairs)))
    return dict(zip(words[::2], words[1::2], strict=True))


class Result(c.Owned):
    """It lives for as long as any array that views its memory."""

    def __init__(self) -> None:
        super().__init__("free_arrays")

    def _contents(self) -> c.Arrays:
        return c.Arrays.from_address(self._as_parameter_.value or 0)

    def attributes(self) -> dict[str, str]:
        return _attributes_in(self._contents().attributes)

    def fields(self) -> Iterator[Field]:
        contents = self._contents()
        for array in contents.arrays[: contents.count]:
            dims = [c.decoded(array.dims[axis]) for axis in range(array.rank)]
            yield Field(
                *(c.decoded(array.name), self._values(array), c.decoded(array.group), dims),
                _attributes_in(array.attributes),
            )

    def _values(self, array: c.Array) -> NDArray[Any]:
        shape = array.shape[: array.rank]
        size = math.prod(shape)
        dtype = {c.REAL: np.float64, c.TEXT: str}.get(array.type, np.int64)
        if size == 0:
            return np.empty(shape, dtype)
        if array.type == c.TEXT:
            return np.array(list(map(c.decoded, (c_char_p * size).from_address(array.values))))
        memory: Any = (c_int64 * size).from_address(array.values)
        memory.owner = self
        values = np.frombuffer(memory, dtype).reshape(shape)
        return values != 0 if array.type == c.FLAG else values
