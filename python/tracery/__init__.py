"""Fits NumPyro, Stan and C++ models, and saved programs. Results are ArviZ's trees."""

from ._errors import FitWarning, ModelError
from ._library import version as _version
from ._methods import optimize, predict, read_fit, report, sample, save_program, svi

__version__ = _version()
__all__ = [
    "FitWarning",
    "ModelError",
    "optimize",
    "predict",
    "read_fit",
    "report",
    "sample",
    "save_program",
    "svi",
]
