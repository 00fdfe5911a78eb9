"""Proofs that constraints cannot hold together, and which of them are to blame."""

import time
from collections.abc import Callable, Collection

import numpy as np
from scipy import sparse

from ..formulation.restrictions import Restrictions
from ..formulation.rows import Rows
from .labels.search import best_labels

BOUNDS = "the fixed values and bounds"
_SECONDS = 5.0  # for naming the culprits, without a time limit


def label_conflict(
    score: np.ndarray, rows: Rows, allowed: np.ndarray, deadline: float | None
) -> list[str]:
    """Of constraints that no labels obey, a set that still conflicts. `BOUNDS` is ``allowed``."""

    def is_infeasible(names: Collection[str], until: float) -> bool:
        kept, free = rows.only(rows.among(names)), allowed | (BOUNDS not in names)
        return best_labels(score, kept, free, until).verdict == "infeasible"

    return _narrow([*rows.counts, *[BOUNDS] * (not allowed.all())], is_infeasible, deadline)


def membership_conflict(restrictions: Restrictions, deadline: float | None) -> list[str]:
    """Linear constraints that no memberships obey, by linear programming; empty without a proof."""
    from scipy.optimize import Bounds, LinearConstraint, milp

    (n, k), rows = restrictions.low.shape, restrictions.rows
    rows = rows.only(~rows.is_quadratic)
    sums = LinearConstraint(sparse.kron(sparse.eye_array(n), np.ones((1, k))), 1, 1)
    scaled = sparse.diags_array(1 / rows.units) @ rows.linear

    def is_infeasible(names: Collection[str], until: float) -> bool:
        kept = rows.among(names)
        limits = (limit[kept] / rows.units[kept] for limit in (rows.lower, rows.upper))
        box = (restrictions.low.ravel(), restrictions.high.ravel()) if BOUNDS in names else (0, 1)
        found = milp(
            np.zeros(n * k),
            constraints=[sums, LinearConstraint(scaled[kept], *limits)],
            bounds=Bounds(*box),
            options={"time_limit": max(until - time.monotonic(), 0.1)},
        )
        return bool(found.status == 2)

    if (impossible := (restrictions.low > restrictions.high).any(axis=1)).any():
        return [f"the bounds of row {impossible.argmax()} of membership"]
    sums_miss = (restrictions.low.sum(axis=1) > 1 + 1e-6) | (
        restrictions.high.sum(axis=1) < 1 - 1e-6
    )
    if sums_miss.any():
        return [f"row_sum[{sums_miss.argmax()}]", BOUNDS]
    names = [*rows.counts, *[BOUNDS] * bool(restrictions.is_boxed.any())]
    if not is_infeasible(names, np.inf if deadline is None else deadline):
        return []
    return _narrow(names, is_infeasible, deadline)


def describe_conflict(what: str, names: list[str]) -> str:
    """The sentence that no labels or memberships obey these constraints."""
    if len(names) == 1:
        return f"no {what} obey {names[0]}"
    shown = names if len(names) <= 8 else [*names[:7], f"{len(names) - 7} more"]
    return f"no {what} obey {', '.join(shown[:-1])} together with {shown[-1]}"


def _narrow(
    names: list[str], is_infeasible: Callable[[list[str], float], bool], deadline: float | None
) -> list[str]:
    """Drop each constraint without which the rest are still proved infeasible, as time allows."""
    until = min(time.monotonic() + _SECONDS, np.inf if deadline is None else deadline)
    for name in list(names):
        rest = [other for other in names if other != name]
        if rest and time.monotonic() < until and is_infeasible(rest, until):
            names = rest
    return names
