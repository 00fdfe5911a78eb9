"""Answers, proofs and multipliers do not depend on how a model happens to be written."""

import numpy as np
import pyomo.environ as pyo
import pytest

import fcesqp_model as fc

BODIES = {
    "linear": lambda p: sum(p[:, 0]) / 8,
    "quadratic": lambda p: p[0, 0] * p[1, 0],
    "beyond quadratic": lambda p: pyo.log(1 + p[0, 0]),
}


@pytest.mark.parametrize("body", BODIES)
@pytest.mark.parametrize("limit_first", [False, True])
def test_a_multiplier_is_the_slope_whichever_side_the_limit_is_on(noisy_matrix, body, limit_first):
    model = fc.build_model(noisy_matrix(8), 3, loss="squared")
    model.limit = pyo.Param(initialize=0.25, mutable=True)
    level = BODIES[body](model.membership)
    model.held = pyo.Constraint(expr=model.limit == level if limit_first else level == model.limit)
    model.dual = pyo.Suffix(direction=pyo.Suffix.IMPORT)
    before, dual = fc.solve_model(model, "ipopt"), model.dual[model.held]
    model.limit = 0.2501
    slope = (fc.solve_model(model, "ipopt", start="current").objective - before.objective) / 1e-4
    assert abs(slope) > 0.05 and dual == pytest.approx(slope, rel=0.02)
    assert before.multipliers["held"] == [dual]


def _light(matrix):
    return fc.build_model(matrix, 2, object_weights=np.full(len(matrix), 1e-4))


def _shrunk(matrix):
    model = fc.build_model(matrix, 2)
    model.objective.expr *= 1e-8
    return model


@pytest.mark.parametrize("tiny", [_light, _shrunk])
@pytest.mark.parametrize("solver", ["scip", "pyomo:gurobi", "pyomo:scip_direct"])
def test_a_tiny_objective_gets_a_true_proof(need, noisy_matrix, solver, tiny):
    need(solver)
    least = 1e-8 * fc.solve_matrix(noisy_matrix(3, k=2), 2, n_init=5).objective
    model = tiny(noisy_matrix(3, k=2))
    stated = model.objective.expr
    found = fc.solve_model(model, solver, start="random")
    assert found.solver_status == "globally_optimal" and model.objective.expr is stated
    assert [found.objective, found.solver_bound] == pytest.approx([least] * 2, rel=1e-3, abs=0)


@pytest.mark.parametrize("tiny", [_light, _shrunk])
@pytest.mark.parametrize("solver", ["ipopt", "pyomo:ipopt"])
def test_a_tiny_objective_is_minimised(need, noisy_matrix, solver, tiny):
    need(solver)
    plain = fc.solve_model(fc.build_model(noisy_matrix(5, k=2), 2), solver, start="random")
    found = fc.solve_model(tiny(noisy_matrix(5, k=2)), solver, start="random")
    assert 1e8 * found.objective == pytest.approx(plain.objective, rel=1e-4)
    assert 1e8 * found.duals == pytest.approx(plain.duals, abs=0.02)


def test_a_tiny_objective_with_an_entropy_term_is_minimised(noisy_matrix):
    def least(scale):
        model = fc.build_model(noisy_matrix(9), 3)
        model.objective.expr += sum(p * pyo.log(p) for p in model.membership.values())
        model.objective.expr *= scale
        return fc.solve_model(model, start="random").objective / scale

    assert least(1e-8) == pytest.approx(least(1), rel=1e-4)


@pytest.mark.parametrize(
    ("solver", "options"),
    [("pyomo:gurobi", {"MIPGapAbs": 50}), ("pyomo:scip_direct", {"limits/absgap": 50})],
)
def test_a_search_stopped_at_a_wide_gap_has_not_converged(need, noisy_matrix, solver, options):
    need(solver)
    found = fc.solve_matrix(noisy_matrix(6), 3, solver=solver, solver_options=options)
    assert found.solver_status == "iteration_limit"
