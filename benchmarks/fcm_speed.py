"""Our FCM against scikit-fuzzy's: the same start, the same iterations, the same objective.

python -m benchmarks.fcm_speed

The two stop by different rules, so scikit-fuzzy runs for as many iterations as ours needed.
Ours is timed through ``fit``, input checks included, after Numba has compiled it.
"""

from functools import partial

import numpy as np
import pandas as pd
import skfuzzy
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits, load_iris, make_blobs

from fcesqp_model.clusterers import FuzzyCMeans

from .common import geometric_mean, markdown, timed


def cases():
    """Name, features, K and fuzzifier."""
    yield "iris", load_iris().data, 3, 2.0
    yield "digits", load_digits().data, 10, 1.2
    for n_objects, n_features, k, fuzzifier in [
        (1_000, 2, 5, 2.0),
        (2_000, 500, 5, 1.5),
        (20_000, 10, 10, 2.0),
        (20_000, 10, 10, 1.7),
        (300_000, 10, 10, 2.0),
    ]:
        yield "blobs", make_blobs(n_objects, n_features, centers=k, random_state=0)[0], k, fuzzifier


def compare(name, X, k, fuzzifier):
    start = np.random.default_rng(0).dirichlet(np.ones(k), len(X))
    fit = partial(FuzzyCMeans(k, fuzzifier=fuzzifier, init=start).fit, X)
    repeats = 15 if X.size < 10_000 else 3 if len(X) < 100_000 else 1
    ours, our_time = timed(fit, repeats)
    rival = partial(skfuzzy.cmeans, X.T, k, fuzzifier, 0, ours.n_iter_, init=start.T)
    (centres, membership, *_), their_time = timed(rival, repeats)
    theirs = np.sum(membership**fuzzifier * cdist(centres, X, "sqeuclidean"))
    return {
        "data": name,
        "M × D": f"{len(X):,} × {X.shape[1]}",
        "K": k,
        "m": fuzzifier,
        "iterations": ours.n_iter_,
        "ours (s)": our_time,
        "scikit-fuzzy (s)": their_time,
        "speed-up": their_time / our_time,
        "relative objective gap": f"{abs(ours.objective_ / theirs - 1):.0e}",
    }


def main():
    FuzzyCMeans().fit(load_iris().data)
    table = pd.DataFrame([compare(*case) for case in cases()])
    print(markdown(table))
    print(f"\nGeometric mean speed-up: {geometric_mean(table['speed-up']):.1f}")


if __name__ == "__main__":
    main()
