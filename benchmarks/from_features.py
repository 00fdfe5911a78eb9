"""Mean NMI from features, with the true K: the default, the paper's protocol and k-means.

python -m benchmarks.from_features [--runs 10]

The consensus is solved by solver="native". k-means has ten starts. Classes give K and the score.
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.cluster import KMeans
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fcesqp_model as fc

from .common import data_folder, labelled_sets, markdown

METHODS = {
    "FCESQP": lambda k, seed: fc.FCESQP(k, solver="native", random_state=seed),
    "paper's protocol": lambda k, seed: fc.FCESQP(
        k, protocol="paper", solver="native", random_state=seed
    ),
    "k-means, standardised": lambda k, seed: make_pipeline(
        StandardScaler(), KMeans(k, n_init=10, random_state=seed)
    ),
    "k-means, raw": lambda k, seed: KMeans(k, n_init=10, random_state=seed),
}


def other_sets():
    yield "digits", *datasets.load_digits(return_X_y=True)
    yield "breast cancer (diagnostic)", *datasets.load_breast_cancer(return_X_y=True)
    sizes, spreads = [400, 200, 100, 50, 25], [2.5, 1, 2, 0.5, 1.5]
    yield "unequal blobs", *datasets.make_blobs(sizes, 4, cluster_std=spreads, random_state=0)
    yield "blobs in 50-D", *datasets.make_blobs(600, 50, centers=6, cluster_std=12, random_state=0)
    yield "moons", *datasets.make_moons(600, noise=0.07, random_state=0)
    yield "circles", *datasets.make_circles(600, noise=0.05, factor=0.4, random_state=0)


def table(sets, runs):
    """Each set's mean over the runs, then the mean over sets with its standard error over runs."""
    names, scores = [], []
    for name, X, classes in sets:
        k = len(set(classes))
        names.append(name)
        scores.append(
            [
                [fc.metrics.nmi(classes, make(k, seed).fit_predict(X)) for seed in range(runs)]
                for make in METHODS.values()
            ]
        )
    means = np.mean(scores, axis=0)
    frame = pd.DataFrame(np.mean(scores, axis=2), names, list(METHODS)).map("{:.3f}".format)
    frame.loc["mean"] = [f"{m.mean():.3f} ± {pd.Series(m).sem():.3f}" for m in means]
    return frame.reset_index(names="set")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=10)
    runs = parser.parse_args().runs
    warnings.filterwarnings("ignore", "left out", fc.FcesqpWarning)  # constant columns
    for sets in (labelled_sets(data_folder() / "paper"), other_sets()):
        print(markdown(table(sets, runs)), end="\n\n")


if __name__ == "__main__":
    main()
