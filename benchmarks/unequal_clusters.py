"""Native on 3,000 objects in 100 very unequal clusters, with seven identical members against three.

    python -m benchmarks.unequal_clusters [FOLDER]

FOLDER is a checkout of an earlier release to compare with, which takes two minutes. Releases may
form R differently, so the objectives are compared on a given matrix. Times are CPU seconds.
"""

import json
import sys
import time

import numpy as np
import pandas as pd

import fcesqp_model as fc

M, K = 3000, 100


def jobs():
    """Two unrelated partitions with sizes ∝ 1/rank: as members, and as a co-association."""
    rng, shares = np.random.default_rng(0), 1 / np.arange(1, K + 1)
    seven, three = (np.r_[:K, rng.choice(K, M - K, p=shares / shares.sum())] for _ in range(2))
    three = rng.permutation(three)
    yield "consensus", fc.consensus, [seven] * 7 + [three] * 3, {}
    (a, b), counts = np.unique([seven, three], axis=1, return_counts=True)
    matrix = 0.7 * (a[:, None] == a) + 0.3 * (b[:, None] == b)
    start = 0.7 * np.eye(K)[a] + 0.3 / K
    yield "solve_matrix", fc.solve_matrix, matrix, {"object_weights": counts, "start": start}


def measure():
    fc.consensus([np.arange(60) % 3, np.arange(60) % 6], 3, solver="native")  # compiles
    rows = []
    for name, solve, given, more in jobs():
        began = time.process_time()
        found = solve(given, K, solver="native", progress=False, **more)
        iterations = getattr(found, "solution", found).iterations
        rows.append(
            [name, time.process_time() - began, iterations, found.objective if more else np.nan]
        )
    return rows


def main():
    from .common import markdown, run_in_release

    table = pd.DataFrame(measure(), columns=["call", "seconds", "iterations", "objective"])
    if len(sys.argv) > 1:
        earlier = pd.DataFrame(run_in_release(sys.argv[1], __file__), columns=table.columns)
        table = table.merge(earlier, on="call", suffixes=("", ", earlier"))
        table["speed-up"] = table["seconds, earlier"] / table["seconds"]
        table["objective"] = [
            f"{r - 1:+.2%}" for r in table.objective / table.pop("objective, earlier")
        ]
    print(markdown(table).replace("+nan%", ""))


if __name__ == "__main__":
    print(json.dumps(measure())) if sys.argv[1:] == ["--json"] else main()
