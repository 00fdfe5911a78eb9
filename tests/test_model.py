"""The model itself, its edits and its exports."""

import pickle
import re
import subprocess

import numpy as np
import pyomo.environ as pyo
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fcesqp_model as fc
from fcesqp_model.formulation.built import as_built, find_edits
from fcesqp_model.formulation.export import describe_model
from fcesqp_model.formulation.state import load_membership, read_membership


@given(st.integers(0, 999), st.integers(2, 7), st.sampled_from([1, 2]))
def test_the_objective_is_the_sum_over_all_ordered_pairs(seed, n, power):
    rng = np.random.default_rng(seed)
    half, w, p = rng.random((n, n)), rng.uniform(0.5, 3, n), rng.dirichlet([1, 1], n)
    r = (half + half.T) / 2
    model = fc.build_model(r, 2, loss=("absolute", "squared")[power - 1], object_weights=w)
    load_membership(model, as_built(model).problem, p)
    by_hand = sum(w[a] * w[b] * abs(r[a, b] - p[a] @ p[b]) ** power for a, b in np.ndindex(n, n))
    assert pyo.value(model.objective) == pytest.approx(by_hand)
    for row in model.component_data_objects(pyo.Constraint):
        assert pyo.value(row.body) == pytest.approx(row.ub)


def test_components_have_their_names_sizes_and_equations(paper_ensemble):
    model = fc.build_model(fc.Ensemble(paper_ensemble), 3)
    sizes = {"membership": 18, "row_sum": 6, "over": 21, "under": 21, "residual": 21}
    for name, size in {**sizes, "objective": 1}.items():
        assert len(model.component(name)) == size and "Eq. 18-" in model.component(name).doc
    assert model.membership[0, 0].bounds == (0, 1) and model.over[0, 5].bounds == (0, None)


def test_a_model_too_large_is_refused_at_once():
    with pytest.raises(fc.InputError, match="native"):
        fc.build_model(np.broadcast_to(0.5, (50_000, 50_000)), 3)


@pytest.fixture
def model(noisy_matrix):
    return fc.build_model(noisy_matrix(9), 3)


@pytest.mark.parametrize(
    ("edit", "name"),
    [
        (lambda m: m.membership[1, 2].setlb(-0.5), "membership[1,2]"),
        (
            lambda m: m.add_component("cube", pyo.Constraint(expr=m.membership[0, 0] ** 3 <= 1)),
            "cube",
        ),
        (lambda m: m.under[0, 1].setlb(0.1), "under[0,1]"),
        (lambda m: m.row_sum[3].deactivate(), "row_sum[3]"),
        (lambda m: m.row_sum[3].set_value(m.membership[3, 0] == 1), "row_sum[3]"),
        (lambda m: m.residual.deactivate(), "residual"),
        (lambda m: m.del_component("row_sum"), "row_sum"),
        (lambda m: m.objective.set_sense(pyo.maximize), "objective"),
        (lambda m: m.objective.set_value(m.objective.expr + m.over[0, 0]), "objective"),
        (lambda m: m.add_component("extra", pyo.Var()), "extra"),
        (lambda m: m.add_component("one", pyo.SOSConstraint(var=m.membership, sos=1)), "one"),
    ],
)
def test_native_refuses_every_other_kind_of_edit_by_name(model, edit, name):
    edit(model)
    with pytest.raises(fc.SolverError, match=f"cannot honour {re.escape(name)}"):
        fc.solve_model(model, "native")


def test_solving_cloning_and_pickling_are_not_edits(model):
    found = fc.solve_model(model, "native")
    assert np.allclose(read_membership(model), found.membership)
    assert pyo.value(model.objective) == pytest.approx(found.objective)
    assert find_edits(model) == find_edits(model.clone()) == {}
    assert find_edits(pickle.loads(pickle.dumps(model))) == {}


def test_a_fixed_membership_keeps_its_column(model):
    plain = fc.solve_model(model)
    column = (plain.labels[0] + 1) % 3
    model.membership[0, column].fix(0.75)
    found = fc.solve_model(model)
    assert found.membership[0, column] == 0.75 and found.status == "locally_optimal"
    assert set(found.labels[::3]) == {column}


def test_a_deactivated_row_sum_is_not_imposed(noisy_matrix):
    p = np.array([[1, 0], [0, 1], [1, 0], [0, 1], [0.3, 0.1]])
    model = fc.build_model(p @ p.T, 2)
    model.row_sum[4].deactivate()
    found = fc.solve_model(model)
    assert found.feasible and found.membership[4].sum() == pytest.approx(0.4, abs=1e-4)


def test_a_maximised_objective_is_reported_as_it_stands(model):
    least = fc.solve_model(model).objective
    model.objective.deactivate()
    model.fit = pyo.Objective(expr=10 - model.objective.expr, sense=pyo.maximize)
    assert fc.solve_model(model).objective == pytest.approx(10 - least, abs=1e-4)


@pytest.mark.parametrize("solver", ["casadi", "cyipopt"])
def test_an_entropy_term_gives_the_softmax(model, solver, need):
    need(solver)
    p, gain = model.membership, np.random.default_rng(0).normal(size=(9, 3))
    model.objective.expr = sum(p[i] * (pyo.log(p[i]) - gain[i]) for i in p)
    found = fc.solve_model(model, solver)
    softmax = np.exp(gain) / np.exp(gain).sum(axis=1, keepdims=True)
    assert found.status == "locally_optimal" and np.allclose(found.membership, softmax, atol=1e-5)


def test_an_entropy_term_softens_eq_18_and_is_refused_where_it_cannot_be_honoured(model, need):
    plain = fc.solve_model(model)
    model.objective.expr += 5 * sum(v * pyo.log(v) for v in model.membership.values())
    found = fc.solve_model(model)
    assert found.status == "locally_optimal"
    assert found.membership.max(axis=1).mean() < plain.membership.max(axis=1).mean() - 0.02
    need("snopt-drake")
    with pytest.raises(fc.SolverError, match="cannot honour objective"):
        fc.solve_model(model, "snopt-drake")


@pytest.mark.parametrize("n_jobs", [None, pytest.param(2, marks=pytest.mark.slow)])
def test_added_variables_and_parameters_get_their_values(model, n_jobs):
    model.worst, model.price = pyo.Var(), pyo.Param(initialize=1e3, mutable=True)
    model.cap = pyo.Constraint(model.pairs, rule=lambda m, *i: m.over[i] + m.under[i] <= m.worst)
    model.objective.expr += model.price * model.worst
    p = fc.solve_model(model, n_init=2, n_jobs=n_jobs).membership
    worst = np.abs(p @ p.T - as_built(model).problem.matrix).max()
    assert model.worst.value == pytest.approx(worst, abs=1e-5)


def test_the_suffix_holds_the_duals_of_the_best_run(model):
    model.dual = pyo.Suffix(direction=pyo.Suffix.IMPORT)
    model.cap = pyo.Constraint(expr=sum(model.membership[:, 0]) <= 1)
    found = fc.solve_model(model, n_init=4)
    assert [model.dual[row] for row in model.row_sum.values()] == list(found.duals)
    slope = model.dual[model.cap]
    model.cap.set_value(model.cap.body <= 1.0001)
    eased = fc.solve_model(model, n_init=4)
    assert slope < 0 and (eased.objective - found.objective) / 1e-4 == pytest.approx(slope, rel=0.1)
    fc.solve_model(model, time_limit=1e-9)
    assert not model.dual


def test_an_unbounded_model_is_not_called_optimal(model):
    model.objective.sense = pyo.maximize
    found = fc.solve_model(model, solver_options={"max_iter": 100})
    assert found.status in ("error", "iteration_limit") and found.objective > found.start_objective


def test_a_constraint_that_fixed_values_break_is_infeasible(model):
    for j in range(3):
        model.membership[0, j].fix(0.5)
    found = fc.solve_model(model)
    assert (found.status, found.feasible) == ("infeasible", False) and "row_sum[0]" in found.message


def test_other_models_and_two_objectives_are_refused(model):
    with pytest.raises(fc.InputError, match="build_model"):
        fc.solve_model(pyo.ConcreteModel())
    model.second = pyo.Objective(expr=model.membership[0, 0])
    with pytest.raises(fc.InputError, match="objective, second"):
        fc.solve_model(model)


def test_the_statement_gives_sizes_and_edits(model):
    model.cap = pyo.Constraint(expr=model.membership[0, 1] <= 0.25)
    text = describe_model(model)
    assert "117 variables, 55 constraints" in text and "cap: membership[0,1] <= 0.25" in text


@pytest.mark.parametrize(
    ("suffix", "words"),
    [
        (".nl", "row_sum[8]"),
        (".lp", "membership(8_2)"),
        (".gms", "membership_8_2"),
        (".tex", r"\tag{18-3}"),
        (".txt", "row_sum[i]"),
    ],
)
def test_exports_have_readable_names_and_the_edits(model, tmp_path, suffix, words):
    model.my_cap = pyo.Constraint(expr=model.membership[0, 1] + model.membership[1, 1] <= 1)
    fc.export_model(model, tmp_path / f"m{suffix}")
    text = (tmp_path / f"m{suffix}").read_text()
    assert words in text and "my_cap" in text
    assert len(list(tmp_path.iterdir())) == (3 if suffix == ".nl" else 1)


def test_an_export_that_cannot_be_written_leaves_nothing(model, tmp_path):
    model.objective.expr += pyo.exp(model.membership[0, 0])
    for name in ("m.lp", "m.xyz"):
        with pytest.raises(fc.InputError):
            fc.export_model(model, tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_a_stand_alone_ipopt_gets_our_objective_from_the_nl_file(iris_30, tmp_path, need):
    need("ipopt-executable")
    model = fc.build_model(iris_30, 3)
    fc.export_model(model, tmp_path / "m.nl")
    log = subprocess.run(["ipopt", "m.nl"], cwd=tmp_path, capture_output=True, text=True).stdout
    theirs = float(re.search(r"Objective\.+: +\S+ +(\S+)", log)[1])
    assert "Optimal Solution Found" in log
    assert theirs == pytest.approx(fc.solve_model(model, "ipopt").objective, rel=1e-4)


def test_a_changed_target_gets_its_own_bound(iris_30, noisy_matrix):
    model, matrix = fc.build_model(iris_30, 3, mutable=True), noisy_matrix(30)
    for pair in model.pairs:
        model.target[pair] = matrix[pair]
    assert fc.solve_model(model).bound == pytest.approx(fc.solve_matrix(matrix, 3).bound)
