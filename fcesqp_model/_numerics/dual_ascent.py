"""The nearest memberships that obey linear constraints, found through the constraints' prices.

    minimise Σ_i ‖p_i − t_i‖² / (2 s_i)  subject to  lower ≤ A p ≤ upper

At prices y, each row is simply the projection of t_i − s_i (Aᵀ y)_i onto its own set: the simplex,
within its bounds or with its held label leading. The prices rise with what that leaves broken.
"""

import numpy as np

from .jit import kernel


@kernel
def ascend(
    target: np.ndarray,
    steps: np.ndarray,
    sets: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, float],
    terms: tuple[np.ndarray, np.ndarray, np.ndarray],
    lower: np.ndarray,
    upper: np.ndarray,
    prices: np.ndarray,
    point: np.ndarray,
    share: float,
    slack: np.ndarray,
    max_steps: int,
) -> bool:
    """Accelerated ascent from ``prices``, which it updates along with ``point``.

    ``sets`` is (low, high, is_boxed, held, lead), and ``terms`` is A as (starts, entries, values).
    It succeeds once every constraint is settled within its ``slack``, or once what is left to
    correct is less than ``share`` of the way that ``point`` has come.
    """
    starts, entries, values = terms
    m, k = len(prices), target.shape[1]
    before, flat = point.copy(), point.reshape(-1)
    level, last_level, curve = np.zeros(m), np.zeros(m), np.zeros(m)
    ahead, last_ahead, new = prices.copy(), prices.copy(), prices.copy()
    rate, run, way = 0.7, 0, 0.0
    for step in range(max_steps):
        flat[:] = 0.0
        for r in range(m):
            if ahead[r] != 0:
                for t in range(starts[r], starts[r + 1]):
                    flat[np.uint64(entries[t])] += ahead[r] * values[t]
        for i in range(len(point)):
            for j in range(k):
                point[i, j] = target[i, j] - steps[i] * point[i, j]
        _project_rows(point, sets)
        for r in range(m):
            level[r] = _level(terms, r, flat)

        if step == 0:
            _curvatures(point, steps, terms, curve)
            for i in range(len(point)):
                for j in range(k):
                    way += (point[i, j] - before[i, j]) ** 2 / steps[i]
        else:
            # The last move shows how sharply the levels answer the prices, and so the safe rate.
            answer = effort = 0.0
            for r in range(m):
                change = last_level[r] - level[r]
                answer += change * change / curve[r]
                effort += change * (ahead[r] - last_ahead[r])
            safe = effort / answer if answer > 0 and effort > 0 else 2 * rate
            rate = max(min(2 * rate, safe, 1e12), rate / 10)

        left, turn, settled = 0.0, 0.0, True
        for r in range(m):
            over = max(ahead[r] * curve[r] + level[r] - upper[r], 0.0)
            under = min(ahead[r] * curve[r] + level[r] - lower[r], 0.0)
            error = over + under - ahead[r] * curve[r]
            left += error * error / curve[r]
            settled &= abs(error) <= slack[r]
            new[r] = max(ahead[r] + rate * (level[r] - upper[r]) / curve[r], 0.0)
            new[r] += min(ahead[r] + rate * (level[r] - lower[r]) / curve[r], 0.0)
            turn += (new[r] - ahead[r]) * (new[r] - prices[r]) * curve[r]
        if settled or left <= share * share * way:
            prices[:] = new if rate <= 1 else ahead
            return True
        run = run + 1 if turn >= 0 else 1
        for r in range(m):
            last_ahead[r], last_level[r] = ahead[r], level[r]
            ahead[r] = new[r] + (run - 1) / (run + 2) * (new[r] - prices[r])
            if (ahead[r] > 0 and upper[r] == np.inf) or (ahead[r] < 0 and lower[r] == -np.inf):
                ahead[r] = 0.0
            prices[r] = new[r]
    return False


@kernel
def priced_excess(
    x: np.ndarray,
    terms: tuple[np.ndarray, np.ndarray, np.ndarray],
    lower: np.ndarray,
    upper: np.ndarray,
    prices: np.ndarray,
) -> float:
    """The constraints' part of the Lagrangian: y · (A x − the limits that have a price)."""
    total = 0.0
    for r in range(len(prices)):
        limit = upper[r] if prices[r] > 0 else lower[r]
        if prices[r] != 0 and np.isfinite(limit):
            total += prices[r] * (_level(terms, r, x) - limit)
    return total


@kernel
def _level(terms: tuple[np.ndarray, np.ndarray, np.ndarray], row: int, x: np.ndarray) -> float:
    starts, entries, values = terms
    total = 0.0
    for t in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
        total += values[t] * x[np.uint64(entries[t])]
    return total


@kernel
def _curvatures(
    point: np.ndarray,
    steps: np.ndarray,
    terms: tuple[np.ndarray, np.ndarray, np.ndarray],
    out: np.ndarray,
) -> None:
    """Roughly how far each level moves per unit of its price. Entries at 0 or 1 hardly move."""
    starts, entries, values = terms
    reach = np.empty(point.shape)
    for i in range(len(point)):
        for j in range(point.shape[1]):
            reach[i, j] = steps[i] * (1.0 if 0 < point[i, j] < 1 else 0.05)
    flat = reach.reshape(-1)
    for r in range(len(out)):
        total = 0.0
        for t in range(starts[r], starts[r + 1]):
            total += values[t] * values[t] * flat[np.uint64(entries[t])]
        out[r] = total if total > 0 else 1.0


@kernel
def _project_rows(
    point: np.ndarray, sets: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, float]
) -> None:
    """Project each row onto its own set, in place. A row with bounds ignores its held label."""
    low, high, is_boxed, held, lead = sets
    k = point.shape[1]
    for i in range(len(point)):
        if is_boxed[i]:
            _project_in_box(point[i], low[i], high[i])
            continue
        label, mass = held[i], 1.0
        if label >= 0:
            # Less its lead, the label's entry is pooled with any above it. Shifts keep that order.
            own, mass = point[i, label] - lead, 1.0 - lead
            pooled = own
            for _ in range(k):
                total, count = own, 1.0
                for j in range(k):
                    if j != label and point[i, j] > pooled:
                        total, count = total + point[i, j], count + 1
                if total / count <= pooled:
                    break
                pooled = total / count
            for j in range(k):
                point[i, j] = min(point[i, j], pooled)
            point[i, label] = pooled

        # Michelot's method, with the largest entry taken off so that huge targets stay precise.
        top = point[i, 0]
        for j in range(k):
            top = max(top, point[i, j])
        threshold = -mass
        for _ in range(k):
            total, count = -mass, 0.0
            for j in range(k):
                inside = point[i, j] - top > threshold
                total += point[i, j] - top if inside else 0.0
                count += 1.0 if inside else 0.0
            if not total > threshold * count:
                break
            last, threshold = threshold, total / count
            if threshold <= last:
                break
        for j in range(k):
            point[i, j] = max(point[i, j] - top - threshold, 0.0)
        if label >= 0:
            point[i, label] += lead


@kernel
def _project_in_box(row: np.ndarray, low: np.ndarray, high: np.ndarray) -> None:
    """Shift ``row`` so that, clipped to its bounds, it sums to 1.

    That sum is linear between the shifts at which an entry meets a bound.
    """
    left, right, above, below = -np.inf, np.inf, 0.0, 0.0
    for corner in range(2 * len(row)):
        shift = row[corner // 2] - (low[corner // 2] if corner % 2 else high[corner // 2])
        if left < shift < right:
            excess = -1.0
            for j in range(len(row)):
                excess += min(max(row[j] - shift, low[j]), high[j])
            if excess > 0:
                left, above = shift, excess
            else:
                right, below = shift, excess
    shift = right if left == -np.inf else left
    if left > -np.inf and right < np.inf:
        shift += (right - left) * above / (above - below)
    for j in range(len(row)):
        row[j] = min(max(row[j] - shift, low[j]), high[j])
