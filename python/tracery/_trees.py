"""Results as xarray's trees, which is what ArviZ works with, and back."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ._arrays import Field, Lent, Result

if TYPE_CHECKING:
    from xarray import DataTree

Coords = Mapping[str, Any]
Dims = Mapping[str, Sequence[str]]

_GROUPS_OF_A_FIT = "posterior", "sample_stats", "sampler"
_RECORDS = "sample_stats", "sampler"


def site_name(stored: object, attributes: Mapping[Any, Any]) -> str:
    """A name that xarray could not take is kept in an attribute."""
    return str(attributes.get("original_name", stored))


def _with_dims(fields: list[Field], dims: Dims) -> list[Field]:
    """Renames the first axes, past chain and draw, of the sites that `dims` has."""
    coordinates = {field.name: field for field in fields if list(field.dims) == [field.name]}
    sites = [field for field in fields if field.name not in coordinates]
    used: dict[str, Field] = {}
    for place, site in enumerate(sites):
        own = [dim for dim in site.dims if dim not in ("chain", "draw")]
        renamed = dict(zip(own, dims.get(site_name(site.name, site.attributes), ()), strict=False))
        sites[place] = site._replace(dims=[renamed.get(dim, dim) for dim in site.dims])
        for old, new in zip(site.dims, sites[place].dims, strict=True):
            if old in coordinates:
                attributes = coordinates[old].attributes if old == new else {}
                used.setdefault(new, Field(new, coordinates[old].values, "", [new], attributes))
    return [*sites, *used.values()]


def _labelled(field: Field, coords: Coords, is_whole: bool) -> Field:
    """An axis of observations has the positions of those that are not masked."""
    if field.name not in coords or list(field.dims) != [field.name]:
        return field
    labels = np.asarray(coords[field.name])
    has_positions = field.values.dtype.kind == "i"
    needed = field.values.max(initial=-1) + 1 if has_positions else len(field.values)
    if labels.ndim != 1 or len(labels) < needed or (is_whole and len(labels) != needed):
        raise ValueError(f"coords has {labels.size} labels for '{field.name}', which has {needed}")
    return field._replace(values=labels[field.values if has_positions else slice(needed)])


def tree_of(result: Result, coords: Coords, dims: Dims) -> "DataTree":
    """The draws are not copied."""
    import xarray as xr

    groups: dict[str, list[Field]] = {}
    for field in result.fields():
        groups.setdefault(field.group, []).append(field)
    datasets = {"/": xr.Dataset(attrs=result.attributes())}
    for name, fields in groups.items():
        if not name.endswith(_RECORDS):
            is_whole = name.endswith("posterior")
            fields = [_labelled(field, coords, is_whole) for field in _with_dims(fields, dims)]
        others = [str(field.attributes.get("coordinates", "")).split() for field in fields]
        variables = {
            field.name: (
                *(field.dims, field.values),
                {key: value for key, value in field.attributes.items() if key != "coordinates"},
            )
            for field in fields
        }
        datasets[name] = xr.Dataset(variables).set_coords(set().union(*others))
    return xr.DataTree.from_dict(datasets)


def lend_fit(fit: "DataTree") -> Lent:
    fields = [
        Field(str(name), variable.values, group, list(map(str, variable.dims)), variable.attrs)
        for group in _GROUPS_OF_A_FIT
        if group in fit.children
        for name, variable in fit[group].variables.items()
        if variable.dtype.kind in "biuf" or variable.ndim == 1
    ]
    return Lent(fields, fit.attrs)


def draw_shapes(fit: "DataTree") -> dict[str, tuple[int, ...]]:
    """Of one draw of each site."""
    return {
        site_name(name, site.attrs): site.transpose("chain", "draw", ...).shape[2:]
        for name, site in fit["posterior"].data_vars.items()
        if {"chain", "draw"} <= set(site.dims)
    }
