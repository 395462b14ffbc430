"""The log densities, data and draws of a model's observed sites."""

from collections.abc import Callable, Mapping
from typing import Any

import jax
import jax.numpy as jnp
import numpyro
import numpyro.distributions as dist
from numpyro import handlers

from .latents import Site
from .scopes import ScopedDistribution


def distribution_of(site: Site) -> dist.Distribution:
    found = site["fn"]
    return found.distribution if isinstance(found, ScopedDistribution) else found


def layers_of(site: Site) -> list[dist.Distribution]:
    """Its distribution, and those that masks and plates have wrapped."""
    layers = [distribution_of(site)]
    while isinstance(layers[-1], dist.MaskedDistribution | dist.ExpandedDistribution):
        layers.append(layers[-1].base_dist)
    return layers


def is_scan(message: Site) -> bool:
    return bool(message["type"] == "control_flow" and message["fn"].__name__ == "scan_wrapper")


def is_factor(site: Site) -> bool:
    return isinstance(layers_of(site)[-1], dist.Unit)


def is_incomparable(site: Site) -> bool:
    return "Censored" in type(layers_of(site)[-1]).__name__ or (
        site["scale"] is not None and jnp.size(site["scale"]) > 1
    )


def log_prob_of(site: Site) -> jax.Array:
    extra = [site["intermediates"]] if site["intermediates"] else []
    log_prob = jnp.asarray(site["fn"].log_prob(site["value"], *extra), float)
    return log_prob if site["scale"] is None else site["scale"] * log_prob


def whole_shape(site: Site) -> tuple[int, ...]:
    """An observation need not have the shape of its distribution."""
    return tuple(jnp.broadcast_shapes(jnp.shape(site["value"]), site["fn"].shape()))


def observed_value(site: Site) -> jax.Array:
    """NaN where it is masked."""
    value = jnp.broadcast_to(site["value"], whole_shape(site))
    for layer in layers_of(site):
        if isinstance(layer, dist.MaskedDistribution):
            mask = jnp.reshape(layer._mask, jnp.shape(layer._mask) + (1,) * layer.event_dim)
            value = jnp.where(mask, value, jnp.nan)
    return value


def with_values(model: Callable[[], object], values: Mapping[str, Any]) -> Callable[[], object]:
    """Unlike `substitute` with a dict, this leaves deterministic sites to be computed."""
    return handlers.substitute(  # type: ignore[no-any-return]
        model,
        substitute_fn=lambda site: values.get(site["name"]) if site["type"] == "sample" else None,
    )


class AsSeries(numpyro.primitives.Messenger):  # type: ignore[misc]
    """Gives sites in a scan their values among its inputs.

    NumPyro would index them with a counter, which hides that a step sees only its own.
    """

    def __init__(self, series: Mapping[str, jax.Array]) -> None:
        super().__init__()
        self.series = series

    def process_message(self, message: Site) -> None:
        if not self.series or not is_scan(message):
            return
        step, start, inputs, length, reverse = message["args"]
        count = len(jax.tree.leaves(inputs)[0]) if length is None else length
        own = {name: values for name, values in self.series.items() if len(values) == count}

        def given_step(carry: object, both: tuple[object, dict[str, jax.Array]]) -> object:
            return with_values(lambda: step(carry, both[0]), both[1])()

        message["args"] = given_step, start, (inputs, own), count, reverse


def draw_afresh(site: Site) -> jax.Array | None:
    """For `substitute`, which alone among the handlers reaches into a scan or a cond."""
    if site["type"] != "sample" or not site["is_observed"] or is_factor(site):
        return None
    batch = whole_shape(site)[: len(whole_shape(site)) - site["fn"].event_dim]
    if site["kwargs"]["sample_shape"] or batch != site["fn"].batch_shape:
        site["kwargs"]["sample_shape"] = ()
        site["fn"] = site["fn"].expand(batch)
    draw = site["fn"].sample(numpyro.prng_key())
    # A scan may carry it in the place of the data.
    return draw.astype(jnp.result_type(draw, site["value"]))


def drawn_value(site: Site) -> jax.Array:
    is_whole = site["type"] == "sample" and site["fn"].support.is_discrete
    return jnp.asarray(site["value"], int if is_whole else None)
