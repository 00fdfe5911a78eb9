"""Our own solver: accelerated projected gradient on Eq. 18, with abs smoothed ever less."""

import numpy as np

from fcesqp_model.simplex import advance, project_rows
from fcesqp_model.solving.contract import Outcome, Solver, Task

from .native_kernels import sweep


class Native(Solver):
    name = "native"

    def solve(self, task: Task) -> Outcome:
        problem = task.problem
        n, k = task.start.shape
        size = n + -n % 32
        matrix = np.zeros((size, size), np.float32)
        matrix[:n, :n] = problem.matrix
        weights = np.zeros(size, np.float32)
        weights[:n] = problem.weights / problem.weights.sum()
        point = np.zeros((k + -k % 4, size), np.float32)
        point[:k, :n] = task.start.T
        gradient, curvature = np.empty_like(point), np.empty_like(weights)
        widths = [1e3] * 3 if problem.loss == "squared" else [1e-1, 3e-2, 1e-2, 1e-3, 1e-4, 1e-5]
        iterations = 0
        for width in widths:
            ahead, run, last, scale = point.copy(), 0, np.inf, 1.0
            for _ in range(200):
                if task.out_of_time():
                    return Outcome(project_rows(point[:k, :n].T), "time_limit", "", iterations)
                value, _ = sweep(matrix, weights, ahead, width, 0, n, gradient, curvature)
                if value > last * (1 + 1e-6):
                    run, scale = 0, scale * 0.7
                last, run, iterations = value, run + 1, iterations + 1
                steps = (scale / (curvature + min(3 * width, 0.1))).astype(np.float32)
                advance(point, ahead, gradient, steps, (run - 1) / (run + 2), k)
        return Outcome(project_rows(point[:k, :n].T), "locally_optimal", "", iterations)
