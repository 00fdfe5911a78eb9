"""Territories with even workloads: the whole `consensus` call beside SciPy's MILP.

    python -m benchmarks.territories [SEED ...]

The MILP is given the free memberships, and only chooses the labels. Times are CPU seconds.
"""

import itertools
import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, linear_sum_assignment, milp
from sklearn.cluster import KMeans

import fcesqp_model as fc

from .common import cpu_timed, markdown, peak_gigabytes

K = 8


def customers(size, seed):
    """Ten k-means members of customers in twelve towns, and limits on a territory's workload."""
    rng = np.random.default_rng(seed)
    towns = rng.uniform(0, 100, (12, 2))
    places = towns[rng.choice(12, size, p=rng.dirichlet([3] * 12))] + rng.normal(0, 7, (size, 2))
    members = []
    for b in range(10):
        clusterer = KMeans(rng.integers(6, 14), n_init=1, random_state=b)
        members.append(clusterer.fit(places[:5000]).predict(places))
    workload = rng.lognormal(0, 0.6, size)
    return members, fc.Capacity(workload, *workload.sum() / K * np.array([0.9, 1.1]))


def ours(size, seed):
    fc.consensus((warm_up := customers(2000, 0))[0], K, constraints=[warm_up[1]])
    members, even = customers(size, seed)
    found, seconds = cpu_timed(lambda: fc.consensus(members, K, constraints=[even], progress=False))
    assert found.feasible and not found.violations
    return found.labels, seconds, peak_gigabytes()


def theirs(free, even):
    """The highest mean membership of labels that obey, as far as a MILP finds it in two minutes."""
    one_label = LinearConstraint(sparse.kron(sparse.eye(len(free)), np.ones((1, K))), 1, 1)
    loads = LinearConstraint(sparse.kron(even.values[None], sparse.eye(K)), even.low, even.high)
    found = milp(
        -free.ravel(),
        constraints=[one_label, loads],
        integrality=np.ones(free.size),
        bounds=Bounds(0, 1),
        options={"time_limit": 120},
    )
    return np.nan if found.x is None else -found.fun / len(free)


def upper_bound(free, even):
    """A mean membership that no labels which obey can beat, from Lagrange's dual."""

    def dual(prices):
        priced = free - np.outer(even.values, prices)
        limits = np.where(prices > 0, even.high, even.low)
        loads = np.bincount(priced.argmax(axis=1), even.values, K)
        return (priced.max(axis=1).sum() + prices @ limits) / len(free), (limits - loads) / len(
            free
        )

    prices, least = np.zeros(K), np.inf
    for step in range(1, 500):
        value, slope = dual(prices)
        prices, least = prices - 5 * slope / step**0.7, min(least, value)
    return least


def measure(size, seed):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        labels, seconds, gigabytes = fresh.submit(ours, size, seed).result()
    row = {"M": f"{size:,}", "seed": seed, "consensus (s)": seconds, "memory (GB)": gigabytes}
    if size > 50_000:
        return row
    members, even = customers(size, seed)
    free = fc.consensus(members, K, solver="native").membership
    kept = free.T @ np.eye(K)[labels] / size
    best, their_seconds = cpu_timed(lambda: theirs(free, even))
    return row | {
        "MILP (s)": their_seconds,
        "speed-up": their_seconds / seconds,
        "mean membership": kept[linear_sum_assignment(kept, maximize=True)].sum(),
        "MILP's": best,
        "upper bound": upper_bound(free, even),
    }


if __name__ == "__main__":
    seeds = [int(seed) for seed in sys.argv[1:]] or [101, 102, 103]
    cases = [*itertools.product([3000], seeds), (50_000, seeds[0]), (1_000_000, seeds[0])]
    print(markdown(pd.DataFrame(itertools.starmap(measure, cases))))
