"""Stationarity, against its definition solved by SciPy, and at points of known quality."""

import numpy as np
import pytest
from scipy.optimize import minimize

import fcesqp_model as fc
from fcesqp_model.formulation.problem import LOSSES, Problem
from fcesqp_model.solving.proof.pairs import Pairs
from fcesqp_model.solving.proof.stationarity import stationarity


def gain_by_definition(matrix, p, w):
    """The quadratic program in D and in bounds t on the linearised residuals."""
    residual, pairs = p @ p.T - matrix, np.outer(w, w).ravel()

    def step(x):
        return x[: p.size].reshape(p.shape)

    def room(x):
        after = (residual + p @ step(x).T + step(x) @ p.T).ravel()
        return np.concatenate([x[p.size :] - after, x[p.size :] + after, (p + step(x)).ravel()])

    found = minimize(
        lambda x: pairs @ x[p.size :] + w @ (step(x) ** 2).sum(axis=1) / 2,
        np.append(0 * p, np.abs(residual)),
        method="SLSQP",
        constraints=[
            {"type": "ineq", "fun": room},
            {"type": "eq", "fun": lambda x: step(x).sum(1)},
        ],
        options={"ftol": 1e-12, "maxiter": 500},
    )
    return pairs @ np.abs(residual).ravel() - found.fun


@pytest.mark.parametrize("blend", [1e-3, 0.05, 1.0])
@pytest.mark.parametrize("seed", range(3))
def test_it_is_the_gain_of_its_definition(noisy_matrix, seed, blend):
    rng, matrix = np.random.default_rng(seed), noisy_matrix(6, seed=seed)
    weights = rng.dirichlet(np.full(6, 3.0))
    point = fc.solve_matrix(matrix, 3, object_weights=weights).membership
    point += blend * (rng.dirichlet(np.ones(3), 6) - point)
    exact = gain_by_definition(matrix, point, weights)
    ours = stationarity(Pairs.of(Problem(matrix, 3, 7 * weights)), point)
    assert exact * (1 - 1e-4) <= ours <= 1.1 * exact


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("solver", ["ipopt", "native"])
def test_it_tells_a_minimum_from_an_early_stop(iris_30, solver, loss):
    options = {"solver": solver, "loss": loss, "start": "random"}
    done = fc.consensus(iris_30, 3, **options).solution
    early = fc.consensus(iris_30, 3, **options, solver_options={"max_iter": 2}).solution
    assert 0 <= done.stationarity < 1e-5 < 1e-4 < early.stationarity


def test_for_squared_loss_it_is_half_the_squared_gradient_inside_the_simplex(noisy_matrix):
    problem, point = Problem(noisy_matrix(5), 3, np.full(5, 0.2), "squared"), np.full((5, 3), 1 / 3)
    point += 0.1 * (np.random.default_rng(0).dirichlet(np.ones(3), 5) - point)
    moves = 1e-6 * np.eye(15).reshape(15, 5, 3)
    slopes = [problem.objective(point + d) - problem.objective(point - d) for d in moves]
    gradient = np.reshape(slopes, (5, 3)) / 2e-6
    gradient -= gradient.mean(axis=1, keepdims=True)
    expected = (gradient**2).sum() / 0.2 / 2
    assert stationarity(Pairs.of(problem), point) == pytest.approx(expected, rel=1e-4)
