"""Missing labels, random members and `predict`, on the paper's sets."""

import warnings

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import fcesqp_model as fc
from fcesqp_model.metrics import nmi

from .common import data_folder, labelled_sets, markdown

REPEATS = 10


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
    full = solve(ensemble, k)
    return {
        "set": name,
        "NMI": nmi(classes, full.labels),
        "a fifth missing": nmi(classes, solve(gaps, k).labels),
        "ten random members added": nmi(classes, solve(members + random, k).labels),
        "predict repeats": np.mean(full.predict(ensemble) == full.labels),
    }


def main():
    sets = list(labelled_sets(data_folder() / "paper"))
    rows = Parallel(-1)(delayed(real_trial)(*s, seed) for s in sets for seed in range(REPEATS))
    table = pd.DataFrame(rows).groupby("set").mean()
    table.loc["mean"] = table.mean()
    print(markdown(table.round(3).reset_index()))


if __name__ == "__main__":
    main()
