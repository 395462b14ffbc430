"""CmdStanPy, cmdstanr and brms fit through the folder of `tracery cmdstan`."""

import os
import shutil
import subprocess
from pathlib import Path

import cmdstanpy
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

HERE = Path(__file__).parent
X = np.linspace(-1, 1, 200)
DATA = {"N": len(X), "x": X, "y": 1 + 2 * X + np.random.default_rng(1).normal(0, 0.5, len(X))}
BETA = np.polyfit(X, DATA["y"], 1)[::-1]
QUIET = {"data": DATA, "seed": 1, "show_progress": False}


@pytest.fixture(scope="module")
def stand_in(tracery, tmp_path_factory):
    path = tmp_path_factory.mktemp("cmdstan")
    tracery.run("tracery", "cmdstan", path)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CMDSTAN", str(path))
        patch.setenv("STAN_NUM_THREADS", "1")  # so that what CmdStanPy sets is undone
        yield path


def built(folder, **options):
    source = shutil.copy(HERE / "stan" / "line.stan", folder)
    return cmdstanpy.CmdStanModel(stan_file=source, **options)


@pytest.fixture(scope="module")
def model(stand_in, tmp_path_factory):
    return built(tmp_path_factory.mktemp("a model"))


@pytest.fixture(scope="module")
def fit(model):
    return model.sample(data=DATA, seed=1)


def test_samples(model, fit):
    assert cmdstanpy.cmdstan_version() == (2, 39)
    assert "tracery_version" in model.exe_info()
    assert model.src_info()["parameters"]["beta"] == {"type": "real", "dimensions": 1}
    beta = fit.stan_variable("beta")
    assert_allclose(beta.mean(0), BETA, atol=0.01)
    assert_allclose(fit.stan_variable("grid"), beta[:, :, None] * [1, 2, 3])
    assert fit.stan_variable("next").std() == pytest.approx(fit.sigma.mean(), rel=0.1)
    assert fit.inv_metric.shape == (4, 3)
    assert_array_equal(cmdstanpy.from_csv(fit.runset.csv_files).draws(), fit.draws())
    assert "No problems" in fit.diagnose()


def test_summary_is_that_of_the_real_stansummary(fit, tmp_path):
    ours = fit.summary(sig_figs=6)
    real = Path(os.environ["CONDA_PREFIX"]) / "bin" / "cmdstan"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CMDSTAN", str(real))
        theirs = fit.summary(sig_figs=6)
    assert (list(ours.index), list(ours.columns)) == (list(theirs.index), list(theirs.columns))
    theirs.loc["above"] = theirs.loc["above"].fillna(ours.loc["above"])  # no tail ESS of 0 and 1
    assert_allclose(ours, theirs, rtol=0.02)


def test_one_process_makes_the_same_chains(fit, tmp_path):
    threaded = built(tmp_path, cpp_options={"STAN_THREADS": True})
    together = threaded.sample(threads_per_chain=2, **QUIET)
    assert together.runset.num_procs == 1
    assert_array_equal(together.draws(), fit.draws())


@pytest.mark.parametrize("metric", ["diag_e", "dense_e"])
def test_goes_on_from_an_earlier_run(model, metric):
    first = model.sample(chains=2, metric=metric, save_warmup=True, thin=3, **QUIET)
    assert first.draws(inc_warmup=True).shape[0] == 2 * 334
    second = model.sample(
        chains=2,
        iter_warmup=0,
        adapt_engaged=False,
        step_size=list(first.step_size),
        inv_metric=list(first.inv_metric),
        inits=first.create_inits(chains=2),
        **QUIET,
    )
    assert_allclose(second.inv_metric, first.inv_metric, atol=1e-12)
    assert_array_equal(second.step_size, first.step_size)
    assert_allclose(second.beta.mean(0), BETA, atol=0.02)
    again = model.generate_quantities(DATA, first, seed=2)
    assert_array_equal(again.stan_variable("grid"), first.grid)


def test_approximates(model):
    mode = model.optimize(DATA, seed=1)
    assert_allclose(mode.beta, BETA, atol=1e-3)
    variational = model.variational(DATA, seed=1)
    assert_allclose(variational.stan_variable("beta", mean=True), BETA, atol=0.03)
    for fit in model.laplace_sample(DATA, seed=1), model.pathfinder(DATA, seed=1):
        assert_allclose(fit.beta.mean(0), BETA, atol=0.03)
    for fit in mode, variational:
        assert type(cmdstanpy.from_csv(fit.runset.csv_files)) is type(fit)
    assert_array_equal(model.generate_quantities(DATA, mode).grid.squeeze(), mode.grid)


def test_shows_the_density(model):
    point = {"beta": BETA, "sigma": 0.5}
    assert_allclose(model.log_prob(point, DATA)[["g_beta.1", "g_beta.2"]], [-BETA / 100], atol=1e-9)
    assert len(model.diagnose(point, DATA)) == 3


def test_a_program_without_parameters(stand_in, tmp_path):
    source = tmp_path / "dice.stan"
    source.write_text("generated quantities { int heads = bernoulli_rng(0.25); }")
    model = cmdstanpy.CmdStanModel(stan_file=source)
    for fixed in False, True:
        fit = model.sample(seed=1, fixed_param=fixed, adapt_engaged=not fixed, show_progress=False)
        assert fit.heads.mean() == pytest.approx(0.25, abs=0.03)


def test_errors_reach_the_user(model, tmp_path):
    with pytest.raises(RuntimeError, match="diagnostic_file=.* is not supported"):
        model.sample(save_latent_dynamics=True, **QUIET)
    with pytest.raises(RuntimeError, match="'x'"):
        model.sample(data={"N": 2}, show_progress=False)
    source = tmp_path / "wrong.stan"
    source.write_text("model { target += missing; }")
    with pytest.raises(ValueError, match="wrong.stan:1.*missing"):
        cmdstanpy.CmdStanModel(stan_file=source)


@pytest.mark.parametrize("script", ["cmdstanr.R", "brms.R"])
def test_r(stand_in, script, tmp_path):
    programs = Path(os.environ["TRACERY_R_ENVIRONMENT"]) / "bin"
    path = f"{programs}{os.pathsep}{os.environ['PATH']}"
    shutil.copy(HERE / "stan" / "line.stan", tmp_path)
    command = [programs / "Rscript", "--vanilla", HERE / script]
    subprocess.run(command, cwd=tmp_path, env={**os.environ, "PATH": path}, check=True)
