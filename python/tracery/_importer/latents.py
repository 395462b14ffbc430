"""Latents for which NumPyro's own potential has no posterior, or one that NUTS cannot cross."""

import math
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

import jax
import jax.numpy as jnp
import numpyro
import numpyro.distributions as dist
from numpyro.distributions import constraints
from numpyro.distributions.transforms import ParameterFreeTransform, biject_to

Site = dict[str, Any]


def unmasked(distribution: dist.Distribution) -> dist.Distribution:
    """Without its arrays of flags. `.mask(False)` stays, since it is how one asks for no prior."""
    if not isinstance(
        distribution, dist.MaskedDistribution | dist.ExpandedDistribution | dist.Independent
    ):
        return distribution
    base = unmasked(distribution.base_dist)
    if isinstance(distribution, dist.MaskedDistribution):
        return distribution if distribution._mask is False else base
    if base is distribution.base_dist:
        return distribution
    if isinstance(distribution, dist.Independent):
        return base.to_event(distribution.reinterpreted_batch_ndims)
    return base.expand(distribution.batch_shape)


class KeepPriors(numpyro.primitives.Messenger):  # type: ignore[misc]
    """Masked elements of a latent keep their prior, since a flat one has no finite integral."""

    def __init__(self, latents: Collection[str]) -> None:
        super().__init__()
        self.latents = latents
        # NumPyro adds each Jacobian as a factor, to whose name a scope may add a prefix.
        self.jacobians = tuple(f"_{name}_log_det" for name in latents)

    def postprocess_message(self, site: Site) -> None:
        if site["type"] != "sample":
            return
        if site["name"] in self.latents or site["name"].endswith(self.jacobians):
            site["fn"] = unmasked(site["fn"])


class Winding(ParameterFreeTransform):  # type: ignore[misc]
    """Winds the real line around the circle, so that a chain can pass from pi to -pi."""

    codomain = constraints.circular

    def __call__(self, x: jax.Array) -> jax.Array:
        return x - math.tau * jnp.round(x / math.tau)

    def _inverse(self, y: jax.Array) -> jax.Array:
        return y

    def log_abs_det_jacobian(
        self, x: jax.Array, y: jax.Array, intermediates: object = None
    ) -> jax.Array:
        """A weight that keeps x finite. Over the turns it sums to 1, within 1e-21, at any angle."""
        return jax.scipy.stats.norm.logpdf(x, scale=10) + math.log(math.tau)


@contextmanager
def winding_angles() -> Iterator[None]:
    """NumPyro maps onto the circle as onto an interval, whose ends a chain never passes."""
    interval = biject_to(constraints.circular)
    biject_to.register(constraints.circular, lambda _: Winding())
    try:
        yield
    finally:
        biject_to.register(constraints.circular, lambda _: interval)
