"""IPOPT on models with an entropy term, which native cannot take.

    python -m benchmarks.entropy_term [FOLDER]

FOLDER is a checkout of an earlier release, to compare with on the full form. Times are CPU seconds
of `solve_model`.
"""

import json
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pyomo.environ as pyo

import fcesqp_model as fc

from .common import markdown
from .edited_models import K, customers

FULL, COMPACT = (100, 200, 300), 3000


def measure(size):
    """The weight of the entropy grows with M, as each object's share of the loss does."""
    model = fc.build_model(customers(size, seed=1)[0], K)
    model.objective.expr += size / 50 * sum(p * pyo.log(p) for p in model.membership.values())
    began = time.process_time()
    found = fc.solve_model(model, "ipopt")
    seconds = time.process_time() - began
    return {"M": size, "status": found.status, "objective": found.objective, "seconds": seconds}


def measure_all(sizes):
    measure(20)  # imports and compilation
    return [measure(size) for size in sizes]


def measure_release(folder):
    """The same measurements by a child process, which finds the release's package first."""
    paths = [str(folder), str(folder / "solvers")]
    code = (
        f"import sys, json, {__package__}; sys.path[:0] = {paths}\n"
        f"from {__spec__.name} import FULL, measure_all; print(json.dumps(measure_all(FULL)))"
    )
    done = subprocess.run([sys.executable, "-c", code], stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout)


def main(folders):
    table = pd.DataFrame(measure_all([*FULL, COMPACT]))
    table.insert(1, "form", ["full"] * len(FULL) + ["compact"])
    for folder in folders:
        earlier = pd.DataFrame(measure_release(Path(folder).resolve()))
        table["earlier seconds"] = earlier["seconds"]
        table["speed-up"] = earlier["seconds"] / table["seconds"]
        table["objective above"] = table["objective"] - earlier["objective"]
    print(markdown(table))


if __name__ == "__main__":
    main(sys.argv[1:2])
