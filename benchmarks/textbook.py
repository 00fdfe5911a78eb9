"""The textbook Pyomo + IPOPT formulation of Eq. 18, which the other benchmarks compare against."""

import numpy as np
import pyomo.environ as pyo

from fcesqp_model.formulation.state import load_values, read_membership
from fcesqp_model.simplex import project_rows
from fcesqp_model.solving.contract import Outcome, Task
from fcesqp_model.solving.starts import random_start
from fcesqp_solvers._minimise.engine import Run
from fcesqp_solvers._program.compiler import compile_model
from fcesqp_solvers.ipopt import Ipopt

# IPOPT's own defaults, wherever our back end sets something else.
IPOPT_DEFAULTS = {
    "mu_strategy": "monotone",
    "tol": 1e-8,
    "constr_viol_tol": 1e-4,
    "acceptable_constr_viol_tol": 1e-2,
    "bound_relax_factor": 1e-8,
    "mumps_pivot_order": 7,  # MUMPS then chooses METIS: see the licences in docs/solvers.md
}


def solve_textbook(problem, seed=0):
    """One auxiliary and two inequalities per pair, a random start and IPOPT's default options.

    It runs on the same IPOPT build as ``solver="ipopt"``, and has the use of our fast compiler.
    Returns an `Outcome`; ``problem.objective(outcome.membership)`` scores it.
    """
    start = random_start(problem, np.random.default_rng(seed))
    target, w = problem.matrix.tolist(), problem.weights.tolist()
    residual = np.abs(start @ start.T - problem.matrix)

    m = pyo.ConcreteModel()
    m.objects = pyo.RangeSet(0, problem.n_rows - 1)
    m.clusters = pyo.RangeSet(0, problem.n_clusters - 1)
    m.pairs = pyo.Set(initialize=[(a, b) for a in m.objects for b in range(a, problem.n_rows)])
    m.membership = pyo.Var(m.objects, m.clusters, bounds=(0, 1), initialize=lambda m, *i: start[i])
    m.error = pyo.Var(m.pairs, initialize=lambda m, *pair: residual[pair])

    def difference(a, b):
        return sum(m.membership[a, j] * m.membership[b, j] for j in m.clusters) - target[a][b]

    m.above = pyo.Constraint(m.pairs, rule=lambda m, a, b: difference(a, b) - m.error[a, b] <= 0)
    m.below = pyo.Constraint(m.pairs, rule=lambda m, a, b: difference(a, b) + m.error[a, b] >= 0)
    m.row_sum = pyo.Constraint(m.objects, rule=lambda m, i: sum(m.membership[i, :]) == 1)
    m.objective = pyo.Objective(
        expr=sum((1 if a == b else 2) * w[a] * w[b] * m.error[a, b] for a, b in m.pairs)
    )

    compiled = compile_model(m, "ipopt", beyond_quadratic=False)
    x = np.array([variable.value for variable in compiled.variables])
    task = Task(problem, start, options=IPOPT_DEFAULTS)
    stop = Ipopt().minimise(Run(compiled.program, x, watch=lambda x: True), task)
    load_values(compiled.variables, stop.x.tolist())
    return Outcome(project_rows(read_membership(m)), stop.status, stop.message, stop.iterations)
