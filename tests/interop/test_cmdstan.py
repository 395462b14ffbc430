"""CmdStanPy and stansummary read Tracery's Stan CSV files, and Tracery reads CmdStan's."""

import os
import subprocess
from pathlib import Path

import cmdstanpy
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

PROGRAM = """
parameters { real mu; real<lower=0> tau; matrix[2, 3] m; }
model {
  mu ~ normal(3, 1);
  tau ~ exponential(1);
  to_vector(m) ~ normal(linspaced_vector(6, 1, 6), 1);
}
generated quantities { int count = poisson_rng(tau); }
"""


def test_cmdstanpy_reads_every_draw(fits, folder, run):
    theirs = cmdstanpy.from_csv(sorted(str(path) for path in (folder / run).glob("*.csv")))
    assert (theirs.chains, theirs.num_draws_sampling) == (fits[run]["chains"], fits[run]["draws"])
    for name, site in fits[run]["sites"].items():
        assert_array_equal(theirs.stan_variable(name).ravel(), site["values"])
    assert theirs.stan_variable("m").shape[1:] == (2, 3)
    assert (theirs.step_size > 0).all()


def test_stansummary_agrees(fits, folder, run, tmp_path):
    program = Path(cmdstanpy.cmdstan_path()) / "bin" / "stansummary"
    table = tmp_path / "summary.csv"
    files = sorted((folder / run).glob("*.csv"))
    subprocess.run([program, "--sig_figs=12", f"--csv_filename={table}", *files], check=True)
    theirs = pd.read_csv(table, comment="#", index_col="name")
    for row, name, element in ("mu", "mu", 0), ("theta[2]", "theta", 1), ("m[2,1]", "m", 3):
        ours = [fits[run]["sites"][name][figure][element] for figure in ("mean", "sd", "r_hat")]
        assert_allclose(theirs.loc[row, ["Mean", "StdDev", "R_hat"]], ours, rtol=1e-8)


def test_stans_readers_take_a_dotted_name(fits, folder):
    files = sorted(str(path) for path in (folder / "masked").glob("*.csv"))
    (draws,) = cmdstanpy.from_csv(files).stan_variables().values()
    assert_array_equal(draws.ravel(), fits["masked"]["sites"]["beta.age"]["values"])
    program = Path(cmdstanpy.cmdstan_path()) / "bin" / "stansummary"
    subprocess.run([program, *files], check=True, timeout=20)


@pytest.fixture(scope="module")
def model():
    """Kept in the build folder, since it takes long to compile."""
    source = Path(os.environ["TRACERY_BUILD"]) / "tests" / "interop" / "tiny.stan"
    if not source.exists() or source.read_text() != PROGRAM:
        source.write_text(PROGRAM)
    return cmdstanpy.CmdStanModel(stan_file=source, cpp_options={"O": "0"})


@pytest.mark.parametrize("options", [{}, {"thin": 3, "save_warmup": True}, {"metric": "dense_e"}])
def test_reads_what_cmdstan_writes(tracery, model, options, tmp_path):
    theirs = model.sample(chains=2, seed=1, output_dir=tmp_path, show_progress=False, **options)
    ours = tracery.read(tmp_path)
    assert set(ours["sites"]) == {"mu", "tau", "m", "count"}
    for name, site in ours["sites"].items():
        assert_array_equal(site["values"], theirs.stan_variable(name).ravel())
    row = theirs.summary(sig_figs=12).loc["m[2,1]"]
    tracery.assert_prints(
        tmp_path, "m[1,0]", mean=row["Mean"], sd=row["StdDev"], r_hat=row["R_hat"]
    )
