"""Starts, limits, the registry and the input checks of solve_matrix."""

import importlib.metadata
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pyomo.environ as pyo
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import expm

import fcesqp_model as fc
from fcesqp_model.formulation.problem import Problem
from fcesqp_model.solving import registry
from fcesqp_model.solving.choice import choose_solver
from fcesqp_model.solving.instance import Instance
from fcesqp_model.solving.rotation import rotate_back


class Fixed(fc.Solver):
    """Returns what it is told to, and notes its starts."""

    name = "fixed"

    def __init__(self, answer=lambda task: task.start, status="locally_optimal"):
        self.answer, self.status, self.starts = answer, status, []

    def solve(self, task):
        self.starts.append(task.start)
        return fc.Outcome(self.answer(task), self.status)


def test_a_misspelt_solver_lists_the_names():
    with pytest.raises(fc.SolverError, match=r"'ipotp'.* auto, .*ipopt, native, pyomo:NAME"):
        fc.solve_matrix(np.eye(3), 2, solver="ipotp")


def test_auto_is_ipopt_for_small_problems_and_for_edits_beyond_native():
    def chosen(solver, n, k, **edits):
        return choose_solver(solver, Instance(Problem(np.eye(n), k, np.ones(n)), **edits)).name

    assert chosen("auto", 150, 3) == chosen("auto", 80, 3, edits=("cap",)) == "ipopt"
    assert chosen("auto", 200, 2) == chosen("auto", 50, 10) == "ipopt"
    assert chosen("auto", 200, 12) == chosen("auto", 51, 10) == "native"
    assert chosen("auto", 201, 2) == chosen("auto", 150, 3, edits=("cap",)) == "native"
    assert chosen("auto", 201, 3, edits=("entropy",), beyond=("entropy",)) == "ipopt"
    assert chosen("ipopt", 846, 4) == "ipopt"


def test_auto_stays_with_ipopt_for_its_options_and_for_duals(noisy_matrix):
    matrix = noisy_matrix(51, 10)
    assert fc.solve_matrix(matrix, 10).solver == "native"
    assert fc.solve_matrix(matrix, 10, solver_options={"max_cpu_time": 60}).solver == "ipopt"
    model = fc.build_model(matrix, 10)
    model.dual = pyo.Suffix(direction=pyo.Suffix.IMPORT)
    assert fc.solve_model(model).solver == "ipopt" and model.row_sum[0] in model.dual


def test_another_package_adds_a_back_end_through_the_entry_point(tmp_path, monkeypatch):
    (tmp_path / "their_solver.py").write_text(
        "import fcesqp_model as fc\n"
        "class Theirs(fc.Solver):\n"
        "    name = 'theirs'\n"
        "    def solve(self, task): return fc.Outcome(task.start, 'iteration_limit')\n"
    )
    (info := tmp_path / "theirs-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Name: theirs\nVersion: 1.0\n")
    points = "[fcesqp.solvers]\ntheirs = their_solver:Theirs\nbroken = no_such_module:Solver\n"
    (info / "entry_points.txt").write_text(points)
    monkeypatch.syspath_prepend(tmp_path)
    importlib.invalidate_caches()
    monkeypatch.setattr(registry, "_entry_points", registry._entry_points.__wrapped__)
    assert fc.solve_matrix(np.eye(3), 2, solver="theirs").solver == "theirs"
    assert "no_such_module" in fc.available_solvers().loc["broken", "remedy"]


def test_the_answer_is_projected_and_never_worse_than_the_start(noisy_matrix):
    matrix, good = noisy_matrix(6), 0.8 * np.eye(3)[np.arange(6) % 3] + 0.2 / 3
    off_simplex = fc.solve_matrix(matrix, 3, solver=Fixed(lambda task: good + 5), start="random")
    assert off_simplex.objective == pytest.approx(np.abs(good @ good.T - matrix).sum())
    worse = fc.solve_matrix(matrix, 3, solver=Fixed(lambda task: 0 * good), start=good)
    assert worse.objective == pytest.approx(off_simplex.objective) and "start" in worse.message


@pytest.mark.parametrize(
    "back_end",
    [Fixed(lambda task: task.start * np.nan), Fixed(lambda task: np.ones(2)), Fixed(status="ok")],
)
def test_a_malformed_outcome_is_an_error(back_end):
    with pytest.raises(fc.SolverError, match="fixed"):
        fc.solve_matrix(np.eye(3), 2, solver=back_end)


def test_a_given_start_is_used_as_it_is_and_further_starts_differ(noisy_matrix):
    matrix, back_end, start = noisy_matrix(6), Fixed(), np.tile([0.5, 0.25, 0.25], (6, 1))
    found = fc.solve_matrix(matrix, 3, solver=back_end, start=start, n_init=4)
    scores = [np.abs(p @ p.T - matrix).sum() for p in back_end.starts]
    assert np.array_equal(back_end.starts[0], start) and len(set(scores)) == 4
    assert found.objective == pytest.approx(min(scores))


@pytest.mark.parametrize("solver", ["native", pytest.param("ipopt", marks=pytest.mark.slow)])
def test_parallel_starts_give_the_sequential_answer(noisy_matrix, solver):
    matrix, settings = noisy_matrix(12), {"solver": solver, "n_init": 3, "start": "random"}
    parallel = fc.solve_matrix(matrix, 3, n_jobs=2, **settings)
    assert np.allclose(parallel.membership, fc.solve_matrix(matrix, 3, **settings).membership)


@pytest.mark.parametrize("solver", ["casadi", "cyipopt"])
def test_ipopt_is_safe_from_parallel_threads(noisy_matrix, solver, need):
    need(solver)

    def solve(seed):
        return fc.solve_matrix(noisy_matrix(20, seed=seed), 3, solver=solver).objective

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(solve, range(8))) == [solve(seed) for seed in range(8)]


def test_one_cluster_is_trivial():
    found = fc.solve_matrix(np.eye(4), 1)
    assert (found.status, found.objective) == ("globally_optimal", 12)


def test_a_data_frame_keeps_its_ids():
    ids = ["a", "b", "c"]
    matrix = pd.DataFrame([[1, 1, 0], [1, 1, 0], [0, 0, 1]], ids, ids)
    frame = fc.solve_matrix(matrix, 2).to_frame()
    assert list(frame.columns) == ["label", "membership_0", "membership_1"]
    assert frame.label["a"] == frame.label["b"] != frame.label["c"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"matrix": np.ones((3, 2))}, "square"),
        ({"matrix": 5}, "square"),
        ({"matrix": [[1, 0.5], [0.4, 1]]}, r"symmetric, but \(0, 1\) is 0.5"),
        ({"matrix": [[1, np.nan], [np.nan, 1]]}, "finite"),
        ({"matrix": [["a", "b"], ["b", "a"]]}, "numbers"),
        ({"n_clusters": 4}, "only 3 objects"),
        ({"loss": "huber"}, "absolute, squared"),
        ({"object_weights": [1, 0, 1]}, "positive"),
        ({"start": "warm"}, "random"),
        ({"start": np.ones((3, 2))}, "row 0 of start"),
        ({"n_init": 0}, "n_init"),
        ({"time_limit": -1}, "time_limit"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"solver_options": "tol=1"}, "solver_options"),
    ],
)
def test_bad_input_names_its_cause(arguments, cause):
    with pytest.raises(fc.InputError, match=cause):
        fc.solve_matrix(**{"matrix": np.eye(3), "n_clusters": 2, **arguments})


@given(st.integers(0, 999), st.integers(3, 5), st.booleans())
def test_every_turn_of_a_partition_is_turned_back_to_one_answer(seed, k, has_guess):
    rng = np.random.default_rng(seed)
    labels = np.arange(4 * k) % k
    p = 0.9 / k + 0.09 * np.eye(k)[labels] + 0.01 * rng.dirichlet(np.ones(k), 4 * k)
    spin, centre = rng.normal(size=(k, k)), np.eye(k) - 1 / k
    turned = p @ expm(centre @ (spin - spin.T) @ centre)
    problem = Problem(p @ p.T, k, np.ones(4 * k), guess=np.eye(k)[labels] if has_guess else None)
    back, same = (rotate_back(problem, start, 0.0) for start in (turned, p))
    assert np.allclose(back @ back.T, p @ p.T) and np.allclose(back.sum(axis=1), 1)
    assert np.allclose(back[:, back[:k].argmax(axis=1)], same)
    assert np.array_equal(same.argmax(axis=1), labels)


@pytest.mark.parametrize(
    "route",
    [
        lambda e: fc.consensus(e, 3, target="paper"),
        lambda e: fc.solve_matrix(fc.preprocessing.rfco(e), 3),
        lambda e: fc.solve_matrix(fc.preprocessing.rfco(e), 3, time_limit=1e-9),
        lambda e: fc.build_model(fc.Ensemble(e), 3, target="paper"),
        lambda e: fc.compare_solvers(e, 3, ["native"], target="paper"),
    ],
)
def test_a_degenerate_matrix_gets_a_warning_by_every_route(route, paper_ensemble):
    with pytest.warns(fc.FcesqpWarning, match="labels mean nothing.*too small"):
        route(paper_ensemble)


def test_starts_that_the_time_limit_leaves_no_room_for_are_never_drawn(noisy_matrix):
    found = fc.solve_matrix(noisy_matrix(30), 3, solver="native", n_init=10**9, time_limit=0.05)
    assert found.solver_status == "time_limit"


def test_ipopt_is_not_given_a_model_that_it_has_no_time_to_read(noisy_matrix):
    found = fc.solve_matrix(noisy_matrix(900), 6, solver="ipopt", time_limit=20)
    assert found.solver_status == "time_limit" and "build" not in found.timings
    assert found.feasible
