"""The lower bound: never above a feasible point, not trivial, and only where it holds."""

import itertools
import pickle
import tracemalloc

import numpy as np
import pyomo.environ as pyo
import pytest

import fcesqp_model as fc
from fcesqp_model.formulation.problem import LOSSES, Problem
from fcesqp_model.solving.driver import solve_instance
from fcesqp_model.solving.instance import Instance
from fcesqp_model.solving.proof.bound import lower_bound
from fcesqp_model.solving.proof.pairs import Pairs
from fcesqp_model.solving.settings import Settings

pytestmark = pytest.mark.filterwarnings("ignore::fcesqp_model.FcesqpWarning")
losses = pytest.mark.parametrize("loss", LOSSES)
KINDS = ("fuzzy", "crisp", "nearly exact", "noise", "small", "outside")


def random_problem(seed, loss, n, k):
    rng, kind = np.random.default_rng(seed), KINDS[seed % len(KINDS)]
    fuzzy = [u @ u.T for u in rng.dirichlet(np.full(k, 0.3), (3, n))]
    crisp = [u @ u.T for u in np.eye(k + 1)[rng.integers(k + 1, size=(4, n))]]
    noise = rng.random((n, n))
    noise = (noise + noise.T) / 2
    matrix = {
        "fuzzy": np.mean(fuzzy, axis=0),
        "crisp": np.mean(crisp, axis=0),
        "nearly exact": fuzzy[0] + 1e-3 * (noise - 0.5),
        "noise": noise,
        "small": 0.5 * fuzzy[0],
        "outside": 2 * noise - 0.5,
    }[kind]
    weights = np.exp(rng.normal(0, rng.choice([0, 1, 3]), n))
    return Problem(matrix, k, weights, loss)


def bound_of(problem, cells=10_000):
    """The bound itself; a `Solution` would cap it at its objective."""
    return lower_bound(Pairs.of(problem).coarsened(cells)) * problem.weights.sum() ** 2


def solve(problem, **options):
    return solve_instance(Instance(problem), Settings(**options))[0]


@losses
@pytest.mark.parametrize("seed", range(24))
def test_the_bound_never_exceeds_the_best_of_many_starts(seed, loss):
    rng = np.random.default_rng([seed, 1])
    n = int(rng.choice([3, 5, 9, 30, 110]))
    problem = random_problem(seed, loss, n, int(rng.integers(1, min(n, 5) + 1)))
    best = solve(problem, solver="native", n_init=8).objective
    assert 0 <= bound_of(problem) <= best * (1 + 1e-9)
    assert 0 <= bound_of(problem, cells=n // 2 + 1) <= best * (1 + 1e-9)


@losses
@pytest.mark.parametrize("seed", range(6))
def test_the_bound_is_below_a_grid_of_all_points_and_not_far(seed, loss):
    problem = random_problem(seed, loss, 3, 2)
    first = np.array(list(itertools.product(np.linspace(0, 1, 41), repeat=3)))
    points = np.stack([first, 1 - first], axis=2)
    residuals = np.abs(points @ points.transpose(0, 2, 1) - problem.matrix)
    least = (residuals ** (1 + LOSSES.index(loss)) @ problem.weights @ problem.weights).min()
    assert bound_of(problem) <= least * (1 + 1e-9)
    if KINDS[seed] in ("crisp", "small", "outside"):  # where the grid is fine enough to tell
        assert bound_of(problem) > 0.5 * least


@pytest.mark.slow
@losses
@pytest.mark.parametrize("seed", [0, 1, 3, 4, 5, 6, 7, 11])  # those that it proves in seconds
def test_the_bound_never_exceeds_the_optimum_that_scip_proves(seed, loss, need):
    need("scip")
    problem = random_problem(seed, loss, *((4, 2), (3, 3))[seed // 6])
    proof = solve(problem, solver="scip", time_limit=60)
    assert proof.solver_status == "globally_optimal"
    assert bound_of(problem) <= proof.objective * (1 + 1e-9)


@losses
def test_an_exact_fit_has_the_bound_zero(loss):
    for seed in range(5):
        u = np.random.default_rng(seed).dirichlet(np.full(3, 0.3), 120)
        assert bound_of(Problem(u @ u.T, 3, np.ones(120), loss)) < 1e-9


@pytest.mark.parametrize(("loss", "share"), [("absolute", 0.5), ("squared", 0.9)])
def test_the_bound_is_tight_on_an_ensemble(iris_30, loss, share):
    result = fc.consensus(iris_30, 3, solver="native", loss=loss)
    assert share * result.objective < result.solution.bound < result.objective
    assert f"gap {1 - result.solution.bound / result.objective:.2%}" in result.summary()


@losses
def test_a_factor_and_its_matrix_give_the_same_bound(loss):
    rng = np.random.default_rng(0)
    factor = np.hstack(rng.dirichlet([0.3] * 3, (2, 150))) / np.sqrt(2)
    given = (factor @ factor.T, 3, rng.random(150) + 0.5, loss)
    assert bound_of(Problem(*given, factor=factor)) == pytest.approx(
        bound_of(Problem(*given)), 0.02
    )


def test_an_answer_at_its_bound_is_globally_optimal(noisy_matrix):
    matrix = noisy_matrix(20, k=2)
    found = fc.solve_matrix(matrix, 2, solver="native", loss="squared")
    assert (found.solver_status, found.status) == ("locally_optimal", "globally_optimal")
    assert fc.solve_matrix(matrix, 2, solver="native").status == "locally_optimal"
    small = fc.solve_matrix(matrix / 3, 2, solver="native")
    assert small.bound == pytest.approx(20**2 / 2 - matrix.sum() / 3)
    assert small.status == "globally_optimal"


def test_tiny_weights_prove_nothing(noisy_matrix):
    given = {"matrix": noisy_matrix(12), "n_clusters": 3, "solver": "native"}
    light = fc.solve_matrix(**given, object_weights=np.full(12, 1e-9))
    assert light.gap == pytest.approx(fc.solve_matrix(**given).gap, abs=0.02)


def test_the_bound_holds_under_side_constraints(noisy_matrix):
    free = fc.solve_matrix(noisy_matrix(9), 3)
    held = fc.solve_matrix(noisy_matrix(9), 3, must_link=[(0, 1)])
    assert held.bound == free.bound < free.objective < held.objective
    assert held.stationarity is None


def _add_constraint(m):
    m.extra = pyo.Constraint(expr=m.membership[0, 0] + m.membership[1, 0] <= 0.4)


def _other_objective(m):
    m.objective.deactivate()
    m.other = pyo.Objective(expr=m.membership[0, 0])


@pytest.mark.parametrize(
    ("edit", "holds"),
    [
        (_add_constraint, True),
        (lambda m: m.membership[0, 0].fix(0.5), True),
        (lambda m: m.membership[0, 0].setub(0.2), True),
        (_other_objective, False),
        (lambda m: m.objective.set_value(m.objective.expr / 10), False),
        (lambda m: m.row_sum[0].deactivate(), False),
        (lambda m: m.residual[0, 1].deactivate(), False),
        (lambda m: m.membership[0, 0].setlb(-1), False),
        (lambda m: m.membership[0, 0].fix(-0.1), False),
        (lambda m: m.over[0, 1].fix(-1e-3, skip_validation=True), False),
    ],
)
def test_an_edit_keeps_the_bound_only_if_it_narrows_the_model(noisy_matrix, edit, holds):
    model = fc.build_model(noisy_matrix(6), 3)
    edit(model)
    found = fc.solve_model(model)
    assert found.bound == (fc.solve_matrix(noisy_matrix(6), 3).bound if holds else None)


def test_representatives_get_no_bound(blob_ensemble):
    members, _ = blob_ensemble([1500] * 2, fuzzy=lambda b: True, spread=1.0)
    result = fc.consensus(members, 2, loss="squared")
    assert result.route == "representatives" and result.status == "locally_optimal"
    assert result.solution.bound is None and result.solution.gap is None
    assert "gap" not in result.summary() + result.solution.summary()
    assert pickle.loads(pickle.dumps(result)).solution.bound is None


def test_a_pickle_holds_the_answers_and_not_the_matrix(noisy_matrix):
    found = fc.solve_matrix(matrix := noisy_matrix(200), 3, solver="native")
    data = pickle.dumps(found)
    copy = pickle.loads(pickle.dumps(pickle.loads(data)))
    assert len(data) < matrix.nbytes / 10
    assert (copy.bound, copy.stationarity) == (found.bound, found.stationarity)


def test_a_large_matrix_is_not_kept_and_still_has_a_bound(noisy_matrix):
    matrix = noisy_matrix(2000)
    fc.solve_matrix(matrix[:99, :99], 3, solver="native").summary()  # loads the kernels
    tracemalloc.start()
    found = fc.solve_matrix(matrix, 3, solver="native")
    kept = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert kept < matrix.nbytes / 2
    assert 0.3 * found.objective < found.bound < found.objective


@pytest.mark.parametrize("solver", ["auto", "native"])
def test_a_solve_pays_for_no_proof_until_one_is_read(iris_30, solver):
    result = fc.consensus(iris_30, 3, solver=solver)
    assert not {"bound", "stationarity"} & set(vars(result.solution.certificate))


def test_a_changed_target_is_checked_like_a_given_one(noisy_matrix):
    model = fc.build_model(noisy_matrix(6), 3, mutable=True)
    model.target[0, 1] = 40
    with pytest.raises(fc.InputError, match="divide it by 40"):
        fc.solve_model(model)


def test_values_from_outside_get_a_bound_where_it_holds(iris_30):
    model = fc.build_model(iris_30, 3)
    ours = fc.solve_model(model, "native")
    model.membership.set_values(dict(np.ndenumerate(ours.membership[:, ::-1])))
    found = fc.consensus_from_model(model).solution
    assert (found.solver, found.bound) == ("outside", ours.bound) and found.stationarity < 1e-4
    model.row_sum[0].deactivate()
    assert fc.consensus_from_model(model).solution.bound is None
