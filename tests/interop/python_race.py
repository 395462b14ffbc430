"""Times the race's NumPyro models from the call to the result, in Tracery and in NumPyro.

Each fit has a new process, all cores, and 4 chains of 1,000 draws after 1,000 of warm-up. Tracery's
posterior is checked against the race's. NumPyro is stopped at a limit, which counts as its time.
"""

import json
import math
import statistics
import subprocess
import sys
import time
import warnings

import numpy as np
import numpyro

numpyro.set_host_device_count(4)
numpyro.enable_x64()

import race  # noqa: E402
import tracery  # noqa: E402

LIMIT_SECONDS = 45


def worst_error(name, posterior):
    """In Monte Carlo errors, of which Tracery's are from the means of 20 batches."""
    errors = []
    for column, known in json.loads((race.FOLDER / "posteriors.json").read_text())[name].items():
        site, *places = column.split(".")
        if site in posterior:
            draws = posterior[site].values[(..., *(int(place) - 1 for place in places))]
            own_error = draws.reshape(20, -1).mean(1).std(ddof=1) / math.sqrt(20)
            errors.append(
                abs(draws.mean() - known["mean"]) / math.hypot(own_error, known["mcse_mean"])
            )
            assert 0.7 < draws.std() / known["sd"] < 1.4, column
    return max(errors)


def fit(system, name):
    model, data = race.load(name)
    print(flush=True)
    start = time.perf_counter()
    if system == "numpyro":
        kernel = numpyro.infer.NUTS(model)
        run = numpyro.infer.MCMC(
            kernel, num_warmup=1000, num_samples=1000, num_chains=4, progress_bar=False
        )
        run.run(np.array([0, 1], np.uint32), data)
        for draws in run.get_samples().values():
            draws.block_until_ready()
        return time.perf_counter() - start, 0
    result = tracery.sample(model, data=data, seed=1)
    return time.perf_counter() - start, worst_error(name, result["posterior"])


def in_new_process(system, name):
    with subprocess.Popen(
        [sys.executable, __file__, "--fit", system, name], stdout=subprocess.PIPE
    ) as child:
        child.stdout.readline()
        try:
            child.wait(LIMIT_SECONDS if system == "numpyro" else None)
        except subprocess.TimeoutExpired:
            child.kill()
            return LIMIT_SECONDS, 0
        return json.loads(child.stdout.read())


def main(names):
    if not race.MODELS.exists():
        sys.exit(race.ABSENT)
    print(f"{'seconds':16}{'NumPyro':>10}{'Tracery':>10}{'ratio':>8}{'worst error':>14}")
    ratios, errors = [], []
    for name in names or race.NAMES:
        (theirs, _), (ours, error) = (in_new_process(each, name) for each in ("numpyro", "tracery"))
        ratios.append(theirs / ours)
        errors.append(error)
        print(f"{name:16}{theirs:10.2f}{ours:10.2f}{theirs / ours:8.1f}{error:14.1f}", flush=True)
    print(f"{'geometric mean':36}{statistics.geometric_mean(ratios):8.1f}")
    if max(errors) > 6:
        sys.exit("a posterior mean is more than 6 Monte Carlo errors from the reference")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--fit"]:
        warnings.simplefilter("ignore", tracery.FitWarning)
        print(json.dumps(fit(*sys.argv[2:])))
    else:
        main(sys.argv[1:])
