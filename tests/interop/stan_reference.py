"""Writes tests/reference/stan/: what CmdStan gives for the programs of tests/stan/programs/.

Each file has a draw with all of its columns, and the log density and its gradient at that draw
and another.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]


def last_row(path):
    lines = [line for line in path.read_text().splitlines() if not line.startswith("#")]
    return dict(zip(lines[0].split(","), map(float, lines[-1].split(",")), strict=True))


def point_of(program, seed):
    draw, density = program.with_suffix(".draw.csv"), program.with_suffix(".density.csv")
    for arguments, output in (
        (["sample", "algorithm=fixed_param", "num_warmup=0", "num_samples=1", "init=0.8"], draw),
        (["log_prob", f"constrained_params={draw}"], density),
    ):
        command = [program, *arguments, "random", f"seed={seed}", "output", f"file={output}"]
        subprocess.run([*command, "sig_figs=17"], check=True, stdout=subprocess.DEVNULL)
    columns = {name: value for name, value in last_row(draw).items() if not name.endswith("__")}
    log_density, *gradient = last_row(density).values()
    return {
        "names": " ".join(columns),
        "values": list(columns.values()),
        "log_density": log_density,
        "gradient": gradient,
    }


def main(cmdstan, names):
    with tempfile.TemporaryDirectory() as folder:
        work = Path(shutil.copytree(TESTS / "stan/programs", Path(folder) / "programs"))
        for name in names or sorted(path.stem for path in work.glob("*.stan")):
            flags = f"STANCFLAGS=--include-paths={work}"
            subprocess.run(["make", "-s", "-C", cmdstan, flags, work / name], check=True)
            points = [point_of(work / name, seed) for seed in (1, 2)]
            del points[1]["names"]
            (TESTS / f"reference/stan/{name}.json").write_text(json.dumps(points) + "\n")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
