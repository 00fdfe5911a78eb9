"""NMI of the default, LWEA, LWGP and NWCA on the public pools of base clusterings, at full size.

python -m benchmarks.pools [POOL ...] [--draws N]
"""

import argparse
import zlib

import numpy as np
import pandas as pd
from joblib import Parallel, delayed, parallel_config

import fcesqp_model as fc
from fcesqp_model.experiment.methods import run_method
from fcesqp_model.experiment.statistics import over_repeats, over_sets

from .common import data_folder, labelled_sets, markdown
from .rivals import nwca

RIVALS = ["lwea", "lwgp", "nwca"]
MEMBERS = 10


def draw_members(name, pool, draw):
    """The same members, whichever other pools are run."""
    rng = np.random.default_rng([draw, zlib.crc32(name.encode())])
    return pool[:, rng.choice(pool.shape[1], MEMBERS, replace=False)]


def rival_scores(ensemble, classes, seed):
    k = int(classes.max()) + 1
    found = {name: run_method(name, ensemble, k, seed).labels for name in ("lwea", "lwgp")}
    found["nwca"] = nwca(ensemble, k)
    return {name: fc.metrics.nmi(labels, classes) for name, labels in found.items()}


def score(name, draw, labels, classes):
    ensemble = fc.Ensemble.from_labels(labels)
    ours = run_method("fcesqp", ensemble, int(classes.max()) + 1, draw).labels
    row = {"set": name, "draw": draw, "fcesqp": fc.metrics.nmi(ours, classes)}
    row |= rival_scores(ensemble, classes, draw)
    return row | {f"fcesqp − {rival}": row["fcesqp"] - row[rival] for rival in RIVALS}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("pools", nargs="*", metavar="POOL", help="default: all")
    parser.add_argument("--draws", type=int, default=8, help="ensembles per pool (default: 8)")
    parser.add_argument("--jobs", type=int, default=-1, help="processes (default: one per core)")
    args = parser.parse_args()
    pools = {name: rest for name, *rest in labelled_sets(data_folder() / "pools")}
    if set(args.pools) - set(pools) or args.draws < 2:
        parser.error(f"give at least 2 draws, and pools from {', '.join(pools)}")
    pools = {name: pools[name] for name in args.pools or pools}

    with parallel_config("loky", inner_max_num_threads=1):
        rows = Parallel(args.jobs, batch_size=1)(
            delayed(score)(name, draw, draw_members(name, pool, draw), classes)
            for name, (pool, classes) in pools.items()
            for draw in range(args.draws)
        )
    means, errors = over_repeats(pd.DataFrame(rows).set_index(["set", "draw"]))
    means.loc["mean"], errors.loc["mean"] = over_sets(means, errors)
    table = means.map("{:.3f}".format) + errors.map(" ± {:.3f}".format)
    table.insert(0, "objects", [*(f"{len(classes):,}" for _, classes in pools.values()), ""])
    print(f"NMI over {args.draws} draws of {MEMBERS} members, ± one standard error.\n")
    print(markdown(table.reset_index(names="pool")))


if __name__ == "__main__":
    main()
