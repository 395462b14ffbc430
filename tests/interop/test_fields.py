"""The field guides' examples have the posteriors of Stan programs, and recover their true values.

`./dev interop -k fields -s` also prints how long a leapfrog step takes in each system.
"""

import json
import os
import re
import shutil
from pathlib import Path

import arviz
import cmdstanpy
import numpy as np
import pytest
import stan_data
import xarray

TRUE_VALUES = {
    "population_pk": {
        "absorption": 0.9,
        "typical_rate": 15,
        "typical_volume": 25,
        "spread": [0.3, 0.2],
        "sigma": 0.12,
    },
    "disease_map": {"level": 0.1, "beta": 0.2, "sigma": 0.4, "spatial_share": 0.6},
    "seasonal_trend": {"level_sd": 0.4, "slope_sd": 0.03, "season_sd": 0.1, "sigma": 0.6},
    "hilbert_gp": {"level": 3, "amplitude": 0.7, "length": 1.2},
    "survival": {"level": 0.335, "beta": [-0.6, 0.4]},
    "varying_slopes": {
        "intercept": 5,
        "beta": [1, 0.5, 0.8, -0.3],
        "spread": [1.5, 0.6],
        "sigma": 1,
    },
    "external_simulator": {"growth": 0.35, "capacity": 120, "sigma": 0.15},
    "robertson": {"k": [0.05, 2.5e7, 1.2e4], "sigma": 0.1},
    "exact_gp": {"amplitude": 1.5, "length": 1.2, "sigma": 0.3},
}
FASTEST = {"STAN_NO_RANGE_CHECKS": True, "CXXFLAGS_OPTIM": "-march=native -mtune=native"}
DEPTH = 6


def stan_model(name):
    """Kept in the build folder, since it takes long to compile."""
    source = Path(__file__).parent / "stan" / f"{name}.stan"
    copy = shutil.copy2(source, Path(os.environ["TRACERY_BUILD"]) / "tests" / "interop")
    return cmdstanpy.CmdStanModel(stan_file=copy, stanc_options={"O1": True}, cpp_options=FASTEST)


def stan_step(model, data, start):
    """The least of three runs, with steps so small that every tree is full."""

    def seconds(draws):
        fit = model.sample(
            data,
            chains=1,
            inits=start,
            iter_warmup=0,
            iter_sampling=draws,
            thin=draws,
            seed=1,
            adapt_engaged=False,
            step_size=1e-8,
            max_treedepth=DEPTH,
            show_progress=False,
        )
        assert (fit.method_variables()["n_leapfrog__"] == 2**DEPTH - 1).all()
        text = Path(fit.runset.csv_files[0]).read_text()
        return float(re.search(r"([\d.e-]+) seconds \(Sampling\)", text)[1])

    draws = int(0.5 / max(seconds(1), 2e-4)) + 1
    return min(seconds(draws) for _ in range(3)) / (draws * (2**DEPTH - 1))


def moments(draws):
    """The means and sds of [chain, draw, ...], and their Monte Carlo errors."""
    array = xarray.DataArray(draws.reshape(*draws.shape[:2], -1), dims=("chain", "draw", "element"))
    errors = [arviz.mcse(array, method=method).to_numpy() for method in ("mean", "sd")]
    return np.array([array.mean(("chain", "draw")), array.std(("chain", "draw"))]), np.array(errors)


@pytest.mark.parametrize("name", TRUE_VALUES)
def test_example(tracery, name, tmp_path):
    ours = json.loads(tracery.run("tests/interop/interop_fields", name, tmp_path))
    posterior = xarray.open_dataset(tmp_path / "fit.nc", group="posterior", engine="h5netcdf")
    assert ours["warnings"] == []
    for site, truth in TRUE_VALUES[name].items():
        low, high = np.quantile(posterior[site], [0.001, 0.999], axis=(0, 1))
        assert ((low < truth) & (truth < high)).all(), site

    model = stan_model(name)
    data = getattr(stan_data, name)({key: np.array(value) for key, value in ours["data"].items()})
    shared = [site for site in model.src_info()["parameters"] if site in posterior]
    start = {site: posterior[site][0, -1].to_numpy() for site in shared}
    draws = 1000 if ours["seconds"] < 1 else 250
    theirs = model.sample(
        data,
        chains=2,
        inits=start,
        iter_warmup=draws,
        iter_sampling=draws,
        seed=1,
        show_progress=False,
    )
    for site in shared:
        values = theirs.stan_variable(site).reshape(2, draws, -1)
        (mine, my_errors), (other, other_errors) = (
            moments(posterior[site].to_numpy()),
            moments(values),
        )
        assert not (abs(mine - other) > 6 * np.hypot(my_errors, other_errors) + 1e-9).any(), site

    last = {site: values[-1] for site, values in theirs.stan_variables().items()}
    if name == "disease_map":  # its sums are zero only to the digits of the file
        last |= {part: last[part] - last[part].mean() for part in ("first", "second")}
    step = stan_step(model, data, last | start)
    print(
        f"\n{name}: fitted in {ours['seconds']:.1f} s; µs a step {1e6 * ours['step']:.2f},"
        f" in CmdStan {1e6 * step:.2f}; lead {step / ours['step']:.1f}"
    )
