"""Which indices must be in range.

JAX never fails on an index: it clamps it, drops the update or fills in NaN. A model that names a
`mode` has asked for that, and JAX's own functions rely on it. An equation does not say whether its
mode is the default, so the calls that led to it must tell.
"""

import dis
import math
import re
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType

from jax.extend import core
from jax.lax import GatherScatterMode

from .origins import LIBRARIES

# Of the libraries' files, those that compute indices, and do not merely pass on the model's.
OWN_INDICES = re.compile(
    rf"{re.escape(LIBRARIES['numpyro'])}(?!ops.indexing)"
    rf"|{re.escape(LIBRARIES['jax'])}_src.(scipy|nn|third_party|lax.linalg"
    r"|numpy.(?!indexing|array_methods|vectorize))"
)


def is_indexing(equation: core.JaxprEqn) -> bool:
    return bool(equation.primitive.name.startswith(("gather", "scatter", "dynamic_")))


def calls_before(equation: core.JaxprEqn) -> Iterator[tuple[CodeType, int]]:
    """Each with the offset of its instruction, from the innermost outwards."""
    if traceback := equation.source_info.traceback:
        yield from zip(*traceback.raw_frames(), strict=True)


@lru_cache
def names_a_mode(code: CodeType, offset: int) -> bool:
    """Reads the call's keywords from the bytecode, since a model need not have a source file."""
    steps = [s for s in dis.get_instructions(code) if s.offset <= offset and s.opname != "PRECALL"]
    before, call = steps[-2:]
    if call.opname == "CALL_FUNCTION_EX":
        return True  # its keywords are not known
    if not call.opname.startswith("CALL") or before.opcode not in dis.hasconst:
        return False
    last = code.co_consts[before.arg or 0]
    words = last if isinstance(last, tuple) else (last,)
    return any(word in ("mode", "fill_value", "clip", "fill", "drop") for word in words)


def is_plain_indexing(equation: core.JaxprEqn) -> bool:
    """Whether the model itself has indexed, and without a mode."""
    for code, offset in calls_before(equation):
        if not code.co_filename.startswith(tuple(LIBRARIES.values())):
            return not names_a_mode(code, offset)
        if OWN_INDICES.match(code.co_filename):
            break
    return False


def results_in_branches(jaxpr: core.Jaxpr) -> set[core.Var]:
    """Those of the branches that vmap has left of a cond, which run even where they are not taken.

    Such a cond selects each operand by a flag, and then each result by the number of the branch.
    """
    depths: dict[core.Var, int] = {}
    for equation in reversed(jaxpr.eqns):
        depth = max((depths.get(result, 0) for result in equation.outvars), default=0)
        operands = equation.invars
        if equation.primitive.name == "select_n" and any(
            code.co_filename.endswith("conditionals.py") for code, _ in calls_before(equation)
        ):
            depth += -1 if operands[0].aval.dtype == bool else 1
            operands = operands[1:]
        for operand in operands:
            if depth > 0 and isinstance(operand, core.Var):
                depths[operand] = max(depth, depths.get(operand, 0))
    return set(depths)


def may_be_default(equation: core.JaxprEqn) -> bool:
    """Whether its mode is one that a call without a mode gives."""
    if equation.params.get("mode") == GatherScatterMode.CLIP:
        # This is what vmap makes of x[i].
        return any(code.co_name.startswith("dynamic_") for code, _ in calls_before(equation))
    fill = equation.params.get("fill_value")
    return not isinstance(fill, float) or math.isnan(fill)
