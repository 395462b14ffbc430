"""A model's sites, found without computing anything."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
from jax.typing import ArrayLike
from numpyro.distributions import constraints
from numpyro.distributions.transforms import biject_to

from .._errors import ModelError
from .dump import saved_type
from .latents import Site
from .messages import Message, new_message
from .observations import is_scan


def saved_site(site: Site, value: ArrayLike, event_rank: int | None = None) -> Message:
    """With the type of `value`, whose axes take the names of the site's plates."""
    value = jnp.asarray(value)
    is_sample = site["type"] == "sample"
    saved = new_message(
        "SavedSite",
        name=site["name"].encode(),
        type=saved_type(value.shape, value.dtype),
        deterministic=not is_sample,
    )
    if event_rank is None:
        event_rank = site["fn"].event_dim if is_sample else 0
    batch_rank = value.ndim - event_rank
    # A deterministic value need not have its plates' axes, so a name needs the size to agree.
    names = {
        batch_rank + plate.dim: plate.name
        for plate in site["cond_indep_stack"]
        if plate.dim is not None
        and batch_rank + plate.dim >= 0
        and value.shape[batch_rank + plate.dim] == plate.size
    }
    for axis in range(value.ndim if names else 0):
        saved.dims.add(name=names.get(axis, "").encode())
    return saved


class Unobserved(NamedTuple):
    """A latent or deterministic site."""

    saved: Message
    in_scan: bool
    coordinates: tuple[int, ...] | None = None  # their shape, for a continuous latent
    states: range | str = ""  # of a discrete one, or why it cannot be enumerated

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.saved.type.shape)


def states_of(site: Site) -> range | str:
    support = site["fn"].support
    if site["fn"].event_dim > 0 or not site["fn"].has_enumerate_support:
        return "only single numbers with finitely many values can be summed out"
    if site["scale"] is not None:
        return "one that is scaled cannot be summed out"
    if isinstance(support, type(constraints.boolean)):
        return range(2)
    try:
        return range(int(np.min(support.lower_bound)), int(np.max(support.upper_bound)) + 1)
    except (AttributeError, TypeError):
        return "to be summed out, its bounds must be plain numbers or NumPy arrays"


def feasible_value(site: Site) -> object:
    # That of LocScaleReparam only chooses coordinates, so any value gives the same posterior.
    is_centring = (
        site["type"] == "param"
        and site["name"].endswith("_centered")
        and (site["kwargs"].get("constraint") is constraints.unit_interval)
    )
    if site["type"] == "param" and site["value"] is None and not is_centring:
        raise ModelError(
            f"Tracery would leave the param '{site['name']}' at its initial value; sample it from "
            "a prior, or fix it with numpyro.handlers.substitute"
        )
    return numpyro.infer.init_to_feasible(site)


class Survey(numpyro.primitives.Messenger):  # type: ignore[misc]
    def __init__(self, model: Callable[[], object]) -> None:
        super().__init__()
        self.sites: dict[str, Unobserved] = {}
        self.reversed: set[str] = set()  # NumPyro gives these sites their steps in the other order
        jax.eval_shape(lambda: self._run(model))

    def postprocess_message(self, message: Site) -> None:
        if is_scan(message):
            self.reversed.update(message["value"][1][0].trace if message["args"][4] else ())

    def _run(self, model: Callable[[], object]) -> None:
        seeded = numpyro.handlers.seed(model, 0)
        started = numpyro.handlers.substitute(seeded, substitute_fn=feasible_value)
        with self:
            sites = numpyro.handlers.trace(started).get_trace()
        for name, site in sites.items():
            if site["type"] == "plate" and site["args"][1] not in (None, site["args"][0]):
                raise ModelError(f"the plate '{name}' subsamples, but Tracery needs all the data")
            is_latent = site["type"] == "sample" and not site["is_observed"]
            if not is_latent and site["type"] != "deterministic":
                continue
            found = Unobserved(saved_site(site, site["value"]), "_control_flow_done" in site)
            if is_latent and site["fn"].support.is_discrete:
                found = found._replace(states=states_of(site))
            elif is_latent:
                free = biject_to(site["fn"].support).inv(site["value"])
                found = found._replace(coordinates=jnp.shape(free))
            self.sites[name] = found

    def continuous(self) -> dict[str, Unobserved]:
        return {name: site for name, site in self.sites.items() if site.coordinates is not None}

    def discrete(self) -> dict[str, Unobserved]:
        return {name: site for name, site in self.sites.items() if site.states}

    def in_step_order(self, values: dict[str, Any]) -> dict[str, Any]:
        return {name: x[::-1] if name in self.reversed else x for name, x in values.items()}
