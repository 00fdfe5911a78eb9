"""IPOPT's fast ways, each against the plain solve of the whole full model."""

import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import casadi
import numpy as np
import pyomo.environ as pyo
import pytest
import threadpoolctl
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

import fcesqp_model as fc
from fcesqp_model.formulation.problem import Problem
from fcesqp_solvers._minimise import strategy
from fcesqp_solvers._program.smooth_loss import SmoothLoss
from fcesqp_solvers.ipopt_casadi import Casadi


def entropy(m):
    m.objective.expr += sum(p * pyo.log(p) for p in m.membership.values())


def capacity(m):
    w = np.random.default_rng(0).lognormal(0, 0.5, len(m.objects))
    m.cap = pyo.Constraint(expr=sum(w[i] * m.membership[i, 0] for i in m.objects) <= 0.22 * w.sum())


def fixed(m):
    m.membership[0, 0].fix(0.5)
    m.membership[1, 1].setub(0.3)


def rescaled(m):
    capacity(m)
    m.objective.expr = -1e-3 * m.objective.expr
    m.objective.sense = pyo.maximize


def budget(m):
    m.budget = pyo.Constraint(expr=m.objective.expr <= 1.5 * fc.solve_model(m).objective)
    m.objective.expr = -sum(p * p for p in m.membership.values())


def plainly(model, monkeypatch):
    """From the model's values, with every residual open and IPOPT's own safeguards."""
    with monkeypatch.context() as patch:
        patch.setattr(strategy, "_FEW_MEMBERSHIPS", np.inf)
        start = np.reshape([v.value for v in model.membership.values()], (len(model.objects), -1))
        return fc.solve_model(model, "ipopt", start=start)


@pytest.mark.parametrize("edit", [lambda m: None, entropy, capacity, fixed, rescaled, budget])
@pytest.mark.parametrize("loss", ["absolute", "squared"])
def test_both_forms_end_at_a_minimum_of_the_whole_model(edit, loss, noisy_matrix, monkeypatch):
    weights = np.random.default_rng(1).uniform(0.5, 2, 42)
    options = {"loss": loss, "object_weights": weights}
    found = {}
    for form in ("compact", "full"):
        edit(model := fc.build_model(noisy_matrix(42), 3, form=form, **options))
        found[form] = fc.solve_model(model, "ipopt")
        assert found[form].solver_status == "locally_optimal" and found[form].feasible
    plain = plainly(model, monkeypatch)
    assert found["full"].objective == pytest.approx(plain.objective, rel=2e-5)
    assert found["compact"].objective == pytest.approx(plain.objective, rel=1e-3)


@pytest.mark.parametrize("form", ["full", "compact"])
def test_the_dual_of_an_edit_predicts_the_cost_of_tightening_it(form, noisy_matrix):
    capacity(model := fc.build_model(noisy_matrix(45), 3, form=form))
    model.dual = pyo.Suffix(direction=pyo.Suffix.IMPORT)
    before = fc.solve_model(model, "ipopt").objective
    dual = model.dual[model.cap]
    model.cap.set_value(model.cap.body <= model.cap.ub - 0.1)
    after = fc.solve_model(model, "ipopt", start="current").objective
    assert after - before == pytest.approx(-0.1 * dual, rel=0.1) and dual < -1


@pytest.mark.parametrize("seed", range(3))
def test_quick_rounds_agree_with_careful_ones_where_many_memberships_are_0(seed):
    rng = np.random.default_rng(seed)
    truth = rng.integers(0, 5, 44)
    members = [
        np.eye(5)[np.where(rng.random(44) < 0.2, rng.integers(0, 5, 44), truth)] for _ in range(8)
    ]
    matrix = sum(u @ u.T for u in members) / 8
    quick = fc.solve_matrix(matrix, 5, solver="ipopt")
    careful = fc.solve_matrix(matrix, 5, solver="ipopt", solver_options={"tol": 1e-7})
    assert quick.solver_status == "locally_optimal" and np.mean(quick.membership < 1e-6) > 0.2
    assert quick.objective == pytest.approx(careful.objective, rel=2e-5)


def test_an_entropy_that_drives_memberships_near_0_ends_at_a_minimum(monkeypatch):
    distances = np.square(np.linspace(0, 2, 45)[:, None] - np.arange(3))
    members = [softmax(-sharpness * distances, axis=1) for sharpness in (6, 9, 12)]
    matrix = np.mean([u @ u.T for u in members], axis=0)
    entropy(model := fc.build_model(matrix, 3))
    found = fc.solve_model(model, "ipopt")
    assert found.solver_status == "locally_optimal" and found.membership.min() < 1e-7
    assert found.objective == pytest.approx(plainly(model, monkeypatch).objective, rel=2e-5)


@given(st.integers(0, 999), st.sampled_from(["absolute", "squared"]))
def test_the_smooth_loss_is_eq_18_with_its_gradient(noisy_matrix, seed, loss):
    rng = np.random.default_rng(seed)
    problem = Problem(noisy_matrix(40), 3, rng.uniform(0.5, 2, 40), loss)
    p, free = rng.dirichlet(np.ones(3), 40), rng.random((40, 3)) < 0.8
    term = SmoothLoss(np.array([0]), np.arange(free.sum()), problem, p, free, 0.5, 1e-4)
    x, step = p[free], 1e-8 * rng.normal(size=free.sum())
    assert term.values(x)[0] == pytest.approx(0.5 * problem.objective(p), rel=1e-4)
    change = (term.values(x + step) - term.values(x - step))[0] / 2
    assert term.first_derivatives(x) @ step == pytest.approx(change, rel=1e-4, abs=1e-11)


ORDERINGS = """
import sys, numpy as np, fcesqp_model as fc
solver, u = sys.argv[1], np.random.default_rng(0).dirichlet(np.ones(5), 41)
runs = [("full", None, "absolute"), ("full", "random", "absolute"), ("full", None, "squared")]
for form, start, loss in runs + [("compact", None, "absolute")] * ("pyomo" not in solver):
    model = fc.build_model(u @ u.T + 0.2, 3, form=form, loss=loss)
    options = {"mumps_print_level": 2, "max_iter": 1}
    fc.solve_model(model, solver, start=start, solver_options=options, log=True)
"""


@pytest.mark.slow
@pytest.mark.parametrize("solver", ["casadi", "cyipopt", "pyomo:ipopt"])
def test_mumps_orders_by_qamd_and_never_by_metis(solver, need):
    need(solver)
    # MUMPS writes through Fortran's buffer, which is emptied only when the process ends.
    done = subprocess.run([sys.executable, "-c", ORDERINGS, solver], capture_output=True, text=True)
    used = re.findall(r"Ordering option effectively used *= *(\d+)", done.stdout + done.stderr)
    assert done.returncode == 0 and len(used) >= 3 and set(used) == {"6"}


def test_casadis_own_blas_runs_on_one_thread(noisy_matrix):
    def counts():
        return [
            lib["num_threads"]
            for lib in threadpoolctl.threadpool_info()
            if "casadi" in lib["prefix"]
        ]

    class Watched(Casadi):
        def solve(self, task):
            object.__setattr__(task, "report", lambda _: seen.append(counts()))
            return super().solve(task)

    if find_spec("cyipopt"):
        pytest.skip("once cyipopt is loaded, CasADi uses that IPOPT and its BLAS")
    seen = []
    fc.solve_matrix(np.eye(3), 2, solver="casadi")
    if not any("casadi-tp-openblas" in lib.name for lib in Path(casadi.__file__).parent.iterdir()):
        pytest.skip("this CasADi uses the system's BLAS")
    with threadpoolctl.threadpool_limits(2, "blas"):
        fc.solve_matrix(noisy_matrix(5), 2, solver=Watched(), start="random")
    assert seen[-1] == [1]
