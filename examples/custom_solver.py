"""A back end of your own: projected subgradient descent, compared with the built-in solvers."""

import numpy as np

import fcesqp_model as fc
from fcesqp_model.simplex import project_rows


class Subgradient(fc.Solver):
    name = "subgradient"

    def solve(self, task):
        problem, p = task.problem, task.start
        w, steps = problem.weights / problem.weights.sum(), task.options.get("steps", 1500)
        for step in range(steps):
            if task.out_of_time():
                return fc.Outcome(p, "time_limit", iterations=step)
            residual = p @ p.T - problem.matrix
            slope = np.sign(residual) if problem.loss == "absolute" else residual
            p = project_rows(p - 0.994**step * (slope * w) @ p)
            task.report(problem.objective(p))
        return fc.Outcome(p, "iteration_limit", iterations=steps)


if __name__ == "__main__":
    members = [[0, 0, 0, 1, 1, 1, 2, 2], [0, 0, 1, 1, 1, 2, 2, 2], [0, 0, 0, 0, 1, 1, 2, 2]]
    table = fc.compare_solvers(members, 3, [Subgradient(), "native", "ipopt"])
    print(table[["status", "objective", "gap_to_best", "label_agreement"]])
