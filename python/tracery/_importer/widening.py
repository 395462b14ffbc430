"""A scan's carry must keep its type, which one that starts in 32 bits does not under 64."""

import copy
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import jax
import numpy as np
import numpyro

from .latents import Site
from .observations import is_scan


def wide(data: Any) -> Any:
    if isinstance(data, np.ndarray | jax.Array) and data.dtype in (np.float32, np.int32):
        return data.astype(float if data.dtype == np.float32 else int)
    if isinstance(data, dict):
        data = copy.copy(data)
        data.update({name: wide(entry) for name, entry in data.items()})
    return type(data)(map(wide, data)) if type(data) in (list, tuple) else data


class WideCarries(numpyro.primitives.Messenger):  # type: ignore[misc]
    def process_message(self, message: Site) -> None:
        if not is_scan(message):
            return
        step, start, *rest = message["args"]

        def wide_step(carry: Any, inputs: Any) -> Any:
            carry, outputs = step(carry, inputs)
            return jax.tree.map(wide, carry), outputs

        message["args"] = wide_step, jax.tree.map(wide, start), *rest


def widened(
    model: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]
) -> Callable[[], object]:
    args, kwargs = wide((args, kwargs))
    return lambda: WideCarries(model)(*args, **kwargs)
