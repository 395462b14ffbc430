"""The real pprof opens what `inspect --pprof` writes."""

import re
import subprocess

import pytest


@pytest.fixture(scope="module")
def inspected(tracery, folder):
    """The printed statistics, and a function that gives pprof's report on the profile."""
    profile = folder / "profile.pb.gz"
    printed = tracery.run("examples/eight_schools", "inspect", "--rows", "0", "--pprof", profile)

    def pprof(*flags):
        command = ["go", "tool", "pprof", "-nodefraction=0", *flags, profile]
        result = subprocess.run(command, check=True, capture_output=True, text=True)
        assert not result.stderr
        return result.stdout

    return printed, pprof


def total_of(report):
    return int(re.search(r"of (\d+) total", report)[1])


def test_counts_are_those_that_inspect_prints(inspected):
    printed, pprof = inspected
    report = pprof("-top", "-sample_index=equations")
    assert total_of(report) == int(re.search(r"(\d+) equations", printed)[1])
    additions = re.search(r"^ *(\d+) .* add$", report, re.MULTILINE)[1]
    assert re.search(rf"^ *{additions} .* add$", printed, re.MULTILINE)


def test_work_is_a_second_kind_of_sample(inspected):
    _, pprof = inspected
    work, equations = (pprof("-top", f"-sample_index={kind}") for kind in ("flops", "equations"))
    assert total_of(work) > total_of(equations)


def test_lines_and_sites_are_the_users(inspected):
    _, pprof = inspected
    assert re.search(r"eight_schools\.cc:\d+", pprof("-top", "-lines"))
    assert re.search(r": tau$", pprof("-tags"), re.MULTILINE)
