"""Which site, and which line of the model, each equation belongs to."""

import re
import sys
import traceback

import jax
import numpyro
from jax.extend import core

from .latents import Site
from .origins import Origin, users_origin


class ScopedDistribution:
    """A distribution whose log density is traced in a named scope."""

    def __init__(self, distribution: object, scope: str) -> None:
        self.distribution = distribution
        self.log_prob = jax.named_scope(scope)(self.__getattr__("log_prob"))

    def __getattr__(self, name: str) -> object:
        return getattr(self.distribution, name)


class SiteScopes(numpyro.primitives.Messenger):  # type: ignore[misc]
    """Ties log densities to their sites, since NumPyro computes them after the model returns."""

    def __init__(self) -> None:
        super().__init__()
        self.origins: list[Origin] = []

    def postprocess_message(self, site: Site) -> None:
        if site["type"] == "sample":
            site["fn"] = ScopedDistribution(site["fn"], f"tracery_site_{len(self.origins)}")
            stack = traceback.walk_stack(sys._getframe(1))
            frames = ((frame.f_code.co_filename, line) for frame, line in stack)
            self.origins.append(users_origin(frames, Origin(site=site["name"])))

    def origin_of(self, equation: core.JaxprEqn, outer: Origin) -> Origin:
        source = equation.source_info
        scope = re.search(r"tracery_site_(\d+)", str(source.name_stack))
        frames = source.traceback.frames if source.traceback else []
        return users_origin(
            ((frame.file_name, frame.line_num) for frame in frames),
            self.origins[int(scope[1])] if scope else outer,
        )
