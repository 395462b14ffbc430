"""Runs Tracery's programs, which ./dev interop has built in $TRACERY_BUILD."""

import json
import os
import subprocess
from pathlib import Path

import pytest


class Tracery:
    def run(self, program, *arguments):
        command = [Path(os.environ["TRACERY_BUILD"]) / program, *arguments]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout

    def read(self, path):
        return json.loads(self.run("tests/interop/interop_fits", "read", path))

    def summary(self, path):
        """The table of `tracery summary`, by row and column."""
        rows = [line.split() for line in self.run("tracery", "summary", path).splitlines()]
        header = next(row for row in rows if row[:2] == ["mean", "sd"])
        table = [row for row in rows if len(row) == len(header) + 1]
        return {name: dict(zip(header, cells, strict=True)) for name, *cells in table}

    def assert_prints(self, path, row, **figures):
        printed = self.summary(path)[row]
        for column, figure in figures.items():
            last_place = 10.0 ** -len(printed[column].partition(".")[2])
            assert float(printed[column]) == pytest.approx(figure, abs=last_place / 2), column


@pytest.fixture(scope="session")
def tracery():
    return Tracery()


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fits")


@pytest.fixture(scope="session")
def fits(tracery, folder):
    """Tracery's figures for each fit that it has written to `folder`."""
    return json.loads(tracery.run("tests/interop/interop_fits", "write", folder))


@pytest.fixture(params=["whole", "thinned", "stopped", "enough"])
def run(request):
    return request.param
