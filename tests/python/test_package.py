"""The package on a C++ model's shared object, whose group means have known posteriors."""

import gc
import os
import signal
import subprocess
import sys
import threading

import arviz
import numpy as np
import pandas as pd
import pytest
import tracery

TREES = {"group": ["Oak", "Ash", "Oak", "Ash"], "y": [3, -2, 5, None]}
MEANS = [-2 / 1.01, 8 / 2.01]


def means(fit, group="posterior", site="mean"):
    return fit[group][site].mean(("chain", "draw")).values


@pytest.fixture(scope="module")
def fit(groups):
    return tracery.sample(groups, TREES, seed=1)


def test_fit_is_what_arviz_takes(fit):
    assert fit["posterior"]["mean"].dims == ("chain", "draw", "group")
    assert list(fit["posterior"]["group"].values) == ["Ash", "Oak"]
    assert means(fit) == pytest.approx(MEANS, abs=0.08)
    assert fit["sample_stats"]["diverging"].dtype == bool
    assert list(arviz.summary(fit).index) == ["mean[Ash]", "mean[Oak]"]
    assert list(fit["observed_data"]["y"].values) == [3, -2, 5]
    with pytest.warns(UserWarning, match="Pareto"):  # a group of one has no other rows to go by
        assert arviz.loo(fit).n_data_points == 3


@pytest.mark.parametrize(
    "data",
    [
        pd.DataFrame({"Group": TREES["group"], "Y": pd.array(TREES["y"], "Int64")}),
        pd.DataFrame(TREES, index=[9, 7, 8, 1]).astype({"group": "category", "y": "float32"}),
        {"group": np.array(TREES["group"], "S"), "y": np.ma.masked_equal([3, -2, 5, 0], 0)},
        {
            "group": TREES["group"],
            "y": np.array([[3, 0], [-2, 0], [5, 0], [np.nan, 0]], ">f8")[:, 0],
        },
        "group;y\nOak;3\nAsh;-2\nOak;5\nAsh;\n",
    ],
)
def test_data_in_any_form_give_the_same_draws(groups, fit, data, tmp_path):
    if isinstance(data, str):
        (tmp_path / "trees.csv").write_text(data)
        data = tmp_path / "trees.csv"
    again = tracery.sample(groups, data, seed=1)
    assert np.array_equal(again["posterior"]["mean"], fit["posterior"]["mean"])


def test_draws_are_views_that_outlive_their_tree(groups, fit):
    draws = tracery.sample(groups, TREES, seed=1)["posterior"]["mean"].values
    gc.collect()
    tracery.sample(groups, TREES, seed=2)
    assert not draws.flags.owndata
    assert np.array_equal(draws, fit["posterior"]["mean"])


@pytest.mark.parametrize(
    ("function", "options"),
    [
        (tracery.svi, {"guide": "full_rank"}),
        (tracery.optimize, {"init_values": {"mean": np.ones(2)}}),
        (tracery.optimize, {"method": "laplace"}),
        (tracery.optimize, {"method": "pathfinder", "seed": np.int64(3)}),
    ],
)
def test_approximations(groups, function, options):
    assert means(function(groups, TREES, **options)) == pytest.approx(MEANS, abs=0.15)


def test_predicts_for_new_rows_and_from_the_prior(groups, fit):
    thinned = fit.isel(draw=slice(0, None, 2), missing_dims="ignore")
    new = tracery.predict(groups, thinned, pd.DataFrame({"group": ["Oak", "Elm"]}), group="new")
    assert new["new"]["y"].shape == (4, 500, 2)
    assert new["new"]["y"].std(("chain", "draw")).values == pytest.approx([1.22, 10], rel=0.1)
    assert new["new"]["draw"].equals(new["posterior"]["draw"])
    assert "new" not in thinned.children
    prior = tracery.predict(groups, None, TREES, draws=2000)
    assert prior["prior_predictive"]["mean"].std() == pytest.approx(10, rel=0.05)


def test_report_takes_a_tree_or_a_stored_fit(groups, fit, build, tmp_path):
    tracery.report(fit, tmp_path / "fit.html", groups, TREES, title="<Trees>")
    assert "<title>&lt;Trees&gt;" in (tmp_path / "fit.html").read_text()
    pd.DataFrame(TREES).to_csv(tmp_path / "trees.csv", index=False)
    words = ["sample", groups, "--data", "trees.csv", "--seed", "1", "--netcdf", "fit.nc"]
    subprocess.run([build / "tracery", *words], cwd=tmp_path, check=True, capture_output=True)
    stored = tracery.read_fit(tmp_path / "fit.nc")
    assert stored["posterior"]["mean"].identical(fit["posterior"]["mean"])
    with pytest.raises(ValueError, match="overwrite"):
        tracery.report(tmp_path / "fit.nc", tmp_path / "fit.nc")


def test_errors_are_exceptions_with_the_models_line(groups):
    with pytest.raises(tracery.ModelError, match=r"'y'.*groups\.cc:8"):
        tracery.sample(groups, {"group": [1]})
    with pytest.raises(tracery.ModelError, match="'y' must be real numbers"):
        tracery.sample(groups, TREES | {"y": np.ones(4) * 1j})
    with pytest.raises(tracery.ModelError, match="'y' is not an array"):
        tracery.sample(groups, TREES | {"y": [[1], [1, 2]]})
    with pytest.raises(ValueError, match="chains"):
        tracery.sample(groups, TREES, chains=0)
    with pytest.raises(TypeError, match="data must be"):
        tracery.sample(groups, [1, 2])


def test_a_doubtful_fit_warns(groups):
    with pytest.warns(tracery.FitWarning) as caught:
        tracery.sample(groups, TREES, draws=10)
    assert any("ESS" in str(each.message) for each in caught)
    assert {each.filename for each in caught} == {__file__}


def test_coords_and_dims_name_the_axes_and_a_wrong_one_loses_nothing(groups):
    rows = {"plot": [10, 20, 30, 40]}
    named = tracery.sample(groups, TREES, dims={"y": ["plot"]}, coords=rows)
    assert list(named["log_likelihood"]["y"]["plot"].values) == [10, 20, 30]
    with pytest.warns(tracery.FitWarning, match="3 labels for 'group'"):
        kept = tracery.sample(groups, TREES, coords={"group": list("abc")})
    assert means(kept) == pytest.approx(MEANS, abs=0.08)


def test_ctrl_c_from_another_thread_keeps_the_draws(groups, capsys, monkeypatch):
    """That thread runs only if the GIL is free. It waits for the bar to show draws."""
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    sampling = threading.Event()
    write = sys.stderr.write

    def watch(text):
        if "sampling" in text:
            sampling.set()
        return write(text)

    monkeypatch.setattr(sys.stderr, "write", watch)
    threading.Thread(
        target=lambda: sampling.wait() and os.kill(os.getpid(), signal.SIGINT), daemon=True
    ).start()
    with pytest.warns(tracery.FitWarning, match="Ctrl-C"):
        stopped = tracery.sample(groups, TREES, chains=1, draws=10**9, thin=1000, progress=True)
    assert stopped.attrs["stop_reason"] == "interrupted"
    assert 0 < stopped["posterior"].sizes["draw"] < 10**6
    assert "nuts:" in capsys.readouterr().err


def test_the_package_loads_neither_jax_nor_mpi(groups):
    code = f"""
import sys, tracery
tracery.sample({str(groups)!r}, {TREES!r})
assert "jax" not in sys.modules and "libmpi" not in open("/proc/self/maps").read()
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
