"""The feature search against k-means, with and without noise, and on the paper's leukemia data.

python -m benchmarks.feature_selection [--runs 5]

Classes give K, where it is given, and score what the search returns. The runs take the five kinds
of noise in turn.
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score, rand_score
from sklearn.preprocessing import scale

import fcesqp_model as fc

from .common import data_folder, labelled_sets, markdown

FIRST_SEED = 1000  # the method was developed on lower seeds
NOISE = {
    "uniform": lambda rng, shape: rng.random(shape),
    "Gaussian": lambda rng, shape: rng.normal(size=shape),
    "skewed": lambda rng, shape: rng.lognormal(size=shape),
    "discrete": lambda rng, shape: rng.integers(rng.integers(2, 6, shape[1]), size=shape),
    "correlated": lambda rng, shape: rng.normal(size=shape) + rng.normal(size=(shape[0], 1)),
}
PRINTED = {
    "index_on": "selected",
    "distance": "plain",
    "exponent": "fuzzifier",
    "scaling": "table",
    "start": "highest",
    "min_features": 1,
}
READINGS = {
    "default": {},
    '`index_on="all"`': {"index_on": "all"},
    "as printed": PRINTED,
    "as printed, held at K = 3 and 44 features": PRINTED | {"n_clusters": 3, "min_features": 44},
}


def all_sets():
    """Real sets, then blobs whose informative features are uncorrelated, or nearly so."""
    paper = {name: data for name, *data in labelled_sets(data_folder() / "paper")}
    genes = pd.read_csv(data_folder() / "leukemia" / "golub_train_38x100.csv")
    classes = genes.pop("class").to_numpy()
    angles = np.arange(6) * np.pi / 3
    scattered = np.random.default_rng(0).normal(size=(7, 4))
    blobs = {
        "tetrahedron": 1.6 * np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]]),
        "cross in 4-D": 3.5 * np.vstack([np.eye(4), -np.eye(4)]),
        "a marker for each of 8": 4.5 * np.eye(8),
        "ring of 6": 5 * np.column_stack([np.cos(angles), np.sin(angles)]),
        "7 scattered in 4-D": 2.5 * PCA(whiten=True).fit_transform(scattered),
    }
    return {
        "leukemia": (genes.to_numpy(), classes),
        **{name: paper[name] for name in ("wine", "seeds", "breast")},
        "breast (diagnostic)": datasets.load_breast_cancer(return_X_y=True),
        **{name: paper[name] for name in ("iris", "glass", "ionosphere", "knowledge", "vehicle")},
        "digits": datasets.load_digits(return_X_y=True),
        **{
            name: datasets.make_blobs(360, centers=centres, random_state=0)
            for name, centres in blobs.items()
        },
    }


def trial(X, classes, seed):
    """k-means and the search's pick, with K given and with K searched."""
    k = len(set(classes))
    kmeans = KMeans(k, n_init=10, random_state=seed).fit(scale(X))
    given, searched = (fc.NSGAFuzzyCMeans(n, random_state=seed).fit(X) for n in (k, None))
    scores = {
        name: adjusted_rand_score(classes, model.labels_)
        for name, model in {"k-means": kmeans, "K given": given, "K searched": searched}.items()
    }
    return scores, given, searched


def quality(sets, seeds):
    """Two tables of means over the runs: on the sets as they are, and with noise."""
    plain, noisy = [], []
    for name, (X, classes) in sets.items():
        n_objects, n_real = X.shape
        for seed in seeds:
            scores, *searches = trial(X, classes, seed)
            sizes = {
                "K": len(set(classes)),
                "K found": searches[1].best_.n_clusters,
                "Pareto points": np.mean([len(search.pareto_) for search in searches]),
                "features": n_real,
                "picked": np.mean([search.best_.n_features for search in searches]),
            }
            plain.append({"set": name} | scores | sizes)
            draw = list(NOISE.values())[seed % len(NOISE)]
            noise = draw(np.random.default_rng(seed + 1), (n_objects, 2 * n_real))
            scores, *searches = trial(np.hstack([X, noise]), classes, seed)
            sizes = {
                "Pareto points": np.mean([len(search.pareto_) for search in searches]),
                "noise features": 2 * n_real,
                "noise picked": np.mean([sum(s.best_.weights[n_real:] > 0) for s in searches]),
            }
            noisy.append({"set": name} | scores | sizes)
    for rows in (plain, noisy):
        means = pd.DataFrame(rows).groupby("set", sort=False).mean()
        yield means.round(dict.fromkeys(sizes | plain[0], 1) | dict.fromkeys(scores, 2))


def leukemia(X, classes, seeds):
    """The paper's score: the best solution on each run's Pareto set, by the three diagnoses."""
    rows = []
    for name, options in READINGS.items():
        for seed in seeds:
            pareto = fc.NSGAFuzzyCMeans(random_state=seed, **options).fit(X).pareto_
            scores = [adjusted_rand_score(classes, solution.labels) for solution in pareto]
            best = pareto[np.argmax(scores)]
            rows.append(
                {
                    "search": name,
                    "Pareto points": len(pareto),
                    "best adjusted Rand": max(scores),
                    "its plain Rand": rand_score(classes, best.labels),
                    "its features": best.n_features,
                    "pick's adjusted Rand": scores[-1],
                }
            )
    means = pd.DataFrame(rows).groupby("search", sort=False).mean()
    return means.round({name: 2 if "Rand" in name else 1 for name in means})


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=len(NOISE))
    seeds, sets = range(FIRST_SEED, FIRST_SEED + parser.parse_args().runs), all_sets()
    warnings.simplefilter("ignore", fc.FcesqpWarning)  # constant columns, and sets with no clusters
    for table in quality(sets, seeds):
        print(markdown(table.reset_index()), end="\n\n", flush=True)
    print(markdown(leukemia(*sets["leukemia"], seeds).reset_index()))


if __name__ == "__main__":
    main()
