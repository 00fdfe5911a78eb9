"""PWEC's Monte Carlo experiment: do per-pair weights help on two blobs and two strips?

k-means suits the blobs and single linkage the strips. The design is a reconstruction from the
description of Figure 1 in Berikov (2014).

    python examples/pwec_monte_carlo.py [SAMPLES]
"""

import argparse

import numpy as np
import pandas as pd
from sklearn.cluster import AgglomerativeClustering, KMeans

import fcesqp_model as fc

SIZE = 50  # objects in each cluster
RUNS = 25  # of each algorithm


def draw_sample(rng):
    def blob(shift):
        x, y = rng.standard_normal((2, SIZE))
        return np.column_stack([x + shift, y + 0.2 * (x**2 - 1)])

    def strip(height):
        return np.column_stack([rng.uniform(-3, 7, SIZE), rng.normal(height, 0.1, SIZE)])

    return np.vstack([blob(0), blob(4), strip(6), strip(7.5)]), np.repeat(np.arange(4), SIZE)


def score_sample(rng):
    points, classes = draw_sample(rng)

    def runs(clusterers):
        return [one.fit_predict(rng.normal(points, 0.05)) for one in clusterers]

    seeds = rng.integers(2**31, size=RUNS)
    kmeans = runs(KMeans(rng.integers(2, 9), n_init=1, random_state=seed) for seed in seeds)
    single = runs(
        AgglomerativeClustering(k, linkage="single") for k in rng.integers(4, 21, size=RUNS)
    )
    both = fc.Ensemble(kmeans + single, algorithms=["kmeans"] * RUNS + ["single"] * RUNS)
    results = {
        "bound weights": fc.baselines.run("pwec", both, 4),
        "variance weights": fc.baselines.run("pwec", both, 4, rule="variance"),
        "equal weights": fc.baselines.run("pwec", both, 4, rule="equal"),
        "k-means runs alone": fc.baselines.run("pwec", kmeans, 4),
        "single-linkage runs alone": fc.baselines.run("pwec", single, 4),
    }
    scores = {name: fc.metrics.adjusted_rand(r.labels, classes) for name, r in results.items()}

    pairs, upper = fc.baselines.pwec_pairs(both), np.triu_indices(len(points), 1)
    wrong = (pairs.dissimilarity > 0.5) != (classes[:, None] != classes)
    return scores, pairs.error_bound[upper].mean(), wrong[upper].mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("samples", nargs="?", type=int, default=5, help="default: 5")
    samples = parser.parse_args().samples
    if samples < 2:
        parser.error("a standard error needs at least 2 samples")

    rng = np.random.default_rng(0)
    scores, bounds, errors = zip(*(score_sample(rng) for _ in range(samples)), strict=True)
    scores = pd.DataFrame(scores)
    gains = scores.sub(scores["equal weights"], axis=0)
    print(f"Adjusted Rand index over {samples} samples, ± one standard error\n")
    print(f"{'':28}{'mean':16}minus equal weights")
    for name in scores:
        print(
            f"{name:28}{scores[name].mean():.3f} ± {scores[name].sem():.3f}   "
            f"{gains[name].mean():+.3f} ± {gains[name].sem():.3f}"
        )
    print(f"\nMean estimated error bound of a pair: {np.mean(bounds):.3f}")
    print(f"Share of pairs actually misjudged:    {np.mean(errors):.3f}")


if __name__ == "__main__":
    main()
