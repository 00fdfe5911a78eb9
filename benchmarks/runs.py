"""From a folder of ADMIXTURE runs to modes and a consensus for each K, beside Clumppling.

python -m benchmarks.runs CLUMPPLING_PYTHON

Clumppling needs an environment of its own, whose Python is the argument. Both run as whole
processes and draw no figures. Each runs once first, so that caches are warm.
"""

import json
import subprocess
import sys
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from .common import data_folder, markdown, timed


def run(*words):
    return subprocess.run(list(map(str, words)), check=True, capture_output=True, text=True).stdout


def ours(folder):
    command = [sys.executable, "-m", "fcesqp_model", "solve", folder / "runs", "-k", "2-5"]
    found = json.loads(run(*command, "--own-runs", "--json", "-o", folder / "consensus.Q"))
    return {f"K = {k}": [len(mode) for mode in r["modes"]] for k, r in found["results"].items()}


def theirs(python, folder):
    options = ["-f", "admixture", "--extension", ".Q", "-v", "False"]
    run(python, "-m", "clumppling", "-i", folder / "runs", "-o", folder / "out", *options)
    table = pd.read_csv(folder / "out/modes/mode_stats.txt")
    sizes = table.groupby(table["Mode"].str.extract(r"K(\d+)")[0])["Size"]
    return {f"K = {k}": sorted(found, reverse=True) for k, found in sizes}


def main(python):
    rows = []
    with TemporaryDirectory() as name:
        folder = Path(name)
        zipfile.ZipFile(data_folder() / "runs/capeverde.zip").extractall(folder / "runs")
        tools = {"fcesqp": lambda: ours(folder), "Clumppling": lambda: theirs(python, folder)}
        for tool, solve in tools.items():
            solve()
            modes, seconds = timed(solve, 3 if tool == "fcesqp" else 1)
            sizes = {k: ", ".join(map(str, found)) for k, found in modes.items()}
            rows.append({"tool": tool, "seconds": seconds} | sizes)
    print(markdown(pd.DataFrame(rows)))
    print(f"\nSpeed-up: {rows[1]['seconds'] / rows[0]['seconds']:.1f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
