"""An imported model's log density and gradient, from Tracery and from JAX."""

import ctypes

import jax
import numpy as np
import numpyro
import pytest
from jax.flatten_util import ravel_pytree
from numpyro.infer.util import potential_energy
from tracery import _library, _models


def by_tracery(model, position):
    value, gradient = ctypes.c_double(), np.empty(position.size)
    at, slope = (ctypes.c_void_p(array.ctypes.data) for array in (position, gradient))
    loaded = _models.load(model, None, 0, [])
    _library.call("log_density", loaded, ctypes.c_bool(True), at, ctypes.byref(value), slope)
    return value.value, gradient


def assert_matches(model, density=None, tolerance=1e-9):
    """`density` takes the coordinates by name. Each latent must have their shape."""
    with jax.enable_x64(True):
        sites = numpyro.handlers.trace(numpyro.handlers.seed(model, 0)).get_trace()
        latents = {
            name: np.zeros(np.shape(site["value"]))
            for name, site in sites.items()
            if site["type"] == "sample"
            and not site["is_observed"]
            and not site["fn"].support.is_discrete
        }
        flat, unravel = ravel_pytree(list(latents.values()))
        position = np.random.default_rng(1).uniform(-1, 1, flat.size)
        density = density or (lambda free: -potential_energy(model, (), {}, free))
        at = jax.jit(
            jax.value_and_grad(lambda x: density(dict(zip(latents, unravel(x), strict=True))))
        )
        expected = jax.tree.map(np.asarray, at(position))
    assert np.isfinite(expected[1]).all()
    for ours, theirs in zip(by_tracery(model, position), expected, strict=True):
        assert ours == pytest.approx(theirs, rel=tolerance, abs=tolerance)
