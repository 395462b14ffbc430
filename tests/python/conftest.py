"""`./dev python` has built the shared objects in $TRACERY_BUILD, and installed the package."""

import os
import warnings
from pathlib import Path

import pytest
import tracery

pytest.register_assert_rewrite("densities")


@pytest.fixture(scope="session")
def build():
    return Path(os.environ["TRACERY_BUILD"])


@pytest.fixture(scope="session")
def groups(build):
    return build / "tests/shared_models/groups.so"


@pytest.fixture(autouse=True)
def quiet_fits():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", tracery.FitWarning)
        yield
