"""Prints the time of a mean-field SVI step on radon: in NumPyro's compiled loop, and in Tracery.

The argument is the built example. Both fit the same simulated data with Adam and one particle, on
one core.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import numpy as np
import numpyro
import numpyro.distributions as dist
from numpyro.infer import SVI, Trace_ELBO
from numpyro.infer.autoguide import AutoNormal

HOMES, COUNTIES = 12573, 386
RATE = 0.01

Data = dict[str, Any]


def simulate() -> Data:
    random = np.random.default_rng(0)
    county = np.sort((COUNTIES * random.uniform(size=HOMES) ** 4).astype(int))
    uranium = random.normal(0, 0.4, COUNTIES)[county]
    floor = (random.uniform(size=HOMES) < 0.2).astype(float)
    mean = random.normal(1.4, 0.3, COUNTIES)[county] + 0.7 * uranium - 0.6 * floor
    columns = {"county_idx": county + 1, "log_uppm": uranium, "floor_measure": floor}
    return columns | {"log_radon": random.normal(mean, 0.8)}


def radon(data: Data) -> None:
    centre = numpyro.sample("mu_alpha", dist.Normal(0, 10))
    spread = numpyro.sample("sigma_alpha", dist.HalfNormal(1))
    noise = numpyro.sample("sigma_y", dist.HalfNormal(1))
    beta = numpyro.sample("beta", dist.Normal(0, 10).expand([2]).to_event())
    z = numpyro.sample("z", dist.Normal().expand([COUNTIES]).to_event())
    slopes = beta[0] * data["log_uppm"] + beta[1] * data["floor_measure"]
    mean = (centre + spread * z)[data["county_idx"] - 1] + slopes
    numpyro.sample("y", dist.Normal(mean, noise).to_event(), obs=data["log_radon"])


def median_seconds(work: Callable[[], object]) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return statistics.median(once() for _ in range(5))


def numpyro_step(data: Data, steps: int = 5000) -> float:
    svi = SVI(radon, AutoNormal(radon), numpyro.optim.Adam(RATE), Trace_ELBO(), data=data)
    state = svi.init(jax.random.key(0))
    loop = jax.jit(lambda first: jax.lax.scan(lambda now, _: svi.update(now), first, length=steps))
    compiled = loop.lower(state).compile()
    return median_seconds(lambda: jax.block_until_ready(compiled(state))) / steps


def tracery_step(program: str, data: Data, steps: int = 100_000) -> float:
    """The difference between a long run and a run of one step."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "radon.json"
        lists = {name: column.tolist() for name, column in data.items()}
        file.write_text(json.dumps(lists | {"N": HOMES, "J": COUNTIES}))
        command = [program, "svi", "--data", str(file), "--schedule", "constant"]
        command += ["--learning-rate", str(RATE), "--steps"]

        def seconds(count: int) -> float:
            words = [*command, str(count)]
            return median_seconds(lambda: subprocess.run(words, check=True, capture_output=True))

        return (seconds(1 + steps) - seconds(1)) / steps


if __name__ == "__main__":
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})  # before JAX starts its threads
    numpyro.enable_x64()
    homes = simulate()
    theirs, ours = 1e6 * numpyro_step(homes), 1e6 * tracery_step(sys.argv[1], homes)
    print(f"µs an SVI step: NumPyro {theirs:.1f}, Tracery {ours:.1f}, ratio {theirs / ours:.1f}")
