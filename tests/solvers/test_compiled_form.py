"""The compiled form against Pyomo's own evaluation, and folding against the whole program."""

import numpy as np
import pyomo.environ as pyo
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fcesqp_model as fc
from fcesqp_model.formulation.built import current_problem
from fcesqp_model.formulation.state import load_values
from fcesqp_model.formulation.terms import evaluate
from fcesqp_solvers._minimise import rounds
from fcesqp_solvers._program.compiler import compile_model
from fcesqp_solvers._program.splits import Splits


def awkward_model(matrix):
    m = fc.build_model(matrix, 2, object_weights=[1, 2, 2, 3])
    p = m.membership
    p[2, 0].fix(0.3)
    m.y, m.unused, m.c = pyo.Var(), pyo.Var(), pyo.Param(initialize=1.5, mutable=True)
    m.named = pyo.Expression(expr=m.c * p[0, 0] - m.y**2)
    m.ranged = pyo.Constraint(expr=(-1, 2 * (m.named + p[1, 1] * p[1, 1]) - p[2, 0], 4))
    m.curved = pyo.Constraint(expr=pyo.exp(m.y * p[0, 1]) / (1 + p[1, 0]) + p[0, 0] ** 3 >= m.y)
    m.objective.expr += pyo.log(p[3, 0] + m.c) * m.named
    m.objective.sense = pyo.maximize
    return m


@given(st.integers(0, 999))
def test_values_match_pyomo_and_derivatives_match_differences(noisy_matrix, seed):
    model, rng = awkward_model(noisy_matrix(4, 2)), np.random.default_rng(seed)
    compiled = compile_model(model, "test", beyond_quadratic=True, problem=current_problem(model))
    program, n = compiled.program, len(compiled.variables)
    x, y = rng.uniform(0.1, 0.9, n), rng.normal(size=len(program.constant))
    load_values(compiled.variables, x.tolist())
    values = program.values(x)
    assert compiled.unit * values[-1] == pytest.approx(pyo.value(model.objective))
    slacks = np.minimum(values[:-1] - program.row_lower, program.row_upper - values[:-1])
    assert slacks == pytest.approx([row.slack() for row in compiled.constraints])

    def jacobian(x):
        dense, pattern = np.zeros((len(y), n)), program.first_pattern
        dense[pattern.rows, pattern.columns] = program.first_derivatives(x)
        return dense

    def differences(f):
        return np.array([(f(x + step) - f(x - step)) / 2e-6 for step in 1e-6 * np.eye(n)]).T

    upper, pattern = np.zeros((n, n)), program.second_pattern
    upper[pattern.rows, pattern.columns] = program.second_derivatives(x, y)
    assert np.allclose(jacobian(x), differences(program.values), atol=1e-6)
    assert np.allclose(upper, np.triu(differences(lambda x: y @ jacobian(x))), atol=1e-6)


@pytest.mark.parametrize(
    "edit",
    [
        lambda m: None,
        lambda m: m.target[0, 2].set_value(0.9),
        lambda m: m.residual[1, 2].deactivate(),
        lambda m: m.residual[1, 2].set_value(m.membership[1, 0] - 0.3 == m.over[1, 2]),
        lambda m: m.membership[3, 1].fix(0.2),
        lambda m: m.under[0, 1].fix(0.1),
    ],
    ids=["as built", "target", "deactivated", "restated", "fixed membership", "fixed part"],
)
def test_the_residual_rows_are_those_that_the_model_holds(noisy_matrix, edit):
    edit(model := fc.build_model(noisy_matrix(5), 3, mutable=True))
    compiled = compile_model(model, "test", beyond_quadratic=False, problem=current_problem(model))
    x = np.random.default_rng(0).random(len(compiled.variables))
    load_values(compiled.variables, x.tolist())
    active = list(model.component_data_objects(pyo.Constraint, active=True))
    assert compiled.constraints == active
    sides = np.array([[pyo.value(side) for side in row.expr.args] for row in active])
    assert compiled.program.values(x)[:-1] == pytest.approx(sides[:, 0] - sides[:, 1])


@given(st.integers(0, 999))
def test_folding_is_exact_where_signs_hold_and_a_relaxation_elsewhere(noisy_matrix, seed):
    rng = np.random.default_rng(seed)
    model = fc.build_model(noisy_matrix(5, 2), 2, object_weights=rng.uniform(1, 3, 5))
    program = compile_model(model, "test", beyond_quadratic=False).program
    splits = Splits(program)
    x, other = (splits.tighten(rng.random(program.n_variables)) for _ in range(2))
    reduced = splits.fold(np.sign(splits.residuals(x)) * (rng.random(15) < 0.7))
    assert reduced.program.values(x[reduced.columns])[-1] == pytest.approx(program.values(x)[-1])
    assert reduced.program.values(other[reduced.columns])[-1] <= program.values(other)[-1] + 1e-9


@pytest.mark.parametrize("plan", [rounds._ROUNDS, [(1, 0.15)], [(0, 10.0), (1, 10.0)]])
def test_rounds_reach_the_minimum_and_duals_of_the_whole_program(noisy_matrix, monkeypatch, plan):
    matrix = noisy_matrix(45)
    monkeypatch.setattr(rounds, "_ROUNDS", [])
    whole = fc.solve_matrix(matrix, 3, solver="ipopt")
    monkeypatch.setattr(rounds, "_ROUNDS", plan)
    folded = fc.solve_matrix(matrix, 3, solver="ipopt")
    assert folded.status == "locally_optimal"
    assert folded.objective == pytest.approx(whole.objective, rel=1e-5)
    assert np.allclose(folded.duals, whole.duals, atol=0.1)


def test_absolute_loss_duals_predict_a_change_in_a_row_sum(noisy_matrix):
    model = fc.build_model(noisy_matrix(6, 2), 2, object_weights=[5, 1, 2, 3, 1, 4])
    before = fc.solve_model(model)
    row = int(np.abs(before.duals).argmax())
    model.row_sum[row].set_value(sum(model.membership[row, :]) == 1.0001)
    slope = (fc.solve_model(model, start="current").objective - before.objective) / 1e-4
    assert slope == pytest.approx(before.duals[row], rel=0.05)


def test_the_quick_evaluation_is_pyomos(noisy_matrix):
    model = awkward_model(noisy_matrix(4))
    variables, rng = list(model.component_data_objects(pyo.Var)), np.random.default_rng(0)
    load_values(variables, rng.uniform(0.1, 0.9, len(variables)).tolist())
    bodies = [row.body for row in model.component_data_objects(pyo.Constraint)]
    for expression in (model.objective.expr, variables[0], 3, *bodies):
        assert evaluate(expression) == pytest.approx(pyo.value(expression))
    assert np.isnan(evaluate(2 * variables[0] + pyo.log(-variables[0])))
