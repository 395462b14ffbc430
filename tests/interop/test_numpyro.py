"""Models imported from NumPyro, against JAX."""

import json
import os
import subprocess
import sys
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
import numpyro_examples as examples
import pytest
import race
from jax.scipy.special import log_ndtr
from tracery._importer.latents import winding_angles
from tracery_from_numpyro import main, save_program

numpyro.enable_x64()

MODELS = """
import jax
import numpy as np
import numpyro.distributions as dist
from numpyro import factor, param, plate, sample

def by_name(y, scale=1.0):
    sample("y", dist.Normal(sample("mean", dist.Normal(0, 100)), scale), obs=y)

def by_dict(data):
    by_name(data["y"], data["scale"])

def discrete():
    sample("coin", dist.Poisson(0.5))

def subsampled():
    with plate("rows", 10, subsample_size=2):
        sample("x", dist.Normal())

def one_based():
    effect = sample("effect", dist.Normal().expand([3]))
    sample("y", dist.Normal(effect[np.array([1, 2, 3])]), obs=1)

def with_param():
    sample("x", dist.Normal(param("centre", 1.0)))

def unsupported():
    x = sample("x", dist.Normal())
    factor("f", jax.lax.nextafter(x, 1.0))
"""


def assert_matches_jax(tracery, folder, model, *arguments):
    with winding_angles():
        expected = examples.by_jax(model, *arguments)
    program, positions = folder / "model.bin", folder / "positions.json"
    save_program(program, model, *arguments)
    positions.write_text(json.dumps([point["position"] for point in expected]))
    found = tracery.run("tests/interop/interop_programs", "evaluate", program, positions)
    for ours, theirs in zip(json.loads(found), expected, strict=True):
        assert np.isfinite([theirs["log_density"], *theirs["gradient"]]).all()
        for figure in "log_density", "gradient":
            assert ours[figure] == pytest.approx(theirs[figure], rel=1e-9, abs=1e-9)
        assert ours["values"].keys() == theirs["values"].keys()
        for name, values in theirs["values"].items():
            assert ours["values"][name] == pytest.approx(values, rel=1e-9, abs=1e-9), name


@pytest.mark.parametrize("model", examples.MODELS)
def test_model_matches_jax(tracery, tmp_path, model):
    assert_matches_jax(tracery, tmp_path, model)


@pytest.mark.skipif(not race.MODELS.exists(), reason=race.ABSENT)
@pytest.mark.parametrize("name", race.NAMES)
def test_race_model_matches_jax(tracery, tmp_path, name):
    assert_matches_jax(tracery, tmp_path, *race.load(name))


@pytest.fixture
def convert(tmp_path, monkeypatch):
    """Runs the script's command line in a folder that has models.py and data.json."""
    monkeypatch.chdir(tmp_path)
    Path("models.py").write_text(MODELS)
    data = {"y": [4, 6, 5, 5], "scale": 0.1, "N": 4}
    Path("data.json").write_text(json.dumps(data), encoding="utf-8-sig")
    return lambda *words: main(["--output", "model.bin", *words])


def sample_program():
    tool = Path(os.environ["TRACERY_BUILD"]) / "tracery"
    command = [tool, "sample", "--program", "model.bin"]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize("function", ["by_name", "by_dict"])
def test_script_writes_what_tracery_samples(convert, function):
    script = Path(os.environ["TRACERY_BUILD"]) / "tracery-from-numpyro"
    words = [f"models.py:{function}", "--data", "data.json", "--output", "model.bin"]
    subprocess.run(
        [sys.executable, script, *words], check=True, env=os.environ | {"PYTHONPATH": ""}
    )
    rows = [line.split() for line in sample_program().stdout.splitlines()]
    mean, sd = next(row[1:3] for row in rows if row[:1] == ["mean"] and row[1] != "sd")
    assert (float(mean), float(sd)) == pytest.approx((5, 0.05), abs=0.011)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["models.py"], "FILE.py:FUNCTION"),
        (["other.py:f"], "no file other.py"),
        (["models.py:by_nmae"], "no function 'by_nmae'. It has: by_dict, by_name"),
        (["models.py:by_name"], "missing a required argument: 'y'"),
        (["models.py:by_name", "--data", "models.py"], "cannot read models.py as JSON"),
        (["models.py:by_name", "--data", "data.json", "--output", "no/file"], "cannot write no/"),
        (["models.py:discrete"], "'coin' is discrete"),
        (["models.py:subsampled"], "'rows' subsamples"),
        (["models.py:one_based"], "index 3 is out of range for size 3"),
        (["models.py:with_param"], "param 'centre'"),
        (["models.py:unsupported"], rf"'nextafter'.*models.py:{len(MODELS.splitlines())}"),
    ],
)
def test_error_names_its_cause_and_keeps_the_old_file(convert, words, message):
    Path("model.bin").write_text("earlier")
    with pytest.raises(SystemExit, match=message):
        convert(*words)
    assert Path("model.bin").read_text() == "earlier"


def derivatives_of_known_functions():
    x = numpyro.sample("x", dist.Normal().expand([2]))
    for k, function in enumerate([log_ndtr, jax.nn.relu, lambda at: jnp.logaddexp(at, 1.0)]):
        numpyro.factor(f"slope_{k}", jax.jit(jax.grad(function))(x[0]) * x[1])


def one_triangle():
    lower = jnp.array([[2.0, 0.0], [jnp.tanh(numpyro.sample("r", dist.Normal())), 1.0]])
    numpyro.deterministic("factor", jnp.linalg.cholesky(lower, symmetrize_input=False))


def mapped_solve():
    scales = numpyro.sample("s", dist.LogNormal().expand([3]))
    solved = jax.vmap(lambda s: jnp.linalg.solve(jnp.array([[0.1, s], [2, -1]]), jnp.ones(2)))
    numpyro.factor("f", -jnp.square(solved(scales)).sum())


def clipped_on_request():
    effect = numpyro.sample("effect", dist.Normal().expand([3]))
    numpyro.factor("f", effect.at[np.array([1, 2, 3])].get(mode="clip").sum())


@pytest.mark.parametrize(
    "model", [derivatives_of_known_functions, one_triangle, mapped_solve, clipped_on_request]
)
def test_look_alike_matches_jax(tracery, tmp_path, model):
    assert_matches_jax(tracery, tmp_path, model)
