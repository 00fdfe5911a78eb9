"""The first and later runs of ``fcesqp solve`` on the example, beside importing its libraries.

python -m benchmarks.start_up

Each is a whole process. A first run has an empty cache of compiled kernels.
"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from .common import markdown, timed

IMPORTS = ["-c", "import pandas, numba, pyomo.environ, casadi"]
EXAMPLE = Path(__file__).parents[1] / "examples/ensemble.csv"
SOLVE = ["-m", "fcesqp_model", "solve", str(EXAMPLE), "-k", "3"]


def run(words, cache):
    environment = os.environ | {"NUMBA_CACHE_DIR": cache}
    subprocess.run([sys.executable, *words], check=True, capture_output=True, env=environment)


def first_run():
    with TemporaryDirectory() as cache:
        run(SOLVE, cache)


def main():
    with TemporaryDirectory() as cache:
        run(SOLVE, cache)
        seconds = {
            "importing pandas, numba, pyomo.environ and casadi": timed(
                lambda: run(IMPORTS, cache), 5
            ),
            "the first run": timed(first_run, 3),
            "a later run": timed(lambda: run(SOLVE, cache), 5),
        }
    table = pd.DataFrame([(name, s) for name, (_, s) in seconds.items()], columns=["", "seconds"])
    print(markdown(table.assign(ratio=table["seconds"] / table["seconds"][0]).round(2)))


if __name__ == "__main__":
    main()
