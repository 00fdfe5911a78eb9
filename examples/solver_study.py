"""Four solvers on twelve generated instances, drawn as a performance profile in profile.png."""

from itertools import product

import numpy as np

import fcesqp_model as fc


def noisy_ensemble(n_objects, k, noise, rng):
    """Five fuzzy members, each the same partition blended with random memberships."""
    truth = np.eye(k)[np.arange(n_objects) % k]
    blurs = rng.dirichlet(np.full(k, 0.3), (5, n_objects))
    return fc.Ensemble(list((1 - noise) * truth + noise * blurs))


class Smoothed(fc.Solver):
    """A rival of our own: SciPy's L-BFGS on squares that are scaled to sum to 1, abs smoothed."""

    name = "l-bfgs"

    def solve(self, task):
        from scipy.optimize import minimize

        def memberships(x):
            return x**2 / (x**2).sum(axis=1, keepdims=True)

        def loss(flat, width):
            x = flat.reshape(task.start.shape)
            p = memberships(x)
            residual = p @ p.T - task.problem.matrix
            smooth = np.hypot(residual, width)
            slope = 2 * (residual / smooth) @ p
            slope -= (slope * p).sum(axis=1, keepdims=True)
            return smooth.sum(), (2 * x * slope / (x**2).sum(axis=1, keepdims=True)).ravel()

        x, steps = np.sqrt(task.start).ravel(), 0
        for width in (1e-2, 1e-3, 1e-4):
            found = minimize(loss, x, args=(width,), jac=True, method="L-BFGS-B")
            x, steps = found.x, steps + found.nit
        status = "locally_optimal" if found.success else "iteration_limit"
        return fc.Outcome(memberships(x.reshape(task.start.shape)), status, iterations=steps)


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    instances = {
        f"M={n} K={k} noise={noise}": (noisy_ensemble(n, k, noise, rng), k)
        for n, k, noise in product((10, 16, 24), (2, 3), (0.3, 0.6))
    }
    runs = fc.solver_study(instances, ["ipopt", "native", "sqp", Smoothed()], n_seeds=1)
    columns = ["cpu_seconds", "gap_to_best", "gap_to_bound", "stationarity"]
    print(runs.groupby("solver")[columns].median())
    fc.plot_profile(runs, "cpu_seconds").savefig("profile.png", dpi=110)
