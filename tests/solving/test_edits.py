"""Native on edited models, constraints on labels, the compact form, and honest endings."""

import itertools

import numpy as np
import pandas as pd
import pyomo.environ as pyo
import pytest
from scipy.optimize import minimize

import fcesqp_model as fc
from fcesqp_model.formulation.built import find_edits
from fcesqp_model.formulation.projection import nearest_feasible
from fcesqp_model.formulation.restrictions import LEAD, Restrictions
from fcesqp_model.formulation.rows import Rows
from fcesqp_model.formulation.state import read_membership, violation

MEMBERS = [[0, 0, 0, 0, 1, 1, 2, 2], [0, 0, 0, 1, 1, 1, 2, 2], [0, 0, 0, 0, 1, 2, 2, 2]]


def sharp_matrix(n):
    """A noisy R whose memberships touch their bounds, so that no rotation of them is as good."""
    rng, groups = np.random.default_rng(n), np.arange(n) % 3
    noise = rng.uniform(-0.1, 0.1, (n, n))
    return np.clip((groups[:, None] == groups) + noise + noise.T, 0, 1)


def holds(model):
    """Whether Pyomo itself finds every constraint and bound met."""
    parts = model.component_data_objects((pyo.Constraint, pyo.Var), active=True)
    return max(map(violation, parts)) < 1e-6


@pytest.mark.parametrize("seed", range(8))
def test_the_projection_is_the_nearest_feasible_point(seed):
    rng = np.random.default_rng(seed)
    inside, target = rng.dirichlet(np.ones(3), 5), rng.normal(0.3, 0.6, (5, 3))
    a, w = rng.normal(size=(3, 15)), rng.uniform(0.5, 4, 5)
    held = np.where(np.arange(5) < 3, inside.argmax(axis=1), -1)
    low, high = np.zeros((5, 3)), np.ones((5, 3))
    low[2:4], high[2:4] = 0.7 * inside[2:4], np.minimum(inside[2:4] + 0.1, 1)
    level = a @ inside.ravel()
    rows = Rows.named("rows", a, level - [0, 0.1, np.inf], level + np.array([0, 0.1, 0]))
    found = nearest_feasible(Restrictions(rows, low, high, held), target, w)

    def slacks(x):
        p = x.reshape(5, 3)
        leads = [p[i, held[i]] - p[i, j] - LEAD for i in range(3) for j in range(3) if j != held[i]]
        return np.r_[leads, (rows.upper - a @ x)[1:], (a @ x - rows.lower)[1]]

    def sums(x):
        return np.r_[x.reshape(5, 3).sum(axis=1) - 1, a[0] @ x - level[0]]

    theirs = minimize(
        lambda x: w @ np.square(x.reshape(5, 3) - target).sum(axis=1),
        inside.ravel(),
        bounds=np.column_stack([low.ravel(), high.ravel()]),
        constraints=[{"type": "ineq", "fun": slacks}, {"type": "eq", "fun": sums}],
        tol=1e-12,
    )
    assert found.ravel() == pytest.approx(theirs.x, abs=1e-4)


def capacity(m):
    m.load = pyo.Constraint(
        expr=sum(1e6 * (1 + i % 4) * m.membership[i, 0] for i in m.objects) <= 12e6
    )


def equations(m):
    m.alike = pyo.Constraint(
        [0, 1], rule=lambda m, j: m.membership[0, j] == m.membership[3, j] + 0.3
    )
    m.alike[1].deactivate()


def bounds(m):
    m.membership[0, 0].fix(0.4)
    m.membership[3, 1].setlb(0.3)
    m.membership[4, 1].setub(0.2)


def apart(m):
    m.apart = pyo.Constraint(
        expr=sum(m.membership[0, j] * m.membership[3, j] for j in m.clusters) <= 0.1
    )


def costs(m):
    m.price = pyo.Param(initialize=3.0, mutable=True)
    added = m.price * m.membership[0, 0] + 5 * (sum(m.membership[:, 1]) - 5) ** 2
    m.objective.deactivate()
    m.gain = pyo.Objective(expr=7 - (added + 2 * m.objective.expr) / 4, sense=pyo.maximize)


def no_loss(m):
    m.objective.expr = sum((p - (i + j) % 3 / 2) ** 2 for (i, j), p in m.membership.items())


@pytest.mark.parametrize("edit", [capacity, equations, bounds, apart, costs, no_loss])
@pytest.mark.parametrize("loss", ["absolute", "squared"])
def test_native_agrees_with_ipopt_on_both_forms(edit, loss):
    found = {}
    for solver, form in (("native", "compact"), ("native", "full"), ("ipopt", "full")):
        edit(model := fc.build_model(sharp_matrix(21), 3, loss=loss, form=form))
        found[solver, form] = last = fc.solve_model(model, solver)
        aim = next(model.component_data_objects(pyo.Objective, active=True))
        assert last.status.endswith("optimal") and holds(model)
        assert last.objective == pytest.approx(pyo.value(aim), abs=1e-6)
        assert last.objective == pytest.approx(
            found["native", "compact"].objective, rel=1e-3, abs=2e-3
        )
    for name, values in found["native", "full"].multipliers.items():
        theirs = np.nan_to_num(found["ipopt", "full"].multipliers[name])
        assert values == pytest.approx(theirs, rel=0.1, abs=0.02 * np.abs(theirs).max())


def test_native_fills_the_suffixes_as_ipopt_does():
    model = fc.build_model(sharp_matrix(21), 3, loss="squared")
    model.dual, model.rc = (pyo.Suffix(direction=pyo.Suffix.IMPORT) for _ in range(2))
    capacity(model)
    model.membership[1, 0].setlb(0.95)
    found = []
    for solver in ("native", "ipopt"):
        fc.solve_model(model, solver)
        duals = [1e6 * model.dual[model.load], *map(model.dual.get, model.row_sum.values())]
        found.append([*duals, model.rc[model.membership[1, 0]]])
    assert found[0] == pytest.approx(found[1], abs=0.05) and found[0][0] < 0 < found[0][-1]


def test_a_resolve_from_the_current_point_is_shorter_and_as_good(noisy_matrix):
    model = fc.build_model(noisy_matrix(60), 3, form="compact")
    model.most = pyo.Param(initialize=15.0, mutable=True)
    model.cap = pyo.Constraint(expr=sum(model.membership[:, 0]) <= model.most)
    fc.solve_model(model)
    model.most = 14.8
    warm, cold = fc.solve_model(model, start="current"), fc.solve_model(model)
    assert warm.iterations < 0.7 * cold.iterations and holds(model)
    assert warm.objective == pytest.approx(cold.objective, rel=1e-3)


@pytest.mark.parametrize("seed", range(24))
def test_constraints_on_labels_are_met_or_proved_infeasible(seed):
    rng = np.random.default_rng(seed)
    a, b = rng.integers(-2, 4, (3, 8, 3)), rng.integers(-7, 4, 3)
    form, solver = [("full", "native"), ("compact", "auto"), ("full", "auto")][seed % 3]
    model = fc.build_model(fc.Ensemble(MEMBERS), 3, labels=True, form=form)
    model.rows = pyo.ConstraintList()
    for terms, limit in zip(a.tolist(), b.tolist(), strict=True):
        model.rows.add(sum(terms[i][j] * x for (i, j), x in model.assigned.items()) <= limit)
    model.assigned[0, 1].fix(0)
    model.membership[1, 2].setlb(0.55)
    every = np.array(list(itertools.product([0, 2], [2], *[range(3)] * 6)))
    obeys = (b >= a[:, range(8), every].sum(axis=2).T).all(axis=1)
    edits, found = find_edits(model), fc.solve_model(model, solver)
    assert find_edits(model) == edits and found.feasible == obeys.any()
    if obeys.any():
        assert (every[obeys] == found.labels).all(axis=1).any() and holds(model)
    else:
        assert found.status == "infeasible" and "rows" in found.message


def test_labels_that_leave_no_memberships_are_chosen_again():
    model = fc.build_model(fc.Ensemble(MEMBERS), 3, labels=True)
    model.pull = pyo.Constraint(expr=model.membership[0, 0] + model.membership[1, 0] >= 1.9)
    model.few = pyo.Constraint(expr=sum(model.assigned[:, 0]) <= 2)
    model.tied = pyo.Constraint(expr=model.membership[7, 1] >= model.assigned[2, 1])
    assert fc.solve_model(model, "native").feasible and holds(model)


def test_a_cost_on_a_label_moves_the_object_only_if_it_is_large():
    for cost, stays in ((0.01, True), (100, False)):
        model = fc.build_model(fc.Ensemble(MEMBERS), 3, labels=True)
        model.membership[0, 0].fix(1)
        model.objective.expr += cost * model.assigned[1, 0]
        found = fc.solve_model(model, "native")
        assert (found.labels[1] == 0) == stays
        assert found.objective == pytest.approx(pyo.value(model.objective))


def test_scip_takes_the_link_between_labels_and_memberships_as_it_stands(need, tmp_path):
    need("scip")
    import pyscipopt

    model = fc.build_model(
        np.array([[1, 0.9, 0.8], [0.9, 1, 0.7], [0.8, 0.7, 1]]), 2, labels=True, loss="squared"
    )
    model.some = pyo.Constraint(model.clusters, rule=lambda m, j: sum(m.assigned[:, j]) >= 1)
    ours = fc.solve_model(model, "native")
    proved = fc.solve_model(model, "scip")
    assert len(set(proved.labels)) == 2 and proved.status == "globally_optimal"
    assert [model.assigned[i, j].value for i, j in enumerate(proved.labels)] == pytest.approx(
        [1] * 3
    )
    assert proved.objective == pytest.approx(ours.objective, rel=0.01)
    fc.export_model(model, tmp_path / "m.lp")
    scip = pyscipopt.Model()
    scip.hideOutput()
    scip.readProblem(str(tmp_path / "m.lp"))
    scip.setParam("limits/gap", 1e-3)
    scip.optimize()
    assert scip.getObjVal() == pytest.approx(proved.objective, rel=0.01)


def test_an_edit_that_only_blurs_the_memberships_is_named():
    model = fc.build_model(fc.Ensemble(MEMBERS), 3)
    model.even = pyo.Constraint(model.clusters, rule=lambda m, j: sum(m.membership[:, j]) <= 2.9)
    model.loose = pyo.Constraint(expr=sum(model.membership[:, 0]) <= 7)
    found = fc.solve_model(model, "native")
    assert found.feasible and len(found.violations) == 1
    assert "labels break even" in found.summary() and "assigned" in found.summary()


@pytest.mark.parametrize("solver", ["native", "ipopt"])
def test_infeasible_is_said_only_with_a_proof_that_names_the_conflict(solver):
    model = fc.build_model(fc.Ensemble(MEMBERS), 3)
    p = model.membership
    model.harmless = pyo.Constraint(expr=p[5, 0] <= 0.5)
    model.curved = pyo.Constraint(expr=p[0, 0] * p[0, 1] >= 0.3)
    found = fc.solve_model(model, solver)
    assert (found.status, found.feasible) == ("locally_infeasible", False)
    model.much = pyo.Constraint(expr=p[1, 0] + p[2, 0] >= 1.5)
    model.little = pyo.Constraint(expr=p[1, 1] >= 0.6)
    found = fc.solve_model(model, solver)
    assert found.status == "infeasible"
    assert found.message == "no memberships obey much together with little"


def test_the_compact_form_is_small_exact_and_not_exported(noisy_matrix, tmp_path):
    model = fc.build_model(matrix := noisy_matrix(1100), 3)
    assert (model.nvariables(), model.nconstraints()) == (3301, 1100)
    p = fc.solve_model(model).membership
    assert model.loss.value == pytest.approx(np.abs(p @ p.T - matrix).sum(), rel=1e-12)
    assert "loss stands for" in fc.describe_model(model)
    with pytest.raises(fc.InputError, match=r'compact.*form="full"'):
        fc.export_model(model, tmp_path / "m.nl")
    for asked in ({"form": "full"}, {"mutable": True}):
        with pytest.raises(fc.InputError, match="at most 1000 objects"):
            fc.build_model(matrix, 3, **asked)


@pytest.mark.parametrize("solver", ["native", "ipopt"])
def test_a_changed_target_is_solved_and_scored_as_it_stands(solver):
    model, groups = fc.build_model(fc.Ensemble(MEMBERS), 3, mutable=True), np.arange(8) % 3
    before, matrix = fc.solve_model(model, solver).membership, groups[:, None] == groups
    for pair in model.pairs:
        model.target[pair] = float(matrix[pair])
    stale = fc.solve_model(model, solver, start="current")
    assert stale.start_objective == pytest.approx(np.abs(before @ before.T - matrix).sum())
    assert fc.solve_model(model, solver).objective < 1e-3 and holds(model)


def test_the_start_is_scored_with_a_users_own_residuals():
    model = fc.build_model(np.eye(2), 2)
    model.r, p = pyo.Param(initialize=0.0, mutable=True), model.membership
    together = sum(p[0, j] * p[1, j] for j in model.clusters)
    model.residual[0, 1].set_value(together - model.r == model.over[0, 1] - model.under[0, 1])
    model.r = 0.25
    assert fc.solve_model(model, start=np.eye(2)).start_objective == pytest.approx(0.5)


def test_values_that_any_solver_left_become_a_consensus_unchanged():
    table = pd.DataFrame(np.transpose([[None, *m] for m in MEMBERS]), list("abcdefghi"))
    with pytest.warns(fc.FcesqpWarning, match="skip"):
        model = fc.build_model(fc.Ensemble(table), 3)
    model.cap = pyo.Constraint(expr=model.membership[model.row_of["b"], 2] <= 0.5)
    assert fc.solve_model(model).status == fc.consensus_from_model(model).status
    values = 0.7 * np.eye(3)[[2, 2, 2, 2, 0, 0, 1, 1]] + 0.1
    model.membership.set_values(dict(np.ndenumerate(values)))
    found = fc.consensus_from_model(model)
    assert found.to_frame().label.to_dict() == dict(
        zip("abcdefghi", [-1, 2, 2, 2, 2, 0, 0, 1, 1], strict=True)
    )
    assert np.array_equal(found.membership[1:], values) and np.array_equal(
        read_membership(model), values
    )
    assert (found.status, found.feasible) == ("unknown", False) and found.plot("membership")
    assert found.objective == pytest.approx(
        np.abs(values @ values.T - found.coassociation(slice(1, 9))).sum()
    )


class Failing(fc.Solver):
    name = "failing"

    def solve(self, task):
        return fc.Outcome(task.start, "error", "bad option")


def test_a_solvers_failure_is_not_hidden_behind_a_perfect_start():
    with pytest.warns(fc.FcesqpWarning, match="failing failed: bad option"):
        assert fc.solve_matrix(np.eye(2), 2, solver=Failing()).status == "error"


def test_an_objective_that_is_nowhere_finite_is_refused():
    model = fc.build_model(np.eye(3), 2)
    model.objective.expr += pyo.log(model.membership[0, 0] - 2)
    with pytest.raises(fc.FcesqpError, match="objective"):
        fc.solve_model(model)


@pytest.mark.parametrize(("scale", "remedy"), [(12, "divide it by 12"), (-5, "rescale")])
def test_a_matrix_far_outside_0_to_1_is_refused_with_the_remedy(scale, remedy):
    with pytest.raises(fc.InputError, match=remedy):
        fc.solve_matrix(scale * np.eye(4), 2)


@pytest.mark.parametrize(("form", "solver"), [("compact", "auto"), ("full", "ipopt")])
def test_an_edit_that_the_choice_of_labels_would_ignore_is_refused(form, solver):
    model = fc.build_model(fc.Ensemble(MEMBERS), 3, labels=True, form=form)
    model.most = pyo.Var()
    model.even = pyo.Constraint(model.clusters, rule=lambda m, j: sum(m.assigned[:, j]) <= m.most)
    model.objective.expr += 100 * model.most
    with pytest.raises(fc.SolverError, match=r"under even: .*Param"):
        fc.solve_model(model, solver)


def test_scip_chooses_labels_that_are_tied_to_another_variable(need):
    need("scip")
    model = fc.build_model(np.ones((4, 4)), 2, labels=True, loss="squared")
    model.most = pyo.Var()
    model.even = pyo.Constraint(model.clusters, rule=lambda m, j: sum(m.assigned[:, j]) <= m.most)
    model.objective.expr += 100 * model.most
    found = fc.solve_model(model, time_limit=5)
    assert found.solver == "scip" and list(np.bincount(found.labels)) == [2, 2] and holds(model)
