"""Native's step under restrictions: a gradient step, projected onto all of them at once.

The projection's prices are the Lagrange multipliers. They change little from step to step, so a
few updates keep up with them. Quadratic terms add their curvature to that of Eq. 18.
"""

import numpy as np

from fcesqp_model._numerics.jit import kernel
from fcesqp_model.formulation.multipliers import Multipliers
from fcesqp_model.formulation.projection import Projector
from fcesqp_model.formulation.rows import Products
from fcesqp_model.simplex import spread, to_columns
from fcesqp_model.solving.contract import Task

_INEXACT = 0.1  # a projection may be wrong by this share of the step
_MOST_UPDATES = 30
_EASING = 40  # steps over which quadratic rows tighten, so that the loss chooses what gives way
_MEMORY = 20  # the most steps over which the prices are averaged


class RestrictedWalk:
    """The point, in float64, and the point ahead of it, also in the form of the fast loops."""

    def __init__(self, task: Task, start: np.ndarray) -> None:
        assert task.restrictions is not None
        self.task, self.asked = task, task.restrictions
        self.projector = Projector(self.asked)
        if task.multipliers is not None:
            self.projector.prices[:] = -self.asked.objective.sense * self.projector.rows.join(
                task.multipliers.constraints
            )
        self.prices, self.memory = self.projector.prices.copy(), 1.0
        self.membership, self.previous, self.next = start.copy(), start.copy(), start.copy()
        self.target, self.steps = np.empty_like(start), 1 / task.problem.weights
        self.ahead = to_columns(start)
        rows = self.projector.rows
        self.breach = rows.outside(rows.values(start)) * rows.is_quadratic
        self.easing = _EASING if self.breach.any() else 0

        added, w = self.asked.objective.added, task.problem.weights
        self.costs = np.zeros(start.size) if added is None else added.linear.toarray()[0]
        self.products = Products() if added is None else added.products
        self.slopes, self.bends = self.costs.copy(), np.zeros(start.size)
        self.shares = w / w.sum()
        # Without Eq. 18 in the objective, a trace of it still gives the steps a scale.
        largest = max(np.abs(self.costs).max(), np.abs(self.products.coefficient).max(initial=0))
        self.weight = max(self.asked.objective.weight * w.sum() ** 2, 1e-9 * largest) or 1.0
        self.unit = self.reach = 1.0

    def restart(self, width: float) -> None:
        """Drop the momentum, and note what a unit of the loss smoothed at ``width`` is worth."""
        self.next[:], self.ahead[:] = self.membership, to_columns(self.membership)
        self.unit = self.weight * (1 / width if self.task.problem.loss == "absolute" else 2)

    def rest(self) -> tuple[float, float]:
        """What the Lagrangian adds to the smoothed loss ahead, and the added objective's part."""
        projector, x = self.projector, self.next.reshape(-1)
        projector.linearise(self.next, self.breach * (self.easing / _EASING))
        self.slopes[:], self.bends[:] = self.costs, 0
        extra = _add_products(x, self.costs, *self.products, self.slopes, self.bends)
        if len((curved := projector.rows.products).row):
            pull = np.abs(projector.prices[curved.row] * curved.coefficient)
            np.add.at(self.bends, curved.left, pull)
            np.add.at(self.bends, curved.right, pull)
        return (extra + projector.priced_excess(x)) / self.unit, extra / self.unit

    def measure(self, weights: np.ndarray, residual: float) -> None:
        """Note the step length. The projection needs one for all the memberships of a row."""
        self.reach = 1 / (spread(self.ahead, weights) + residual)

    def advance(self, out: np.ndarray, scale: float, momentum: float) -> None:
        """One step. Row i's loss has the curvature out[-1, i] / reach."""
        slopes, bends = self.slopes.reshape(self.next.shape), self.bends.reshape(self.next.shape)
        gradient = (out, self.shares, 2 * self.unit, slopes)
        _aim(self.next, *gradient, bends, self.reach, scale, self.target, self.steps)
        self.previous[:] = self.membership
        self.projector.project(self.target, self.steps, self.membership, _INEXACT, _MOST_UPDATES)
        _look_ahead(self.membership, self.previous, momentum, self.next, self.ahead)
        self.easing = max(self.easing - 1, 0)
        self.memory = 1 if self.easing else min(self.memory + 0.1, _MEMORY)
        self.prices += (self.projector.prices - self.prices) / self.memory

    def objective(self, loss: float) -> float:
        return self.asked.objective.reported(loss, self.next)

    def multipliers(self, membership: np.ndarray, width: float) -> Multipliers:
        """Those of the rows, the row sums and the bounds, from the gradient of the Lagrangian."""
        asked, rows, y = self.asked, self.projector.rows, self.prices
        y = np.where(self.projector.prices == 0, 0, y)
        gradient = asked.objective.weight * self.task.problem.smoothed(membership, width)[1].ravel()
        gradient += self.slopes + rows.linear.T @ y
        x, (row, left, right, coefficient) = membership.ravel(), rows.products
        for own, other in ((left, right), (right, left)):
            gradient += np.bincount(own, y[row] * coefficient * x[other], len(x))
        gradient = gradient.reshape(membership.shape)
        is_inside = (membership > asked.low + 1e-9) & (membership < asked.high - 1e-9)
        share = is_inside + 1e-9 * membership
        sums = (gradient * share).sum(axis=1) / share.sum(axis=1)
        bounds, sense = np.where(is_inside, 0, gradient - sums[:, None]), asked.objective.sense
        by_name = asked.rows.split(-sense * y[: len(asked.rows)] + 0.0)
        return Multipliers(
            by_name | {"row_sum": sense * sums}, {"membership": sense * bounds.ravel()}
        )


@kernel
def _add_products(
    x: np.ndarray,
    costs: np.ndarray,
    row: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    coefficient: np.ndarray,
    slopes: np.ndarray,
    bends: np.ndarray,
) -> float:
    """The added objective at ``x``. Adds its products' gradient, and Gershgorin's curvatures."""
    total = 0.0
    for entry in range(len(x)):
        total += costs[entry] * x[entry]
    for t in range(len(row)):
        a, b, c = left[t], right[t], coefficient[t]
        total += c * x[a] * x[b]
        slopes[a] += c * x[b]
        slopes[b] += c * x[a]
        bends[a] += abs(c)
        bends[b] += abs(c)
    return total


@kernel
def _aim(
    ahead: np.ndarray,
    out: np.ndarray,
    shares: np.ndarray,
    unit: float,
    slopes: np.ndarray,
    bends: np.ndarray,
    reach: float,
    scale: float,
    target: np.ndarray,
    steps: np.ndarray,
) -> None:
    """Each row's step length, and where that step down the whole objective's gradient ends."""
    for i in range(len(ahead)):
        worth, bend, low, high = unit * shares[i], 0.0, np.inf, -np.inf
        for j in range(ahead.shape[1]):
            bend, low, high = (
                max(bend, bends[i, j]),
                min(low, slopes[i, j]),
                max(high, slopes[i, j]),
            )
        # The last term keeps linear costs from throwing a row far beyond the simplex.
        steps[i] = scale / (worth * (out[-1, i] + 1e-12) / reach + bend + (high - low))
        for j in range(ahead.shape[1]):
            target[i, j] = ahead[i, j] - steps[i] * (worth * out[j, i] + slopes[i, j])


@kernel
def _look_ahead(
    point: np.ndarray, previous: np.ndarray, momentum: float, ahead: np.ndarray, columns: np.ndarray
) -> None:
    uniform = 1 / point.shape[1]
    for i in range(len(point)):
        for j in range(point.shape[1]):
            ahead[i, j] = point[i, j] + momentum * (point[i, j] - previous[i, j])
            columns[j, i] = ahead[i, j] - uniform
