"""The package on a Stan program, whose group means have known posteriors."""

import arviz
import pandas as pd
import pytest
import tracery

PROGRAM = """
data { int N; int J; array[N] int<lower=1, upper=J> group; vector[N] y; }
transformed data { real drawn = normal_rng(0, 1); print("rows: ", N); }
parameters { vector[J] centre; }
model { centre ~ normal(0, 10); y ~ normal(centre[group], 1); }
generated quantities { real again = normal_rng(centre[1], 2); real first = drawn; }
"""
TREES = {"N": 40, "J": 2, "group": [2, 1] * 20, "y": [3, -2, 5, 0] * 10}
MEANS = [-20 / 20.01, 80 / 20.01]


@pytest.fixture
def program(tmp_path):
    path = tmp_path / "trees.stan"
    path.write_text(PROGRAM)
    return path


def test_fit_has_the_programs_variables(program, capsys):
    fit = tracery.sample(program, TREES, seed=1)
    posterior = fit["posterior"]
    assert list(posterior.data_vars) == ["centre", "again", "first"]
    assert posterior["centre"].mean(("chain", "draw")).values == pytest.approx(MEANS, abs=0.03)
    assert float(posterior["again"].std()) == pytest.approx((4 + 1 / 20.01) ** 0.5, abs=0.1)
    assert arviz.loo(fit).n_data_points == 40
    assert capsys.readouterr().out == "rows: 40\n"


def test_categories_count_from_one(program):
    data = TREES | {"group": pd.Categorical(["Oak", "Ash"] * 20)}
    assert tracery.optimize(program, data)["posterior"]["centre"].values.ravel() == pytest.approx(
        MEANS
    )


def test_seed_reaches_transformed_data(program):
    def first(seed):
        return float(tracery.sample(program, TREES, seed=seed)["posterior"]["first"][0, 0])

    assert first(1) == first(1) != first(2)


def test_errors_show_the_line(program):
    with pytest.raises(tracery.ModelError, match=r"trees\.stan:2:\d+.*group"):
        tracery.sample(program, TREES | {"J": 1})
