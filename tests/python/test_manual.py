"""The manual's Python examples run as they stand."""

import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(("page", "row"), [("README.md", "theta[7]"), ("docs/python.md", "[west]")])
def test_example_prints_its_summary(page, row, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("example.py").write_text(
        re.search("```python\n(.*?)```", (ROOT / page).read_text(), re.S)[1]
    )
    runpy.run_path("example.py")
    assert row in capsys.readouterr().out
