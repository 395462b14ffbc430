"""The package's functions on NumPyro models, and on the programs that are saved of them."""

import subprocess
import sys

import arviz
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
import pandas as pd
import pytest
import tracery
from jax import lax
from numpyro import deterministic, plate, sample
from numpyro.contrib.control_flow import scan

FIELDS = pd.DataFrame(
    {
        "field": pd.Categorical(["west", "east", "west", "east"] * 5),
        "crop": np.tile([3.0, -1, 5, 0], 5),
        "note": "unused text",
    }
)


def harvest(field, crop=None):
    noise = sample("noise", dist.HalfNormal(2))
    with plate("field", 2):
        level = sample("level", dist.Normal(0, 100))
        deterministic("twice", 2 * level)
    with plate("row", len(field)):
        sample("crop", dist.Normal(level[field], noise), obs=crop)


@pytest.fixture(scope="module")
def fit():
    return tracery.sample(harvest, data=FIELDS, seed=1)


def test_fit_has_named_dimensions_and_numpyros_log_likelihood(fit):
    level = fit["posterior"]["level"].mean(("chain", "draw"))
    assert level.sel(field=["east", "west"]).values == pytest.approx([-0.5, 4], abs=0.03)
    draws = {name: site.values for name, site in fit["posterior"].data_vars.items()}
    codes = np.asarray(FIELDS["field"].cat.codes)
    known = numpyro.infer.log_likelihood(
        harvest, draws, codes, FIELDS["crop"].values, batch_ndims=2
    )
    assert fit["log_likelihood"]["crop"].dims == ("chain", "draw", "row")
    assert fit["log_likelihood"]["crop"].values == pytest.approx(
        np.asarray(known["crop"]), abs=1e-4
    )
    assert arviz.loo(fit).p == pytest.approx(2.5, abs=1)


def test_the_mode_is_that_of_the_latents_themselves():
    def model():
        sample("rate", dist.Gamma(3, 2))

    for found, mode in (
        (tracery.optimize(model, init_values={"rate": 9}), 1),
        (tracery.optimize(model, jacobian=True), 1.5),
        (tracery.svi(model, guide="delta"), 1),
    ):
        assert found["posterior"]["rate"].mean() == pytest.approx(mode, abs=2e-3)


def test_predicts_new_rows_without_their_response(fit):
    new = tracery.predict(harvest, fit, FIELDS[["field"]][:2])["posterior_predictive"]
    assert new["crop"].mean(("chain", "draw")).values == pytest.approx([4, -0.5], abs=0.08)
    west = tracery.predict(harvest, fit, {"field": pd.Categorical(["west"])})
    assert west["posterior_predictive"]["crop"].mean() == pytest.approx(4, abs=0.08)
    with pytest.raises(tracery.ModelError, match="'north', which the fit does not"):
        tracery.predict(harvest, fit, {"field": pd.Categorical(["north"])})
    with pytest.raises(tracery.ModelError, match=r"'field' is not numbers"):
        tracery.predict(harvest, fit, {"field": pd.Series(["west"])})


def test_a_latent_that_the_fit_lacks_is_drawn_only_if_asked():
    few = tracery.sample(harvest, FIELDS, sites=["noise"], chains=1)
    with pytest.raises(tracery.ModelError, match="lacks the latent 'level'"):
        tracery.predict(harvest, few, FIELDS)
    drawn = tracery.predict(harvest, few, FIELDS, redraw=["level"])["posterior_predictive"]
    assert drawn["crop"].std() == pytest.approx(100, rel=0.1)


def walk(y, ahead=0, reverse=False):
    def step(level, _):
        level = sample("level", dist.Normal(level, 1))
        sample("y", dist.Normal(level, 0.1))
        return level, None

    with numpyro.handlers.condition(data={"y": y}):
        scan(step, y[0], None, length=len(y) + ahead, reverse=reverse)


@pytest.mark.parametrize("reverse", [False, True])
def test_sites_in_a_scan_are_scored_and_drawn_afresh(reverse):
    data = {"y": jnp.array([1, 4, 9], jnp.float32), "reverse": reverse}
    fit = tracery.sample(walk, data, posterior_predictive=True)
    assert fit["log_likelihood"]["y"].mean() > 0
    noise = fit["posterior_predictive"]["y"].values - fit["posterior"]["level"].values
    assert noise.std() == pytest.approx(0.1, rel=0.05)


def test_a_longer_scan_forecasts():
    y = jnp.array([1.0, 2.0])
    ahead = tracery.predict(walk, tracery.sample(walk, {"y": y}), {"y": y, "ahead": 2})
    spread = ahead["posterior_predictive"]["level_forecast"].std(("chain", "draw")).values
    assert spread == pytest.approx([0.1, 0.1, 1, 2**0.5], rel=0.1)


def test_a_model_that_names_32_bit_types_is_fitted():
    def by_lax():
        x = sample("x", dist.Normal())
        total, _ = lax.scan(lambda sum, _: (sum + x, None), jnp.float32(0), length=2)
        sample("y", dist.Normal(total), obs=5)

    def by_numpyro():
        x = sample("x", dist.Normal())

        def step(state, _):
            return sample("state", dist.Bernoulli(0.5 + 0 * state)), None

        scan(step, jnp.int32(0), None, length=2)
        sample("y", dist.Normal(2 * x), obs=5)

    for model in by_lax, by_numpyro:
        fit = tracery.sample(model, posterior_predictive=True)
        assert fit["posterior"]["x"].mean() == pytest.approx(2, abs=0.04)
        assert fit["posterior_predictive"]["y"].std() == pytest.approx(1.8**0.5, rel=0.05)


def test_masked_observations_do_not_count():
    def model(y):
        with plate("row", 3), numpyro.handlers.mask(mask=~np.isnan(y)):
            sample("y", dist.Normal(sample("x", dist.Normal())), obs=np.nan_to_num(y))

    fit = tracery.sample(model, {"y": [1, None, 2]})
    assert list(fit["log_likelihood"]["row"].values) == [0, 2]
    assert list(fit["observed_data"]["y"].values) == [1, 2]


def test_a_saved_program_serves_the_command_line_and_the_package(fit, build, tmp_path):
    (tmp_path / "models.py").write_text(f"from {__name__} import harvest")
    data = FIELDS[["crop"]].assign(field=FIELDS["field"].cat.codes).to_dict("list")
    (tmp_path / "data.json").write_text(str(data).replace("'", '"'))
    programs = build / "installed/bin"
    script = [sys.executable, programs / "tracery-from-numpyro", "models.py:harvest"]

    def run(*words):
        settings = {"PYTHONPATH": ":".join(sys.path), "PYTHONDONTWRITEBYTECODE": "1"}
        return subprocess.check_output(words, cwd=tmp_path, text=True, env=settings)

    run(*script, "--data", "data.json", "--output", "saved")
    words = "--seed", "1", "--netcdf", "fit.nc", "--report", "fit.html"
    assert "no group" not in run(programs / "tracery", "sample", "saved", *words)
    assert "crop[19]" in run(programs / "tracery", "predict", "saved", "--fit", "fit.nc")
    run(programs / "tracery", "sample", "saved", "--netcdf", "other.nc")
    assert "elpd" in run(programs / "tracery", "compare", "fit.nc", "other.nc")
    again = tracery.sample(tmp_path / "saved", seed=1)
    assert np.array_equal(again["log_likelihood"]["crop"], fit["log_likelihood"]["crop"])
    with pytest.raises(ValueError, match="holds its data"):
        tracery.sample(tmp_path / "saved", data)


def test_a_fault_names_the_models_line():
    def model():
        effect = sample("effect", dist.Normal().expand([3]))
        sample("y", dist.Normal(effect[np.array([1, 2, 3])]), obs=1)

    line = model.__code__.co_firstlineno + 2
    with pytest.raises(tracery.ModelError, match=rf"index 3 is out of range.*fits.py:{line}"):
        tracery.sample(model)
