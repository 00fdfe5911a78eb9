"""One suite for every back end."""

import itertools
import pickle
import warnings

import numpy as np
import pyomo.environ as pyo
import pytest

import fcesqp_model as fc
from fcesqp_model.solving.registry import get_solver, solver_names

# Each back end, with the options that end it after one iteration.
BACK_ENDS = {
    "native": {"max_iter": 1},
    "ipopt": {"max_iter": 1},
    "casadi": {"max_iter": 1},
    "cyipopt": {"max_iter": 1},
    "sqp": {"maxiter": 1},
    "snopt": {"major_iterations_limit": 1},
    "snopt-drake": {"Major iterations limit": 1},
    "scip": {"limits/nodes": 1},
    "pyomo:ipopt": {"max_iter": 1},
    "pyomo:gurobi": {"NodeLimit": 1},
    "pyomo:scip_direct": {"limits/nodes": 1},
}
GLOBAL = ("scip", "pyomo:gurobi", "pyomo:scip_direct")
# No P fits this. With p = P[:, 0], (P Pᵀ)_kl = (1 + (2 p_k − 1)(2 p_l − 1)) / 2.
SMALL = np.array([[0.9, 0.8, 0.2], [0.8, 0.6, 0.5], [0.2, 0.5, 0.7]])
# By default a run starts at native's answer, from which doing nothing would pass.
COLD = [[0.7, 0.3], [0.6, 0.4], [0.4, 0.6]]

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def test_no_back_end_is_left_out():
    assert {name.partition(":")[0] for name in BACK_ENDS} == set(solver_names())


@pytest.fixture(
    params=[pytest.param(n, marks=[pytest.mark.slow] * (n == "snopt")) for n in BACK_ENDS]
)
def solver(request, need):
    if request.param == "snopt":
        request.getfixturevalue("stand_in_snopt")
    need(request.param)
    return request.param


def takes_model(solver):
    return isinstance(get_solver(solver), fc.ModelSolver)


def takes_edits(solver):
    return takes_model(solver) or get_solver(solver).takes_restrictions


def grid_minimum(power, w):
    q = np.array(list(itertools.product(np.linspace(0, 1, 51), *[np.linspace(-1, 1, 101)] * 2)))
    residual = (1 + q[:, :, None] * q[:, None, :]) / 2 - SMALL
    return (np.abs(residual) ** power @ w @ w).min()


@pytest.mark.parametrize(("loss", "power"), [("absolute", 1), ("squared", 2)])
def test_a_cold_start_reaches_the_minimum_of_a_grid_search(solver, loss, power, capfd):
    w = np.array([1.0, 2.0, 3.0])
    found = fc.solve_matrix(SMALL, 2, solver=solver, loss=loss, object_weights=w, start=COLD)
    p, grid = found.membership, grid_minimum(power, w)
    assert (
        found.status.endswith("_optimal")
        and found.feasible
        and found.solver == get_solver(solver).name
    )
    assert p.min() >= 0 and p.max() <= 1 and np.allclose(p.sum(axis=1), 1, atol=1e-12)
    assert found.objective == pytest.approx(np.abs(p @ p.T - SMALL) ** power @ w @ w)
    assert 0.95 * grid < found.objective < 1.001 * grid < found.start_objective
    assert capfd.readouterr() == ("", "")
    assert pickle.loads(pickle.dumps(found)).objective == found.objective


def test_the_same_seed_gives_the_same_answer(solver):
    first, again = (fc.solve_matrix(SMALL, 2, solver=solver, start="random") for _ in range(2))
    assert np.array_equal(first.membership, again.membership)
    assert first.objective < 0.9 * first.start_objective


@pytest.mark.parametrize("softness", [0.0, 0.9])
def test_copies_of_one_fuzzy_partition_come_back(solver, softness):
    rng = np.random.default_rng(3)
    sharp = 0.7 * np.eye(3)[np.arange(9) % 3] + 0.3 * rng.dirichlet(np.ones(3), 9)
    partition = (1 - softness) * sharp + softness / 3
    copies = [partition[:, order] for order in ([0, 1, 2], [2, 0, 1], [1, 0, 2])]
    start = 0.5 * partition + 0.5 * (softness / 3 + (1 - softness) * rng.dirichlet(np.ones(3), 9))
    found = fc.consensus(copies, 3, solver=solver, start=start)
    assert np.allclose(found.membership, partition, atol=1e-4)


def test_a_unanimous_crisp_ensemble_converges_on_the_kink(solver):
    labels = np.array([0, 0, 1, 1, 1, 2])
    found = fc.solve_matrix(
        labels[:, None] == labels, 3, solver=solver, start=0.3 * np.eye(3)[labels] + 0.7 / 3
    )
    assert found.status.endswith("_optimal") and found.objective < 1e-3
    assert np.array_equal(found.labels[:, None] == found.labels, labels[:, None] == labels)
    assert found.membership.min() >= 0 and found.membership.max() <= 1


def test_a_limit_shorter_than_an_iteration_returns_the_start(solver, noisy_matrix):
    found = fc.solve_matrix(noisy_matrix(9), 3, solver=solver, start="random", time_limit=1e-9)
    assert (found.status, found.feasible) == ("time_limit", True)
    assert found.objective == pytest.approx(found.start_objective)


def test_a_whole_number_of_seconds_is_accepted(solver):
    found = fc.solve_matrix(SMALL, 2, solver=solver, start=COLD, time_limit=20)
    assert found.status.endswith("_optimal") and found.objective < 0.9 * found.start_objective


def test_an_iteration_limit_returns_the_best_point_so_far(solver, noisy_matrix):
    options = BACK_ENDS[solver]
    found = fc.solve_matrix(
        noisy_matrix(7), 3, solver=solver, start="random", solver_options=options
    )
    assert (found.solver_status, found.feasible) == ("iteration_limit", True)
    assert found.objective <= found.start_objective + 1e-9


def test_an_edit_is_honoured_or_refused_by_name(solver):
    model = fc.build_model(SMALL, 2)
    model.apart = pyo.Constraint(expr=model.membership[0, 0] - model.membership[1, 0] >= 0.6)
    if not takes_edits(solver):
        with pytest.raises(fc.SolverError, match="cannot honour apart"):
            fc.solve_model(model, solver)
        return
    found = fc.solve_model(model, solver, start=COLD)
    assert found.status.endswith("_optimal") and found.feasible
    assert found.membership[0, 0] - found.membership[1, 0] == pytest.approx(0.6, abs=1e-4)
    assert found.objective == pytest.approx(pyo.value(model.objective))
    assert found.objective > fc.solve_matrix(SMALL, 2, solver="native").objective + 0.05
    assert model.component("dual") is None


@pytest.mark.parametrize(
    "rule",
    [lambda p: sum(p[0, :]) + p[1, 0] >= 3, lambda p: p[0, 0] * p[0, 1] >= 0.3],
    ids=["linear", "quadratic"],
)
def test_an_infeasible_model_is_reported_or_refused(solver, rule):
    model = fc.build_model(SMALL, 2)
    model.too_much = pyo.Constraint(expr=rule(model.membership))
    if not takes_edits(solver):
        with pytest.raises(fc.SolverError, match="too_much"):
            fc.solve_model(model, solver)
        return
    found = fc.solve_model(model, solver)
    assert found.status.endswith("infeasible") and not found.feasible
    assert "not feasible" in found.summary()


def test_an_integer_variable_is_honoured_or_refused_by_name(solver):
    model = fc.build_model(SMALL, 2)
    model.membership[1, 0].domain = pyo.Binary
    if solver in GLOBAL:
        assert fc.solve_model(model, solver).membership[1, 0] in (0, 1)
        return
    with pytest.raises(fc.SolverError, match=r"cannot honour .*membership\[1,0\]"):
        fc.solve_model(model, solver)


def test_duals_are_the_slopes_of_the_optimum(solver):
    found = fc.solve_matrix(SMALL, 2, solver=solver, loss="squared", start=COLD)
    assert found.objective < 0.9 * found.start_objective
    if found.duals is None:
        assert solver in ("native", "sqp", *GLOBAL)
        return
    # Where a membership is strictly inside its bounds, the gradient equals the row's dual.
    p = found.membership
    assert 0.01 < p.min() < p.max() < 0.99
    assert found.duals == pytest.approx((4 * (p @ p.T - SMALL) @ p)[:, 0], abs=2e-3)
    assert np.abs(found.duals).max() > 0.05


def test_suffixes_are_filled_or_said_to_be_empty(solver):
    model = fc.build_model(SMALL, 2, loss="squared")
    model.membership[0, 0].setub(0.2)
    model.membership[0, 1].setub(0.9)
    model.membership[1, 0].setlb(0.6)
    model.membership[2, 1].setub(0.45)
    for name in ("dual", "rc", "ipopt_zL_out", "ipopt_zU_out"):
        model.add_component(name, pyo.Suffix(direction=pyo.Suffix.IMPORT))
    if not takes_edits(solver):
        return
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        p = fc.solve_model(model, solver).membership
    if not model.rc:
        assert solver in ("snopt", *GLOBAL)
        assert any("suffix rc stays empty" in str(warning.message) for warning in caught)
        return
    # The gradient is the row's dual plus the bound's multiplier.
    rc, lower, upper = (
        np.reshape([suffix[v] for v in model.membership.values()], p.shape)
        for suffix in (model.rc, model.ipopt_zL_out, model.ipopt_zU_out)
    )
    duals = np.array([model.dual[row] for row in model.row_sum.values()])
    assert rc + duals[:, None] == pytest.approx(4 * (p @ p.T - SMALL) @ p, abs=5e-3)
    assert lower + upper == pytest.approx(rc) and lower.max() > 0.05 and upper.min() < -0.02


def test_a_compact_model_is_solved_or_refused(solver):
    models = [fc.build_model(SMALL, 2, form=form) for form in ("compact", "full")]
    for model in models:
        model.apart = pyo.Constraint(expr=model.membership[0, 0] - model.membership[1, 0] >= 0.6)
    if solver not in ("native", "ipopt", "casadi", "cyipopt"):
        with pytest.raises(fc.SolverError, match=r"needs the full form|apart"):
            fc.solve_model(models[0], solver)
    else:
        compact, full = (fc.solve_model(model, solver).objective for model in models)
        assert compact == pytest.approx(full, rel=2e-3)


def test_a_model_too_large_is_refused_before_it_is_built(solver):
    limit = get_solver(solver).row_limit(3)
    if solver == "native":
        assert limit is None or limit >= 5000
        return
    huge = np.broadcast_to(0.5, (100_000, 100_000))
    with pytest.raises(fc.SolverError, match=f"at most {limit} .*native"):
        fc.solve_matrix(huge, 3, solver=solver)


class Idle(fc.ModelSolver):
    """Hands back its start, and calls it optimal."""

    name = "idle"

    def solve(self, task):
        return fc.Outcome(task.start, "locally_optimal")


@pytest.mark.parametrize(
    ("test", "arguments"),
    [
        (test_a_cold_start_reaches_the_minimum_of_a_grid_search, ("absolute", 1, None)),
        (test_the_same_seed_gives_the_same_answer, ()),
        (test_copies_of_one_fuzzy_partition_come_back, (0.0,)),
        (test_copies_of_one_fuzzy_partition_come_back, (0.9,)),
        (test_a_unanimous_crisp_ensemble_converges_on_the_kink, ()),
        (test_a_whole_number_of_seconds_is_accepted, ()),
        (test_an_edit_is_honoured_or_refused_by_name, ()),
        (test_duals_are_the_slopes_of_the_optimum, ()),
    ],
)
def test_a_back_end_that_does_nothing_fails_the_suite(test, arguments):
    with pytest.raises(AssertionError):
        test(Idle(), *arguments)


def test_the_log_goes_to_standard_error(solver, capfd):
    fc.solve_matrix(SMALL, 2, solver=solver, log=True)
    printed = capfd.readouterr()
    assert printed.out == "" and printed.err
