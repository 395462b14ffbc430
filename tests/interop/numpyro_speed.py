"""Prints the CPU time of a leapfrog step after warm-up: in NumPyro, and imported into Tracery."""

import json
import sys
import tempfile
import time
from pathlib import Path

import jax
import numpyro
import race
from conftest import Tracery
from numpyro.infer import NUTS
from numpyro_examples import HARVEST, harvest
from tracery_from_numpyro import save_program

DRAWS = 100  # after as many of warm-up


def numpyro_step(model, data):
    """One compiled loop, which keeps no draws."""
    kernel = NUTS(model)

    def transition(state, _):
        state = kernel.sample(state, (data,), {})
        return state, state.num_steps

    state = kernel.init(jax.random.key(0), DRAWS, None, (data,), {})
    phase = jax.jit(lambda state: jax.lax.scan(transition, state, length=DRAWS))
    phase = phase.lower(state).compile()
    state, _ = jax.block_until_ready(phase(state))
    start = time.process_time()
    _, steps = jax.block_until_ready(phase(state))
    return (time.process_time() - start) / int(steps.sum())


def tracery_step(model, data):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.bin"
        save_program(path, model, data)
        chain = json.loads(
            Tracery().run("tests/interop/interop_programs", "time", path, str(DRAWS))
        )
    return chain["seconds"] / chain["steps"]


def main(names):
    numpyro.enable_x64()
    if race.MODELS.exists():
        models = {name: race.load(name) for name in names or race.NAMES}
    else:
        print(f"Only one model is timed, since {race.ABSENT}.")
        models = {"harvest": (lambda data: harvest(**data), HARVEST)}
    print(f"{'CPU µs a step':16}{'NumPyro':>10}{'Tracery':>10}{'ratio':>8}")
    for name, (model, data) in models.items():
        theirs, ours = 1e6 * numpyro_step(model, data), 1e6 * tracery_step(model, data)
        print(f"{name:16}{theirs:10.2f}{ours:10.2f}{theirs / ours:8.1f}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
