"""The package's functions. An option that is None has the default of the C++ library."""

from __future__ import annotations

import json
import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from . import _library as c
from ._arrays import Result
from ._data import Data, FilePath
from ._errors import FitWarning
from ._files import replace_file
from ._models import Model, load, load_program, load_to_predict
from ._running import call_apart, run
from ._trees import Coords, Dims, draw_shapes, lend_fit, tree_of

if TYPE_CHECKING:
    from xarray import DataTree

_SCORES = "log_likelihood", "observed_data"
# The arguments that the library does not take as options.
_OWN = "model", "data", "fit", "path", "method", "group", "coords", "dims", "progress"


def _options(arguments: Mapping[str, Any]) -> bytes:
    options = {name: value for name, value in arguments.items() if name not in _OWN}
    return json.dumps(options, default=lambda x: np.asarray(x).tolist(), allow_nan=False).encode()


def _warn(text: str) -> None:
    warnings.warn(text, FitWarning, stacklevel=4)


def _fit(method: str, arguments: Mapping[str, Any], with_jacobians: bool = True) -> DataTree:
    import xarray  # noqa: F401  (if it is missing, that must not come to light after the run)

    parts = {
        *(_SCORES if arguments["log_likelihood"] else ()),
        *((*_SCORES, "predictive") if arguments.get("posterior_predictive") else ()),
        *(["coordinates"] if arguments["init_values"] else ()),
        *(() if with_jacobians else ["density_without_jacobians"]),
    }
    model = load(arguments["model"], arguments["data"], arguments["seed"], parts)
    result = run(model, method, _options(arguments), arguments["progress"])
    try:
        fit = tree_of(result, model.coords | (arguments["coords"] or {}), arguments["dims"] or {})
    except ValueError as error:
        _warn(f"The fit has neither coords nor dims, since they do not suit it: {error}")
        fit = tree_of(result, {}, {})

    if model.coords:
        categories = {name: list(map(str, labels)) for name, labels in model.coords.items()}
        fit.attrs["categories"] = json.dumps(categories)
    draws = fit["posterior"].sizes["draw"] if "posterior" in fit.children else 0
    if fit.attrs["stop_reason"] == "interrupted":
        if draws == 0:
            raise KeyboardInterrupt
        _warn(f"Stopped by Ctrl-C, with {fit['posterior'].sizes['chain']} chains of {draws} draws.")
    elif draws == 0:
        _warn("Stopped at the deadline, before the first draw.")
    for text in fit.attrs.get("warnings", "").split("\n\n"):
        if text:
            _warn(text)
    for group in "log_likelihood", "posterior_predictive":
        # Many a model has only factors, or sums its likelihood out. That is no surprise.
        cause = fit.attrs.get(f"why_no_{group}", "")
        if cause and (group != "log_likelihood" or "max_pointwise_gb" in cause):
            _warn(f"The fit has no {group}: {cause}")
    return fit


def sample(
    model: Model,
    data: Data = None,
    *,
    seed: int = 0,
    chains: int = 4,
    warmup: int = 1000,
    draws: int = 1000,
    thin: int = 1,
    target_accept: float | None = None,
    max_tree_depth: int | None = None,
    adapt: Literal["auto", "diag", "low-rank", "stan"] | None = None,
    kernel: Literal["nuts", "hmc", "random-walk"] | None = None,
    auto_geometry: bool = True,
    init_values: Mapping[str, Any] | None = None,
    init_strategy: Literal["uniform", "prior", "pathfinder"] | None = None,
    target_ess: float | None = None,
    deadline_seconds: float | None = None,
    discrete: Literal["draw", "most-probable"] | None = None,
    sites: Sequence[str] | None = None,
    log_likelihood: bool = True,
    posterior_predictive: bool = False,
    max_pointwise_gb: float | None = None,
    coords: Coords | None = None,
    dims: Dims | None = None,
    threads: int = 0,
    progress: bool | None = None,
) -> DataTree:
    """Samples the posterior with NUTS.

    `model` is a NumPyro function, or the path of a Stan program, a saved program or a C++ model's
    shared object. `data` is a dict, a pandas table or the path of a file. Ctrl-C returns the draws
    so far.
    """
    return _fit("nuts", locals())


def svi(
    model: Model,
    data: Data = None,
    *,
    seed: int = 0,
    guide: Literal["delta", "mean-field", "low-rank", "full-rank"] = "mean-field",
    rank: int | None = None,
    steps: int | None = None,
    particles: int | None = None,
    learning_rate: float | None = None,
    final_learning_rate: float | None = None,
    schedule: Literal["plateau", "constant", "exponential", "cosine"] | None = None,
    clip_norm: float | None = None,
    draws: int = 1000,
    auto_geometry: bool = True,
    init_values: Mapping[str, Any] | None = None,
    sites: Sequence[str] | None = None,
    log_likelihood: bool = False,
    coords: Coords | None = None,
    dims: Dims | None = None,
    threads: int = 0,
    progress: bool | None = None,
) -> DataTree:
    """Fits a guide by variational inference, and draws from it."""
    return _fit("svi", locals(), with_jacobians=guide != "delta")


def optimize(
    model: Model,
    data: Data = None,
    *,
    method: Literal["map", "laplace", "pathfinder"] = "map",
    seed: int = 0,
    iterations: int | None = None,
    jacobian: bool = False,
    draws: int = 1000,
    paths: int | None = None,
    auto_geometry: bool = True,
    init_values: Mapping[str, Any] | None = None,
    sites: Sequence[str] | None = None,
    log_likelihood: bool = False,
    coords: Coords | None = None,
    dims: Dims | None = None,
    threads: int = 0,
    progress: bool | None = None,
) -> DataTree:
    """Finds the mode, as one draw, or draws from a normal approximation."""
    if method not in ("map", "laplace", "pathfinder"):
        raise ValueError(f"method must be map, laplace or pathfinder, not {method!r}")
    return _fit(method, locals(), with_jacobians=jacobian or method != "map")


def read_fit(path: FilePath) -> DataTree:
    """The draws and the sampler's records, from a netCDF file or from Stan CSV files."""
    result = Result()
    c.call("read_fit", os.fsencode(path), result.out)
    return tree_of(result, {}, {})


def _as_tree(fit: DataTree | FilePath) -> DataTree:
    if isinstance(fit, str | os.PathLike):
        return read_fit(fit)
    if "posterior" not in getattr(fit, "children", ()):
        raise TypeError("fit must be a path, or a DataTree with the group 'posterior'")
    return fit


def predict(
    model: Model,
    fit: DataTree | FilePath | None,
    data: Data = None,
    *,
    seed: int = 0,
    sites: Sequence[str] | None = None,
    redraw: Sequence[str] = (),
    keep_observed: bool = False,
    draws: int | None = None,
    group: str | None = None,
    coords: Coords | None = None,
    dims: Dims | None = None,
    threads: int = 0,
) -> DataTree:
    """Draws the observed sites for `data`, once for each draw of the fit.

    The result has the fit's groups and a new one, by default `posterior_predictive`. With None for
    the fit, it has so many `draws` from the prior, as `prior_predictive`.
    """
    options = {"seed": seed, "sites": sites, "threads": threads}
    redraw = [redraw] if isinstance(redraw, str) else redraw
    tree = None if fit is None else _as_tree(fit)
    if tree is not None and draws is not None:
        raise ValueError("draws is for the prior; a fit gives one prediction for each of its own")
    if tree is None:
        options["draws"] = draws
    elif not callable(model):
        options |= {"redraw": redraw, "keep_observed": keep_observed}
    shapes = None if tree is None else draw_shapes(tree)
    categories = {} if tree is None else json.loads(tree.attrs.get("categories", "{}"))
    loaded = load_to_predict(model, data, seed, shapes, categories, redraw, keep_observed)

    result = Result()
    lent = None if tree is None else lend_fit(tree)
    call_apart("predict", loaded, lent, _options(options), result.out)
    found = tree_of(result, loaded.coords | dict(coords or {}), dims or {})
    (predictions,) = (child.to_dataset() for child in found.children.values())
    if tree is None:
        whole = type(found)()
    else:
        whole = tree.copy()
        predictions = predictions.assign_coords(
            {dim: tree["posterior"][dim].values for dim in ("chain", "draw")}
        )
    whole[group or ("prior_predictive" if tree is None else "posterior_predictive")] = predictions
    return whole


def report(
    fit: DataTree | FilePath,
    path: FilePath,
    model: Model | None = None,
    data: Data = None,
    *,
    title: str | None = None,
    notes: Sequence[str] | None = None,
    sites: Sequence[str] | None = None,
    seed: int = 0,
) -> None:
    """Writes one HTML page. With the model and its data, it has a predictive check and LOO."""
    options = _options(locals())
    tree = _as_tree(fit)
    inputs = [file for file in (fit, model, data) if isinstance(file, str | os.PathLike)]
    if os.path.exists(path) and any(os.path.samefile(path, file) for file in inputs):
        raise ValueError(f"the report would overwrite the input {path}")
    loaded = None if model is None else load(model, data, seed, [*_SCORES, "predictive"])
    call_apart("report", loaded, lend_fit(tree), os.fsencode(path), options)


def save_program(
    path: FilePath, model: Callable[..., Any], /, *args: object, **kwargs: object
) -> None:
    """Writes `model(*args, **kwargs)` to `path`, which is replaced only by a file that loads."""
    from ._importer.programs import PARTS, BoundModel

    content = BoundModel(model, args, kwargs).program(PARTS)
    loaded = load_program(content)
    c.call("compile", loaded)
    replace_file(path, content)
