"""How long the default solver takes where it takes longest, as a multiple of IPOPT on Iris.

The shapes lie on the edge of what ``auto`` gives to IPOPT. Each is tried with three kinds of
ensemble and four jobs. Times are CPU seconds of the whole call.
"""

import warnings

import numpy as np
import pandas as pd
import pyomo.environ as pyo
from sklearn.datasets import load_iris

import fcesqp_model as fc

from .common import cpu_timed, markdown

SHAPES = [
    *[(200, 2), (166, 3), (125, 4), (62, 8), (41, 12), (25, 20)],  # the largest for IPOPT
    *[(125, 2), (83, 3), (50, 5), (31, 8), (20, 12)],  # the same under constraints or edits
    (200, 12),
]


def ensembles(n, k, rng):
    truth = np.arange(n) % k
    noisy = [np.where(rng.random(n) < 0.3, rng.integers(k, size=n), truth) for _ in range(10)]
    yield "noisy labels", fc.Ensemble(noisy)
    yield "no structure", fc.Ensemble([rng.dirichlet(np.full(k, 0.5), n) for _ in range(10)])
    blobs = rng.choice(k, n, p=rng.dirichlet(np.full(k, 3)))
    points = rng.normal(0, 2.5, (k, 4))[blobs] + rng.normal(size=(n, 4))
    yield "FCM on blobs", fc.make_ensemble(points, protocol="paper", random_state=0)


def plain(ensemble, n, k):
    return fc.consensus(ensemble, k)


def squared_loss(ensemble, n, k):
    return fc.consensus(ensemble, k, loss="squared")


def equal_sizes(ensemble, n, k):
    return fc.consensus(ensemble, k, min_size=n // k, max_size=-(-n // k))


def edited_model(ensemble, n, k):
    def rule(m, j):
        return sum(load[i] * m.membership[i, j] for i in m.objects) <= 1.05 * load.sum() / k

    model, load = fc.build_model(ensemble, k), np.random.default_rng(0).lognormal(0, 0.5, n)
    model.even = pyo.Constraint(model.clusters, rule=rule)
    return fc.solve_model(model)


def measure(n, k):
    for kind, ensemble in ensembles(n, k, np.random.default_rng(n)):
        for job in (plain, squared_loss, equal_sizes, edited_model):
            found, seconds = cpu_timed(lambda job=job, ensemble=ensemble: job(ensemble, n, k))
            yield n, k, job.__name__.replace("_", " "), kind, found.solver, seconds


def main():
    warnings.simplefilter("ignore", fc.FcesqpWarning)
    list(measure(45, 2))  # imports and compilation
    iris = fc.make_ensemble(load_iris().data, protocol="paper", random_state=0)
    unit = cpu_timed(lambda: fc.consensus(iris, 3, solver="ipopt"), repeats=5)[1]
    rows = [row for shape in SHAPES for row in measure(*shape)]
    table = pd.DataFrame(rows, columns=["M", "K", "job", "ensemble", "solver", "seconds"])
    table["times Iris"] = table["seconds"] / unit
    print(f"IPOPT takes {unit:.2f} s on Iris.")
    for title, keys in (("shape", ["M", "K"]), ("job", ["job"])):
        slowest = table.loc[table.groupby(keys, sort=False)["seconds"].idxmax()]
        print(f"\nThe slowest case of each {title}:\n\n{markdown(slowest)}")


if __name__ == "__main__":
    main()
