"""What the representative route gives away in Eq. 18's objective, at M = 5,000.

The reference is the better of two all-pairs solves run to convergence: one from k-means starts,
and one from the route's own answer.
"""

import itertools

import pandas as pd

import fcesqp_model as fc

from .blobs import N_BLOBS, Blobs
from .common import markdown, timed

BLOBS = {"separated": 2.0, "overlapping": 1.0}


def main():
    rows = []
    for (name, spread), seed in itertools.product(BLOBS.items(), range(300, 303)):
        members, _ = Blobs(True, seed, spread).ensemble(5000)
        ours, seconds = timed(lambda m=members: fc.consensus(m, N_BLOBS), 3)
        matrix = fc.preprocessing.target_matrix(members, N_BLOBS)
        cold, all_pairs_seconds = timed(lambda r=matrix: fc.solve_matrix(r, N_BLOBS))
        warm = fc.solve_matrix(matrix, N_BLOBS, start=ours.membership)
        row = {"blobs": name, "seed": seed, "route": ours.route, "seconds": seconds}
        row |= {"all pairs, seconds": all_pairs_seconds}
        row |= {"converged": all(r.status.endswith("optimal") for r in (cold, warm))}
        row["mean residual"] = ours.objective / len(matrix) ** 2
        row["all pairs, mean residual"] = min(cold.objective, warm.objective) / len(matrix) ** 2
        rows.append(row)
    print(markdown(pd.DataFrame(rows)))


if __name__ == "__main__":
    main()
