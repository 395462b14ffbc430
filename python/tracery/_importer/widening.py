"""A scan's carry must keep its type, which one that starts in 32 bits does not under 64."""

import copy
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import jax
import numpy as np
import numpyro

from .latents import Site
from .observations import is_scan


def wide(data: object) -> object:
    if isinstance(data, np.ndarray | jax.Array) and data.dtype in (np.float32, np.int32):
        return data.astype(float if data.dtype == np.float32 else int)
    if isinstance(data, dict):
        data = copy.copy(data)
        data.update({name: wide(entry) for name, entry in data.items()})
    is_plain = type(data) in (list, tuple)
    return type(data)(map(wide, data)) if is_plain and isinstance(data, list | tuple) else data


class WideCarries(numpyro.primitives.Messenger):  # type: ignore[misc]
    def process_message(self, message: Site) -> None:
        if not is_scan(message):
            return
        step, start, *rest = message["args"]

        def wide_step(carry: object, inputs: object) -> object:
            carry, outputs = step(carry, inputs)
            return jax.tree.map(wide, carry), outputs

        message["args"] = wide_step, jax.tree.map(wide, start), *rest


def widened(
    model: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]
) -> Callable[[], object]:
    args, kwargs = list(map(wide, args)), {name: wide(x) for name, x in kwargs.items()}
    return lambda: WideCarries(model)(*args, **kwargs)
