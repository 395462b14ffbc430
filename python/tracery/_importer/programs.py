"""Traces a NumPyro model into the programs of a saved one."""

import threading
import zlib
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax.extend import core
from numpyro import handlers
from numpyro.distributions.transforms import biject_to
from numpyro.infer.util import potential_energy

from .._errors import ModelError
from . import observations as observed
from .dump import Context, Dump
from .functions import pruned
from .latents import KeepPriors, Site, winding_angles
from .messages import Message, new_message
from .scopes import SiteScopes
from .survey import Survey, saved_site
from .widening import widened

PARTS = "density_without_jacobians", "coordinates", "log_likelihood", "observed_data", "predictive"

Shapes = Mapping[str, Sequence[int]]
Values = dict[str, Any]
# Arrays, each with the description that the file has of it.
Results = list[tuple[Message, Any]]

_lock = threading.RLock()  # NumPyro's handlers and bijections are global


@contextmanager
def _tracing(is_wide: bool) -> Iterator[None]:
    with _lock, jax.enable_x64(is_wide), winding_angles():
        yield


def _trace(function: Callable[..., Any], *inputs: tuple[Shapes, type]) -> core.ClosedJaxpr:
    """The function takes a dict for each of the inputs. The program keeps their order."""

    def on_lists(*lists: list[jax.Array]) -> object:
        named = zip(inputs, lists, strict=True)
        return function(*(dict(zip(own, arrays, strict=True)) for (own, _), arrays in named))

    types = [
        [jax.ShapeDtypeStruct(tuple(x), jnp.result_type(kind)) for x in own.values()]
        for own, kind in inputs
    ]
    return jax.make_jaxpr(on_lists)(*types)


def _samples(sites: Mapping[str, Site]) -> dict[str, Site]:
    return {name: site for name, site in sites.items() if site["type"] == "sample"}


class BoundModel:
    """A model with its arguments. It makes one saved program."""

    def __init__(
        self, model: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]
    ) -> None:
        self.is_wide = True
        try:
            with _tracing(True):
                self.model = widened(model, args, kwargs)
                self.survey = Survey(self.model)
        except TypeError:
            if jax.config.jax_enable_x64:
                raise
            # It may name 32-bit types, and hold together only as NumPyro runs it by default. Then
            # its constants are rounded as they are there, but the arithmetic still has 64 bits.
            self.is_wide = False
            with _tracing(False):
                self.model = lambda: model(*args, **kwargs)
                self.survey = Survey(self.model)
        name = getattr(model, "__name__", "model")
        self.saved = new_message("SavedModel", name=name.encode(), dialect=b"jax")
        self.scopes = SiteScopes()
        self.dump = Dump(self.saved, self.scopes)
        self.latents: Shapes = {name: x.shape for name, x in self.survey.continuous().items()}
        self.states: Shapes = {name: x.shape for name, x in self.survey.discrete().items()}

    def program(self, parts: Collection[str]) -> bytes:
        with _tracing(self.is_wide):
            self._add_posterior("density_without_jacobians" in parts)
            if "coordinates" in parts:
                self._add_parts(["coordinates"], self._coordinates)
            if "log_likelihood" in parts:
                self._add_parts(["log_likelihood", "observed_data"], self._likelihood)
            if "predictive" in parts:
                self._add_parts(["predictive"], self._predictive, is_random=True)
        return self._file()

    def predictor(
        self, fitted: Shapes | None, redraw: Collection[str], keep_observed: bool
    ) -> bytes:
        """A program that only predicts, from the latents that a fit has in those shapes."""
        with _tracing(self.is_wide):
            self.latents = {} if fitted is None else self._take_from(fitted, redraw)
            for name, shape in self.latents.items():
                self.saved.coordinates.add(name=name.encode(), type={"shape": shape})
                self.saved.variables.add(name=name.encode(), type={"shape": shape})
            self._write(_trace(lambda _: 0.0, (self.latents, float)), self.saved.density)
            same = _trace(lambda x: list(x.values()), (self.latents, float))
            self._write(same, self.saved.values)
            self._write_parts(
                ["predictive"], partial(self._predictive, keep_observed=keep_observed), True
            )
        return self._file()

    def _file(self) -> bytes:
        content = self.saved.SerializeToString()
        file = new_message(
            "ProgramFile",
            format=b"tracery program",
            version=2,
            crc32=zlib.crc32(content),
            model=content,
        )
        return bytes(file.SerializeToString())

    def _write(self, traced: core.ClosedJaxpr, program: Message) -> None:
        self.dump.program(traced, program, Context())

    def _add_posterior(self, without_jacobians: bool) -> None:
        coordinates = {name: x.coordinates or () for name, x in self.survey.continuous().items()}
        self._add_states()
        if not coordinates:
            raise ModelError("the model has no continuous latent site")
        reported = [name for name in self.survey.sites if name not in self.states]
        jacobians = KeepPriors(coordinates).jacobians

        def run(position: Values, states: Values) -> object:
            series = {name: x for name, x in states.items() if self.survey.sites[name].in_scan}
            others = {name: x for name, x in states.items() if name not in series}
            with handlers.trace() as sites, KeepPriors([*position, *states]), self.scopes:
                with observed.AsSeries(series):
                    total = -potential_energy(
                        observed.with_values(self.model, others), (), {}, position
                    )
            values = [jnp.asarray(sites[name]["value"], float) for name in reported]
            if not states and not without_jacobians:
                return values, [total]
            terms = {name: observed.log_prob_of(x) for name, x in _samples(sites).items()}
            own = {name: 0.0 if name.endswith(jacobians) else x for name, x in terms.items()}
            if not states:
                return values, [total], [sum(map(jnp.sum, own.values()))]
            self.saved.terms.extend(name.encode() for name in terms)
            return values, list(terms.values()), list(own.values())

        traced = _trace(run, (coordinates, float), (self.states, int))
        first, count = len(reported), len(self.saved.terms) or 1
        density, is_used = pruned(traced, range(first, first + count))
        for (name, shape), used in zip(coordinates.items(), is_used, strict=False):
            if not used:
                raise ModelError(f"'{name}' has neither a prior nor a part in the density")
            self.saved.coordinates.add(name=name.encode(), type={"shape": shape})
        self._write(density, self.saved.density)
        if without_jacobians:
            part = self.saved.parts.add(name=b"density_without_jacobians")
            self._write(pruned(traced, range(first + count, first + 2 * count))[0], part.program)

        # A site whose value changes with the states has no one value in a draw.
        kept = {i for i in range(first) if not self._needs_states(traced, [i])}
        for i, name in enumerate(reported):
            if i in kept:
                self.saved.variables.append(self.survey.sites[name].saved)
            elif name in coordinates:
                raise ModelError(f"the support of '{name}' depends on a discrete latent")
        self._write(self._without_states(traced, sorted(kept)), self.saved.values)

    def _add_states(self) -> None:
        for name, site in self.survey.discrete().items():
            if isinstance(site.states, str):
                raise ModelError(f"the latent site '{name}' is discrete, and {site.states}")
            self.saved.enumerated.add(
                name=name.encode(),
                shape=site.shape,
                lowest=site.states.start,
                count=len(site.states),
                is_series=site.in_scan,
            )

    def _needs_states(self, traced: core.ClosedJaxpr, outputs: Sequence[int]) -> bool:
        """They are the last inputs."""
        return bool(self.states) and any(pruned(traced, outputs)[1][-len(self.states) :])

    def _without_states(self, traced: core.ClosedJaxpr, outputs: Sequence[int]) -> core.ClosedJaxpr:
        whole, _ = pruned(traced, outputs)
        inputs = whole.jaxpr.invars[: len(whole.jaxpr.invars) - len(self.states)]
        return (
            core.ClosedJaxpr(whole.jaxpr.replace(invars=inputs), whole.consts)
            if self.states
            else whole
        )

    def _add_parts(
        self, names: list[str], function: Callable[..., list[Results]], is_random: bool = False
    ) -> None:
        """A model can be fitted without these, so a failure is only noted."""
        count = len(self.saved.parts)
        try:
            self._write_parts(names, function, is_random)
        except Exception as error:
            del self.saved.parts[count:]
            cause = str(error) or f"a distribution raises {type(error).__name__}"
            for name in names:
                self.saved.parts.add(name=name.encode(), why_absent=cause.encode())

    def _write_parts(
        self, names: list[str], function: Callable[..., list[Results]], is_random: bool
    ) -> None:
        parts = [self.saved.parts.add(name=name.encode()) for name in names]

        def run(latents: Values, others: Values) -> list[Any]:
            found = function(self.survey.in_step_order(latents), others)
            for part, results in zip(parts, found, strict=True):
                part.results.extend(saved for saved, _ in results)
            return [value for results in found for _, value in results]

        traced = _trace(
            run, (self.latents, float), ({"seed": ()} if is_random else self.states, int)
        )
        first = 0
        for part in parts:
            outputs = range(first, first := first + len(part.results))
            if not is_random and self._needs_states(traced, outputs):
                raise ModelError(f"it depends on '{', '.join(self.states)}', which is summed out")
            program = (
                pruned(traced, outputs)[0] if is_random else self._without_states(traced, outputs)
            )
            self._write(program, part.program)

    def _sites_at(self, values: Values) -> dict[str, Site]:
        with handlers.trace() as sites, self.scopes:
            observed.with_values(self.model, values)()
        return _samples(sites)

    def _coordinates(self, latents: Values, states: Values) -> list[Results]:
        sites = self._sites_at(latents | states)
        free = {
            name: biject_to(sites[name]["fn"].support).inv(sites[name]["value"]) for name in latents
        }
        return [
            list(zip(self.saved.coordinates, self.survey.in_step_order(free).values(), strict=True))
        ]

    def _likelihood(self, latents: Values, states: Values) -> list[Results]:
        pointwise: Results = []
        data: Results = []
        for name, site in self._sites_at(latents | states).items():
            if not site["is_observed"]:
                continue
            log_prob = observed.log_prob_of(site)
            if not observed.is_factor(site):
                value = observed.observed_value(site)
                data.append((saved_site(site, value), value))
                log_prob = jnp.broadcast_to(
                    log_prob, value.shape[: value.ndim - site["fn"].event_dim]
                )
            pointwise.append((saved_site(site, log_prob, event_rank=0), log_prob))
            if observed.is_incomparable(site):
                self.saved.incomparable.append(name.encode())
        return [pointwise, data]

    def _predictive(
        self, latents: Values, seed: Values, keep_observed: bool = False
    ) -> list[Results]:
        model = observed.with_values(self.model, latents)
        if not keep_observed:
            model = handlers.substitute(model, substitute_fn=observed.draw_afresh)
        sites = handlers.trace(handlers.seed(model, jax.random.key(seed["seed"]))).get_trace()
        drawn: Results = []
        for name, site in sites.items():
            is_given = name in latents and jnp.shape(site["value"]) == latents[name].shape
            is_drawn = site["type"] == "sample" and not is_given and not observed.is_factor(site)
            if is_drawn or site["type"] == "deterministic":
                value = observed.drawn_value(site)
                own = site | {"name": f"{name}_forecast"} if name in latents else site
                drawn.append((saved_site(own, value), value))
        return [drawn]

    def _take_from(self, fitted: Shapes, redraw: Collection[str]) -> Shapes:
        """The latents that the fit gives. Any other that matters must be in `redraw`."""
        if unknown := set(redraw) - {*self.latents, *self.states}:
            raise ModelError(f"redraw names '{min(unknown)}', which is no latent of the model")
        taken = {
            name: fitted[name] for name in self.latents if name in fitted and name not in redraw
        }
        for name, shape in taken.items():
            site = self.survey.sites[name]
            is_start = site.in_scan and shape[1:] == site.shape[1:] and tuple(shape) < site.shape
            if shape != site.shape and not is_start:
                raise ModelError(
                    f"a draw of '{name}' has shape {shape}, but the model needs {site.shape}. "
                    "To draw it afresh, name it in redraw"
                )
        if lacking := [name for name in self.latents if name not in fitted and name not in redraw]:
            self._require_leaves(lacking)
        return taken

    def _require_leaves(self, lacking: list[str]) -> None:
        """A site on which no other depends is a response whose observations are not given."""
        names: list[str] = []

        def terms(latents: Values, states: Values) -> list[Any]:
            sites = self._sites_at(latents | states)
            names.extend(sites)
            return [observed.log_prob_of(site) for site in sites.values()]

        traced = _trace(terms, (self.latents, float), (self.states, int))
        for name in lacking:
            others = [i for i, other in enumerate(names) if other != name]
            if pruned(traced, others)[1][list(self.latents).index(name)]:
                raise ModelError(
                    f"the fit lacks the latent '{name}'. Keep it among the fit's sites or, to draw "
                    "it from the model, name it in redraw"
                )
