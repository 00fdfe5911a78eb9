"""Whether memberships say how far the answer holds with other members, and what Eq. 18 adds.

python -m benchmarks.confidence [--draws N] [--seed N]

A draw makes two ensembles of the same objects that share no member. Each one's consensus is judged
by the other's labels. docs/quality.md defines the columns.
"""

import argparse
import warnings
import zlib

import numpy as np
import pandas as pd
from joblib import Parallel, delayed, parallel_config
from scipy.optimize import linear_sum_assignment

import fcesqp_model as fc
from fcesqp_model.metrics import nmi

from .common import data_folder, labelled_sets, markdown
from .pools import MEMBERS, rival_scores

OBJECTS, SURE = 800, 0.95


def from_pool(pool, classes, rng):
    rows = rng.choice(len(pool), min(len(pool), OBJECTS), replace=False)
    halves = rng.choice(pool.shape[1], (2, MEMBERS), replace=False)
    ensembles = [fc.Ensemble.from_labels(pool[np.ix_(rows, half)]) for half in halves]
    return ensembles, pd.factorize(classes[rows])[0]


def from_features(features, classes, rng):
    seeds = rng.integers(2**30, size=2).tolist()
    return [fc.make_ensemble(features, protocol="paper", random_state=s) for s in seeds], classes


def renamed(labels, like, k):
    """``labels`` with the names under which most of them equal ``like``."""
    return linear_sum_assignment(np.eye(k)[labels].T @ np.eye(k)[like], maximize=True)[1][labels]


def judge(membership, other, classes):
    k, labels, top = membership.shape[1], membership.argmax(axis=1), membership.max(axis=1)
    again = renamed(other.argmax(axis=1), labels, k)
    return {
        "NMI": nmi(labels, classes),
        "repeat": np.mean(again == labels),
        "confidence": top.mean(),
        "sure": np.mean(top >= SURE),
        "flips": np.mean((top >= SURE) & (again != labels)),
        "Brier": np.square(membership - np.eye(k)[again]).sum(axis=1).mean(),
        "empty": float(len(np.unique(labels)) < k),
    }


def draw_pair(make, name, table, classes, seed):
    warnings.simplefilter("ignore", fc.FcesqpWarning)
    rng = np.random.default_rng([*seed, zlib.crc32(name.encode())])
    ensembles, classes = make(table, classes, rng)
    k = int(classes.max()) + 1
    results = [fc.consensus(e, k, solver="native", progress=False) for e in ensembles]
    targets = [result._extension.target for result in results]
    votes = [t.vote(t.transform(e.members)) for t, e in zip(targets, ensembles, strict=True)]
    rows = []
    for a, b in ((0, 1), (1, 0)):
        labels, vote = results[a].labels, judge(votes[a], votes[b], classes)
        rows.append(
            {"set": name, **rival_scores(ensembles[a], classes, seed[1])}
            | judge(results[a].membership, results[b].membership, classes)
            | {f"vote's {column}": vote[column] for column in ("NMI", "Brier")}
            | {"changed": np.mean(renamed(votes[a].argmax(axis=1), labels, k) != labels)}
            | {"pooled": float(targets[a].is_pooled)}
        )
    return rows


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--draws", type=int, default=10, help="pairs per set (default: 10)")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    for folder, make in (("pools", from_pool), ("paper", from_features)):
        with parallel_config("loky", inner_max_num_threads=1):
            pairs = Parallel(-1)(
                delayed(draw_pair)(make, *found, (args.seed, draw))
                for found in labelled_sets(data_folder() / folder)
                for draw in range(args.draws)
            )
        table = pd.DataFrame([row for pair in pairs for row in pair]).groupby("set").mean()
        table.loc["mean"] = table.mean()
        table["flips"] /= table["sure"].clip(lower=1e-9)
        print(markdown(table.map("{:.3f}".format).reset_index()), end="\n\n")


if __name__ == "__main__":
    main()
