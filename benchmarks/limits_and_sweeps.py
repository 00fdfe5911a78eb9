"""A sweep of a fairness tolerance at 800 objects, and how closely `time_limit` is kept.

python -m benchmarks.limits_and_sweeps
"""

import gc
from functools import partial

import numpy as np
import pandas as pd
import pyomo.environ as pyo

import fcesqp_model as fc

from . import territories
from .common import cpu_timed, markdown, timed
from .edited_models import K, customers

TOLERANCES = np.linspace(0.1, 0.01, 10)


def fair_model(size, form, variable="membership"):
    matrix, _, protected = customers(size, 1)
    model = fc.build_model(matrix, K, form=form, labels=variable == "assigned")
    model.tolerance = pyo.Param(initialize=0.05, mutable=True)
    x, centred = model.component(variable), (protected - np.mean(protected)).tolist()

    def rule(m, j, side):
        excess = sum(side * a * x[i, j] for i, a in enumerate(centred))
        return excess <= m.tolerance * sum(x[:, j])

    model.fair = pyo.Constraint(model.clusters, [-1, 1], rule=rule)
    return model


def sweep(form, variable):
    """CPU seconds of ten solves that each go on from the last one, and of ten cold ones."""
    model, building = cpu_timed(lambda: fair_model(800, form, variable))
    runs = {}
    for later in ("current", None):
        for step, model.tolerance in enumerate(TOLERANCES):
            found, seconds = cpu_timed(
                partial(fc.solve_model, model, start=later if step else None)
            )
            assert found.feasible
            runs.setdefault(later, []).append((seconds, found.objective))
    warm, cold = np.array(runs["current"]), np.array(runs[None])
    return {
        "form": form,
        "constraint on": variable,
        "building (s)": building,
        "one solve (s)": cold[:, 0].mean(),
        "sweep (s)": warm[:, 0].sum(),
        "sweep in solves": warm[:, 0].sum() / cold[:, 0].mean(),
        "with building": (building + warm[:, 0].sum()) / (building + cold[:, 0].mean()),
        "worst objective": f"{(warm[:, 1] / cold[:, 1]).max() - 1:+.3%}",
    }


def limited_runs():
    """Jobs that would each take longer than their limit."""
    matrix, workload, protected = customers(800, 1)
    fair = [fc.Share(protected, *np.mean(protected) + np.array([-0.03, 0.03]))]
    exact = [fc.Capacity(workload, *[sum(workload) / K] * 2)]
    members, even = territories.customers(300_000, 1)
    yield "800 objects, IPOPT", partial(fc.solve_matrix, matrix, K, solver="ipopt")
    yield "the same, a Share", partial(fc.solve_matrix, matrix, K, solver="ipopt", constraints=fair)
    yield "exactly equal workloads", partial(fc.solve_matrix, matrix, K, constraints=exact)
    yield "300,000 territories", partial(fc.consensus, members, 8, constraints=[even], n_init=999)
    yield "full model of 800, IPOPT", partial(fc.solve_model, fair_model(800, "full"), "ipopt")
    model = fair_model(3000, "compact", "assigned")
    yield "3,000 labels, native", partial(fc.solve_model, model, n_init=99)
    yield "3,000 labels, IPOPT", partial(fc.solve_model, model, "ipopt")


def main():
    for form in ("full", "compact"):  # compiles the kernels
        fc.solve_model(fair_model(60, form, "assigned"), "ipopt")
    members, even = territories.customers(30_000, 0)
    fc.consensus(members, 8, constraints=[even], n_init=3)
    cases = [("compact", "membership"), ("compact", "assigned"), ("full", "membership")]
    print(markdown(pd.DataFrame([sweep(*case) for case in cases])), end="\n\n", flush=True)
    rows = []
    for name, run in limited_runs():
        gc.collect()  # freeing an earlier job's full model takes seconds
        for limit in (1, 4, 20) if name.startswith("full") else (1, 4):
            found, seconds = timed(partial(run, time_limit=limit, progress=False))
            rows.append((name, limit, seconds, 1.25 * limit + 1, found.status, found.feasible))
    columns = ["job", "time_limit", "wall (s)", "allowed", "status", "feasible"]
    print(markdown(pd.DataFrame(rows, columns=columns)))


if __name__ == "__main__":
    main()
