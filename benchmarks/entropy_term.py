"""IPOPT on models with an entropy term, which native cannot take.

    python -m benchmarks.entropy_term [FOLDER]

FOLDER is a checkout of an earlier release, to compare with on the full form. Times are CPU seconds
of `solve_model`.
"""

import json
import sys
import time

import pandas as pd
import pyomo.environ as pyo

import fcesqp_model as fc

if __package__:
    from .common import markdown, run_in_release
    from .edited_models import K, customers
else:  # as a script, on an earlier release
    from edited_models import K, customers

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


def main(folders):
    table = pd.DataFrame(measure_all([*FULL, COMPACT]))
    table.insert(1, "form", ["full"] * len(FULL) + ["compact"])
    for folder in folders:
        earlier = pd.DataFrame(run_in_release(folder, __file__))
        table["earlier seconds"] = earlier["seconds"]
        table["speed-up"] = earlier["seconds"] / table["seconds"]
        table["objective above"] = table["objective"] - earlier["objective"]
    print(markdown(table))


if __name__ == "__main__":
    print(json.dumps(measure_all(FULL))) if sys.argv[1:] == ["--json"] else main(sys.argv[1:2])
