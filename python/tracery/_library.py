"""The C interface, as tracery/c_api.h declares it. ctypes releases the GIL during each call."""

import ctypes
import os
from ctypes import POINTER, c_bool, c_char_p, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path

# It loads this Python's own C++ runtime. The system's may be too old for packages that come later.
import numpy  # noqa: F401

from ._errors import ModelError

REAL, INTEGER, FLAG, TEXT = range(4)
_EXCEPTIONS: dict[int, type[Exception]] = {-2: ValueError, -3: MemoryError}


class Array(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("type", c_int),
        ("rank", c_int),
        ("shape", POINTER(c_int64)),
        ("values", c_void_p),
        ("group", c_char_p),
        ("dims", POINTER(c_char_p)),
        ("attributes", POINTER(c_char_p)),
    )


class Arrays(ctypes.Structure):
    _fields_ = (("count", c_size_t), ("arrays", POINTER(Array)), ("attributes", POINTER(c_char_p)))


class Progress(ctypes.Structure):
    _fields_ = (
        ("done", c_int64),
        ("total", c_int64),
        ("divergences", c_int64),
        ("warming_up", c_bool),
    )


Callback = ctypes.CFUNCTYPE(c_bool, POINTER(Progress), c_int, c_void_p)
Printer = ctypes.CFUNCTYPE(None, c_void_p, c_size_t, c_void_p)


class StanOptions(ctypes.Structure):
    _fields_ = (
        ("seed", ctypes.c_uint64),
        ("include_paths", POINTER(c_char_p)),
        ("print", Printer),
        ("user_data", c_void_p),
    )


# A link that the build makes. The library finds its own dependencies from its real place.
library = ctypes.CDLL(os.fspath(Path(__file__).with_name("libtracery.so").resolve()))
library.tracery_version.restype = c_char_p


def version() -> str:
    return str(library.tracery_version().decode())


def encoded(text: str) -> bytes:
    if "\0" in text:
        raise ValueError(f"{text!r} has a null character")
    return text.encode(errors="surrogateescape")


def decoded(text: bytes) -> str:
    return text.decode(errors="surrogateescape")


def call(function: str, *arguments: object) -> None:
    """Calls one that can fail. The arguments must be ctypes' objects, bytes or None."""
    message = c_char_p()
    code = getattr(library, f"tracery_{function}")(*arguments, ctypes.byref(message))
    if code != 0:
        text = (message.value or b"out of memory").decode(errors="replace")
        library.tracery_free_error_msg(message)
        raise _EXCEPTIONS.get(code, ModelError)(text)


class Owned:
    """A pointer that the library fills in, and that is freed with its last reference."""

    def __init__(self, free: str) -> None:
        self._as_parameter_ = c_void_p()
        self._free = getattr(library, f"tracery_{free}")
        self.out = ctypes.byref(self._as_parameter_)

    def __del__(self) -> None:
        self._free(self._as_parameter_)
