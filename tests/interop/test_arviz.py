"""ArviZ opens Tracery's netCDF files, and Tracery reads ArviZ's."""

import gc

import arviz as az
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

GROUPS = {"posterior", "sample_stats", "observed_data", "log_likelihood", "posterior_predictive"}
SCHOOLS = ["Choate", "St. Paul's", "Köln", "007"]
FIGURES = ["mean", "sd", "ess_bulk", "r_hat", "mcse_mean"]


@pytest.fixture(autouse=True)
def close_earlier_files():
    """libnetcdf fails to open a file with strings once one of two other handles on it is closed."""
    gc.collect()


@pytest.fixture(params=["netcdf4", "h5netcdf"])
def engine(request):
    return request.param


def summary_of(tree, name):
    """ArviZ's, with the divisor of the sd changed from its n to Tracery's n - 1."""
    table = az.summary(tree, var_names=[name], round_to="none")
    n = tree.posterior.sizes["chain"] * tree.posterior.sizes["draw"]
    return table.assign(sd=table["sd"] * np.sqrt(n / (n - 1)))


def assert_same_summary(tree, ours):
    for name, site in ours["sites"].items():
        theirs = summary_of(tree, name)
        for figure in FIGURES:
            assert_allclose(site[figure], theirs[figure], rtol=1e-8, err_msg=f"{name} {figure}")


def test_opens_every_group_with_its_dims_and_labels(fits, folder, run, engine):
    tree = az.from_netcdf(folder / f"{run}.nc", engine=engine)
    assert GROUPS <= set(tree.children)
    for name, site in fits[run]["sites"].items():
        assert_array_equal(tree.posterior[name].values.ravel(), site["values"])
    assert tree.posterior["m"].dims == ("chain", "draw", "m_dim_0", "m_dim_1")
    for array in tree.posterior["z"], tree.log_likelihood["y"], tree.posterior_predictive["y"]:
        assert array.dims == ("chain", "draw", "school")
        assert array.shape == (fits[run]["chains"], fits[run]["draws"], 4)
        assert list(array["school"].values) == SCHOOLS
    assert tree.observed_data["y"].sel(school="Köln") == -3
    assert b"clay" not in (folder / f"{run}.nc").read_bytes()
    stats = {"lp", "acceptance_rate", "step_size", "tree_depth", "n_steps", "diverging", "energy"}
    assert set(tree.sample_stats.data_vars) == stats
    assert tree.sample_stats["diverging"].dtype == bool


def test_summary_and_loo_agree(fits, folder, run):
    tree = az.from_netcdf(folder / f"{run}.nc")
    assert_same_summary(tree, fits[run])
    theirs = az.loo(tree, reff=1)
    assert fits[run]["loo"] == pytest.approx({"elpd": theirs.elpd, "p": theirs.p}, rel=1e-8)


def test_loo_counts_only_the_observed_rows(fits, folder):
    theirs = az.loo(az.from_netcdf(folder / "masked.nc"), reff=1)
    assert theirs.n_data_points == 3
    assert fits["masked"]["loo"] == pytest.approx({"elpd": theirs.elpd, "p": theirs.p}, rel=1e-8)


def test_opens_awkward_names_and_types(fits, folder, engine):
    tree = az.from_netcdf(folder / "awkward.nc", engine=engine)
    arrays = {
        array.attrs.get("original_name", name): array
        for name, array in tree.posterior.data_vars.items()
    }
    assert set(arrays) == set(fits["awkward"]["sites"])
    for name, site in fits["awkward"]["sites"].items():
        assert_array_equal(arrays[name].values.ravel(), site["values"])
    assert arrays["chain"].dtype == bool
    assert arrays["nothing"].shape == (4, 100, 0)
    assert tree.posterior_predictive["whole"].dtype == np.int64
    assert_array_equal(tree.observed_data["gappy"], [1, 3])


def test_reads_our_file_as_arviz_saves_it_again(tracery, fits, folder, engine, tmp_path):
    tree = az.from_netcdf(folder / "stopped.nc")
    tree.to_netcdf(tmp_path / "again.nc", engine=engine)
    assert tracery.read(tmp_path / "again.nc") == tracery.read(folder / "stopped.nc")


@pytest.mark.parametrize("compressed", [False, True])
def test_reads_what_arviz_writes(tracery, engine, compressed, tmp_path):
    random = np.random.default_rng(1)
    draws = {
        "mu": random.normal(size=(3, 200)),
        "single": random.normal(size=(3, 200, 2)).astype(np.float32),
        "count": random.poisson(4, size=(3, 200)).astype(np.int16),
        "flag": random.random((3, 200)) < 0.5,
        "effect": random.normal(size=(3, 200, 4, 2)),
    }
    diverging = random.random((3, 200)) < 0.1
    tree = az.from_dict(
        {"posterior": draws, "sample_stats": {"diverging": diverging}},
        coords={"school": SCHOOLS, "year": [1999, 2004]},
        dims={"effect": ["school", "year"]},
    )
    stored = tree.copy()
    stored["posterior"] = tree.posterior.to_dataset().transpose("school", "draw", ..., "chain")
    path = tmp_path / "theirs.nc"
    encoding = {"/posterior": {name: {"zlib": compressed} for name in draws}}
    stored.to_netcdf(path, engine=engine, encoding=encoding)

    ours = tracery.read(path)
    for name, values in draws.items():
        assert_array_equal(ours["sites"][name]["values"], values.ravel())
    assert [ours["sites"][name]["dtype"] for name in draws] == ["f64", "f64", "i64", "bool", "f64"]
    assert ours["sites"]["effect"]["dims"] == [["school", SCHOOLS], ["year", ["1999", "2004"]]]
    assert ours["sites"]["single"]["dims"] == []
    assert ours["divergences"] == diverging.sum()
    theirs = summary_of(tree, "mu").loc["mu"]
    tracery.assert_prints(path, "mu", **theirs[["mean", "sd", "ess_bulk", "r_hat"]])


@pytest.mark.parametrize("name", ["centered_eight", "non_centered_eight"])
def test_reads_the_fits_that_come_with_arviz(tracery, name, tmp_path):
    tree = az.load_arviz_data(name)
    tree.to_netcdf(tmp_path / "theirs.nc")
    assert_same_summary(tree, tracery.read(tmp_path / "theirs.nc"))


def test_opens_the_file_of_the_command_line(tracery, tmp_path):
    tracery.run("examples/eight_schools", "--netcdf", tmp_path / "fit.nc")
    tree = az.from_netcdf(tmp_path / "fit.nc")
    assert GROUPS <= set(tree.children)
    assert az.loo(tree).elpd == pytest.approx(-30.8, abs=0.5)
    tracery.assert_prints(tmp_path / "fit.nc", "mu", mean=float(tree.posterior["mu"].mean()))
