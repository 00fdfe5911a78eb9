"""Missing labels, random members, `predict` and automatic K, on the paper's sets and on blobs."""

import warnings

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import fcesqp_model as fc
from fcesqp_model.metrics import nmi

from .common import data_folder, labelled_sets, markdown

REPEATS, BLOB_TRIALS = 20, 20


def solve(ensemble, k):
    return fc.consensus(ensemble, k, solver="native", progress=False)


def real_trial(name, features, classes, seed):
    warnings.simplefilter("ignore", fc.FcesqpWarning)
    rng, k, n = np.random.default_rng(seed), int(classes.max()) + 1, len(classes)
    ensemble = fc.make_ensemble(features, protocol="paper", random_state=seed)
    members = [member.values for member in ensemble.members]
    gaps = [member.astype(float) for member in members]
    for member in gaps:
        member[rng.choice(n, n // 5, replace=False)] = np.nan
    random = [rng.integers(rng.integers(2, int(n**0.5) + 1), size=n) for _ in range(10)]
    full, chosen = solve(ensemble, k), solve(ensemble, "auto").n_clusters
    return {
        "set": name,
        "NMI": nmi(classes, full.labels),
        "a fifth missing": nmi(classes, solve(gaps, k).labels),
        "ten random members added": nmi(classes, solve(members + random, k).labels),
        "predict repeats": np.mean(full.predict(ensemble) == full.labels),
        "classes": k,
        "mean automatic K": chosen,
        "K right": float(chosen == k),
    }


def blob_trial(k, seed, protocol):
    """Unit-variance blobs of 30 to 150 objects in five dimensions, with centres 8 or more apart."""
    warnings.simplefilter("ignore", fc.FcesqpWarning)
    rng, centres = np.random.default_rng([k, seed]), []
    while len(centres) < k:
        centre = rng.uniform(-10, 10, 5)
        centres += [centre] * all(np.linalg.norm(centre - other) >= 8 for other in centres)
    points = np.repeat(centres, rng.integers(30, 151, k), axis=0)
    points += rng.standard_normal(points.shape)
    ensemble = fc.make_ensemble(points, protocol=protocol, random_state=seed)
    return {"ensemble": protocol, "K": k, "right": solve(ensemble, "auto").n_clusters == k}


def main():
    with Parallel(-1) as parallel:
        sets = list(labelled_sets(data_folder() / "paper"))
        real = parallel(delayed(real_trial)(*s, seed) for s in sets for seed in range(REPEATS))
        blobs = parallel(
            delayed(blob_trial)(k, seed, protocol)
            for protocol in ("paper", "default")
            for k in range(2, 11)
            for seed in range(BLOB_TRIALS)
        )
    table = pd.DataFrame(real).groupby("set").mean()
    table.loc["mean"] = table.mean()
    print(markdown(table.round(3).reset_index()), end="\n\n")
    table = pd.DataFrame(blobs).pivot_table("right", "ensemble", "K", margins=True)
    print("Share of blob trials with the right K:\n")
    print(markdown(table.drop("All").round(3).reset_index()))


if __name__ == "__main__":
    main()
