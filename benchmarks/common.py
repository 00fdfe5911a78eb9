"""What the benchmarks share: the data setting, timing and table output."""

import json
import os
import resource
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd


def data_folder():
    folder = os.environ.get("FCESQP_DATA")
    if not folder or not Path(folder).is_dir():
        sys.exit("Set FCESQP_DATA to the folder of public data sets (see docs/benchmarks.md).")
    return Path(folder)


def labelled_sets(folder):
    """Each CSV file's name, its columns but ``class`` as an array, and its classes as integers."""
    for path in sorted(folder.glob("*.csv*")):
        table = pd.read_csv(path)
        classes = pd.factorize(table.pop("class"))[0]
        yield path.name.split(".")[0], table.to_numpy(), classes


def timed(function, repeats=1, clock=time.perf_counter):
    """The result of ``function()`` and its median time in seconds, by default wall time."""
    seconds = []
    for _ in range(repeats):
        started = clock()
        result = function()
        seconds.append(clock() - started)
    return result, float(np.median(seconds))


def run_in_release(folder, script):
    """The JSON that ``script --json`` prints when it imports the checkout in ``folder``."""
    folder = Path(folder).resolve()
    env = os.environ | {"PYTHONPATH": os.pathsep.join([str(folder), str(folder / "solvers")])}
    done = subprocess.run(
        [sys.executable, script, "--json"], env=env, capture_output=True, check=True
    )
    return json.loads(done.stdout)


def cpu_timed(function, repeats=1):
    return timed(function, repeats, time.process_time)


def peak_gigabytes():
    """The most memory that this process has held."""
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / 1e9 if sys.platform == "darwin" else peak * 1024 / 1e9


def geometric_mean(values):
    return float(np.exp(np.mean(np.log(values))))


def markdown(frame):
    """``frame`` as a Markdown table, without its index, floats to four significant digits."""

    def line(cells):
        text = (f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in cells)
        return f"| {' | '.join('' if cell == 'nan' else cell for cell in text)} |"

    rows = [frame.columns, ["---"] * frame.shape[1], *frame.itertuples(index=False)]
    return "\n".join(line(row) for row in rows)
