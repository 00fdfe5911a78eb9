"""Every usable solver on 30 Iris flowers, from the same cold starts."""

from sklearn.datasets import load_iris

import fcesqp_model as fc

from .common import markdown

SCIP_SECONDS = 5
COLUMNS = (
    "converged status objective gap_to_best bound stationarity iterations build_seconds "
    "solve_seconds violation label_agreement"
)


def main():
    ensemble = fc.make_ensemble(load_iris().data[::5], protocol="paper", random_state=0)
    listed = fc.available_solvers().drop(["ipopt", "pyomo:NAME"])
    solvers = list(listed.index[listed["usable"]])
    options = {"scip": {"limits/time": SCIP_SECONDS}} if "scip" in solvers else None
    table = fc.compare_solvers(ensemble, 3, solvers, n_seeds=5, solver_options=options)
    print(f"Iris, M = 30, K = 3, five cold starts; SCIP gets {SCIP_SECONDS} s for each.\n")
    print(markdown(table[COLUMNS.split()].reset_index()))


if __name__ == "__main__":
    main()
