"""The race's NumPyro models and data, from $TRACERY_RACE. They are not part of the project."""

import os
from pathlib import Path

from tracery._data import read_json
from tracery_from_numpyro import load_model

FOLDER = Path(os.environ.get("TRACERY_RACE", Path(__file__).parents[3] / "shared" / "race"))
MODELS = FOLDER / "numpyro_models.py"
ABSENT = f"there is no {MODELS}; set TRACERY_RACE to the race's folder"
NAMES = (
    *("eight_schools", "radon", "diamonds", "wells", "irt", "gauss_mix", "gp_poisson"),
    *("garch", "arma", "hmm", "volatility"),
)


def load(name):
    return load_model(f"{MODELS}:{name}"), read_json(FOLDER / "data" / f"{name}.json")
