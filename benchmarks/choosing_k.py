"""Automatic K from features: on single clouds, on separated blobs, and on labelled sets.

python -m benchmarks.choosing_k [--seed 500]
"""

import argparse
import itertools
import warnings

import numpy as np
import pandas as pd
from sklearn import datasets

import fcesqp_model as fc

from .common import data_folder, labelled_sets, markdown


def fitted(X, seed, k="auto"):
    return fc.FCESQP(k, solver="native", random_state=seed).fit(X)


def clouds(rng):
    for dimensions, size in itertools.product((2, 3, 5, 10, 20), (60, 150, 400, 1200)):
        shape, mixing = (size, dimensions), rng.normal(size=(dimensions, dimensions))
        yield "round Gaussian cloud", rng.normal(size=shape), 1
        yield "stretched Gaussian cloud", rng.normal(size=shape) @ mixing, 1
        yield "uniform cube", rng.random(shape), 1


def blobs(rng):
    """Unit Gaussians of 30 to 150 objects, whose centres are at least eight apart."""
    for k, dimensions, _ in itertools.product(range(2, 11), (2, 5, 10, 20), range(2)):
        centres = []
        while len(centres) < k:
            centre = rng.uniform(-1, 1, dimensions) * max(8, 9 * k ** (1 / dimensions))
            if all(np.linalg.norm(centre - other) >= 8 for other in centres):
                centres.append(centre)
        X = np.repeat(centres, rng.integers(30, 151, k), axis=0)
        yield "separated blobs", X + rng.normal(size=X.shape), k


def real_sets():
    yield from labelled_sets(data_folder() / "paper")
    yield "breast cancer (diagnostic)", *datasets.load_breast_cancer(return_X_y=True)
    yield "digits", *datasets.load_digits(return_X_y=True)
    yield "moons", *datasets.make_moons(600, noise=0.07, random_state=0)
    yield "circles", *datasets.make_circles(600, noise=0.05, factor=0.4, random_state=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=500)
    seed = parser.parse_args().seed
    warnings.simplefilter("ignore", fc.FcesqpWarning)
    rng = np.random.default_rng(seed)
    trials = [
        (name, fitted(X, seed).n_clusters_ == k) for name, X, k in (*clouds(rng), *blobs(rng))
    ]
    right = pd.DataFrame(trials, columns=["data", "right"]).groupby("data", sort=False)["right"]
    print(markdown(right.agg(trials="size", right="sum").reset_index()), end="\n\n")

    rows = {}
    for name, X, classes in real_sets():
        fits = [fitted(X, seed + run) for run in range(4)]
        rows[name] = {
            "classes": len(set(classes)),
            "mean chosen K": np.mean([fit.n_clusters_ for fit in fits]),
            "adjusted Rand": np.mean([fc.metrics.adjusted_rand(classes, f.labels_) for f in fits]),
        }
    table = pd.DataFrame(rows).T
    table.loc["mean"] = table.mean()
    print(markdown(table.round(3).reset_index(names="set")))


if __name__ == "__main__":
    main()
