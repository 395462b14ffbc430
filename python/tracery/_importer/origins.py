"""Where in the user's model an equation comes from."""

import os
import sysconfig
from collections.abc import Iterable
from typing import NamedTuple

import jax
import numpyro

LIBRARIES = {package.__name__: package.__path__[0] + os.sep for package in (jax, numpyro)}
NOT_THE_USERS = (*LIBRARIES.values(), sysconfig.get_path("stdlib") + os.sep)
PACKAGE = os.path.dirname(__file__) + os.sep


class Origin(NamedTuple):
    file: str = ""
    line: int = 0
    site: str = ""

    def __str__(self) -> str:
        return f" ({self.file}:{self.line})" if self.file else ""


def users_origin(frames: Iterable[tuple[str, int | None]], otherwise: Origin) -> Origin:
    """The first frame of the model's own code. They go from the innermost outwards."""
    for file, line in frames:
        if file == PACKAGE + "programs.py":
            break
        if not file.startswith((*NOT_THE_USERS, PACKAGE)):
            return Origin(file.removeprefix(os.getcwd() + os.sep), line or 0, otherwise.site)
    return otherwise
