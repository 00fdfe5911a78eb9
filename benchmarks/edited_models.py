"""Native and IPOPT on edited models of 100 to 300 objects.

    python -m benchmarks.edited_models [FOLDER]

FOLDER is a checkout of an earlier release. Its IPOPT route is then the one to compare with, which
takes several minutes. Times are CPU seconds of `solve_model`.
"""

import json
import sys
import time

import numpy as np
import pandas as pd
import pyomo.environ as pyo

import fcesqp_model as fc

K = 4


def customers(size, seed):
    """The mean co-association of ten fuzzy members, a workload, and a protected attribute."""
    rng = np.random.default_rng(seed)
    centres = np.array([[0, 0], [3, 0], [0, 3], [3, 3]])
    X = centres[rng.choice(K, size, p=[0.4, 0.3, 0.2, 0.1])] + rng.normal(size=(size, 2))
    matrix = np.zeros((size, size))
    for _ in range(10):
        nearness = np.exp(-np.square(X[:, None] - centres - rng.normal(0, 0.5, (K, 2))).sum(axis=2))
        member = nearness / nearness.sum(axis=1, keepdims=True)
        matrix += member @ member.T / 10
    protected = rng.random(size) < np.where(X[:, 0] < 1.5, 0.6, 0.2)
    return matrix, rng.lognormal(0, 0.6, size).tolist(), protected.astype(float).tolist()


def capacity(model, workload, protected):
    def rule(m, j):
        total = sum(w * m.membership[i, j] for i, w in enumerate(workload))
        return 0.9 * sum(workload) / K, total, 1.1 * sum(workload) / K

    model.even = pyo.Constraint(model.clusters, rule=rule)


def fairness(model, workload, protected):
    def rule(m, j):
        return sum((a - most) * m.membership[i, j] for i, a in enumerate(protected)) <= 0

    most = float(np.mean(protected)) + 0.03
    model.fair = pyo.Constraint(model.clusters, rule=rule)


def quadratic(model, workload, protected):
    def rule(m, i):
        return sum(m.membership[i, j] * m.membership[i + 10, j] for j in m.clusters) <= 0.05

    model.apart = pyo.Constraint(range(10), rule=rule)
    model.membership[20, 0].fix(0.5)
    model.objective.expr += 10 * sum(p * p for p in model.membership.values())


CASES = [(edit, size) for size in (100, 200, 300) for edit in (capacity, fairness, quadratic)]


def measure(solver, repeats=1):
    """The CPU seconds and the objective of each case; NaN for an answer that is not feasible."""
    results = []
    for seed, (edit, size) in enumerate([(quadratic, 30), *CASES]):  # the first one warms up
        matrix, *attributes = customers(size, seed)
        edit(model := fc.build_model(matrix, K), *attributes)
        seconds = []
        for _ in range(repeats):
            began = time.process_time()
            found = fc.solve_model(model, solver)
            seconds.append(time.process_time() - began)
        results.append((np.median(seconds), found.objective if found.feasible else np.nan))
    return results[1:]


def main():
    from .common import markdown, run_in_release

    native, ipopt = np.array(measure("native", 3)), np.array(measure("ipopt"))
    table = pd.DataFrame([(edit.__name__, size) for edit, size in CASES], columns=["edit", "M"])
    table["native (s)"], table["IPOPT (s)"], base = native[:, 0], ipopt[:, 0], ipopt
    if len(sys.argv) > 1:
        base = np.array(run_in_release(sys.argv[1], __file__))
        table["earlier IPOPT (s)"], table["IPOPT's speed-up"] = base[:, 0], base[:, 0] / ipopt[:, 0]
    table["native's speed-up"] = base[:, 0] / native[:, 0]
    table["native's objective"] = [f"{ratio - 1:+.3%}" for ratio in native[:, 1] / base[:, 1]]
    print(markdown(table))


if __name__ == "__main__":
    print(json.dumps(measure("ipopt"))) if sys.argv[1:] == ["--json"] else main()
