"""NSGA-II + FCM on the 38 × 100 leukemia data, under each reading of the paper.

python -m benchmarks.leukemia [--runs 21] [READING ...]

Classes only score what the search returns. Each reading takes about a minute of one core.
"""

import argparse
from itertools import combinations_with_replacement, product

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score, rand_score

import fcesqp_model as fc

from .common import data_folder, markdown

PRINTED = {
    "distance": "plain",
    "exponent": "fuzzifier",
    "scaling": "table",
    "start": "highest",
    "min_features": 1,
}
READINGS = {
    "default": {},
    "plain-distance": {"distance": "plain"},
    "exponent-m": {"exponent": "fuzzifier"},
    "table-maximum": {"scaling": "table"},
    "highest-start": {"start": "highest"},
    "printed": PRINTED,
    "printed-rare-mutation": PRINTED | {"mutation": "individual"},
    "printed-held-at-34": PRINTED | {"n_clusters": 2, "min_features": 34},
    "printed-held-at-44": PRINTED | {"n_clusters": 3, "min_features": 44},
    "index-on-all": {"index_on": "all"},
    "index-on-all-k2": {"index_on": "all", "n_clusters": 2},
}


def solutions(X, classes, options, runs):
    """A row for each Pareto solution of each run. At K = 2 the two kinds of ALL are one class."""
    rows = []
    for run in range(runs):
        search = fc.NSGAFuzzyCMeans(random_state=run, **options).fit(X)
        table = search.pareto_table().assign(run=run)
        for name, score in (("ari", adjusted_rand_score), ("rand", rand_score)):
            table[name] = [
                score(classes == "AML" if s.n_clusters == 2 else classes, s.labels)
                for s in search.pareto_
            ]
        rows.append(table)
    return pd.concat(rows, ignore_index=True)


def best_on_set(table):
    """For K = 2 and 3: the mean over runs of the best index, and of the fewest features for it."""
    for k in (2, 3):
        at_k = table[table.n_clusters == k]
        if len(at_k):
            best = at_k.loc[at_k.groupby("run").ari.idxmax()]
            yield {
                "K": k,
                "runs with this K": len(best),
                "adjusted Rand": f"{best.ari.mean():.2f}",
                "features": f"{best.n_features.mean():.1f}",
                "best run": f"{best.ari.max():.2f}",
                "plain Rand": f"{best['rand'].mean():.2f}",
            }


def picked(table):
    chosen = table[table.picked]
    return {
        "Pareto points": f"{len(table) / len(chosen):.1f}",
        "commonest K": chosen.n_clusters.mode()[0],
        "features": f"{chosen.n_features.mean():.1f}",
        "median m": f"{chosen.fuzzifier.median():.2f}",
        "median Xie-Beni": f"{chosen.xie_beni.median():.2g}",
        "adjusted Rand": f"{chosen.ari.mean():.2f}",
    }


def attainable(classes, most_errors=2):
    """The range of each index over all partitions that misplace a given number of objects."""
    truth = pd.factorize(classes)[0]
    k = truth.max() + 1
    moves = [(a, b) for a, b in product(range(k), repeat=2) if a != b]
    for errors in range(1, most_errors + 1):
        scores = []
        for chosen in combinations_with_replacement(moves, errors):
            labels = truth.copy()
            for n, (source, target) in enumerate(chosen):
                labels[np.flatnonzero(truth == source)[n]] = target
            scores.append((adjusted_rand_score(truth, labels), rand_score(truth, labels)))
        low, high = np.min(scores, axis=0), np.max(scores, axis=0)
        yield {
            "K": k,
            "misplaced": errors,
            "accuracy": f"{1 - errors / len(truth):.0%}",
            "adjusted Rand": f"{low[0]:.3f} to {high[0]:.3f}",
            "plain Rand": f"{low[1]:.3f} to {high[1]:.3f}",
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("readings", nargs="*", default=READINGS, help=", ".join(READINGS))
    parser.add_argument("--runs", type=int, default=21)
    args = parser.parse_args()
    X = pd.read_csv(data_folder() / "leukemia" / "golub_train_38x100.csv")
    classes = X.pop("class")
    tables = {name: solutions(X, classes, READINGS[name], args.runs) for name in args.readings}
    sections = {
        "Best on the Pareto set (published: 0.96 with 34 features, 0.93 with 44)": [
            {"reading": name} | row for name, table in tables.items() for row in best_on_set(table)
        ],
        "Picked without labels": [{"reading": name} | picked(t) for name, t in tables.items()],
        "Values that the indices can take": [*attainable(classes == "AML"), *attainable(classes)],
    }
    for title, rows in sections.items():
        print(f"{title}\n\n{markdown(pd.DataFrame(rows))}\n")


if __name__ == "__main__":
    main()
