"""Which back end runs, and on how many rows. Everything that ``auto`` means is decided here."""

import numpy as np

from .._support.limits import MAX_MATRIX_ROWS
from ..errors import SolverError
from ..formulation.constraints import SideConstraints
from ..reduction.routes import RowLimits
from .contract import ModelSolver, Solver
from .instance import Instance
from .registry import get_solver

_IPOPT_ROWS = 200
_IPOPT_MEMBERSHIPS = 2400  # binds above K = 12; IPOPT's time grows with the cube of M·K
_ALL_PAIRS_ROWS = 1_500  # native uses all pairs up to this many distinct objects
_CONSTRAINED_ROWS = 400  # the same with side constraints, which need IPOPT
_REPRESENTATIVES = 512  # or four per cluster, if that is more


def choose_solver(solver: str | Solver, instance: Instance, n_distinct: int = 0) -> Solver:
    """The back end that will run, after refusing one that is unusable or would ignore an edit.

    ``n_distinct`` counts the objects that the members tell apart, which may be more than the rows.
    """
    n_rows, k, edits = instance.problem.n_rows, instance.problem.n_clusters, instance.edits
    if solver == "auto":
        is_small = max(n_rows, n_distinct) <= _IPOPT_ROWS and n_rows * k <= _IPOPT_MEMBERSHIPS
        solver = "scip" if instance.needs_integers else "ipopt" if edits or is_small else "native"
    back_end = get_solver(solver)
    if not instance.is_compact:
        check_rows(back_end, n_rows, k, constrained=bool(edits))
    elif isinstance(back_end, ModelSolver) and not back_end.takes_compact:
        raise SolverError(f'{back_end.name} needs the full form: use solver="native" or "ipopt"')
    if edits and not isinstance(back_end, ModelSolver):
        listed = ", ".join(edits[:5]) + (f" and {len(edits) - 5} more" if len(edits) > 5 else "")
        raise SolverError(f'{back_end.name} cannot honour {listed}: use solver="ipopt"')
    if not (availability := back_end.availability()).usable:
        raise SolverError(f"solver {back_end.name} is not usable: {availability.remedy}")
    return back_end


def check_rows(solver: str | Solver, n_rows: int, k: int, constrained: bool = False) -> None:
    """Refuse a named solver that is unknown, or too small for the problem."""
    if solver != "auto":
        back_end = get_solver(solver)
        if (limit := back_end.row_limit(k)) is not None and n_rows > limit:
            raise SolverError(f"{n_rows} rows are {_too_many(back_end, k, constrained)}")


def row_limits(
    solver: str | Solver, k: int, constraints: SideConstraints | None, n_objects: int, n_placed: int
) -> RowLimits:
    """All pairs while that is fast or a solver was named for it, and otherwise representatives."""
    unmerged = None if constraints is None else constraints.objects
    sized = constraints is not None and constraints.limits_sizes
    if sized and n_placed <= _CONSTRAINED_ROWS:
        unmerged = np.arange(n_objects)  # a size limit may have to part identical objects
    if sized or solver not in ("auto", "native"):
        back_end = get_solver("ipopt" if solver == "auto" else solver)
        most = back_end.row_limit(k) or MAX_MATRIX_ROWS
        return RowLimits(most, unmerged=unmerged, refusal=_too_many(back_end, k, sized))
    if constraints is None:
        n_cells = max(_REPRESENTATIVES, 4 * k)
        return RowLimits(max(_ALL_PAIRS_ROWS, n_cells), n_cells)
    n_cells = max(_IPOPT_ROWS, 2 * k)
    return RowLimits(max(_CONSTRAINED_ROWS, n_cells), n_cells, unmerged)


def _too_many(back_end: Solver, k: int, constrained: bool) -> str:
    remedy = "drop the constraints and use" if constrained else "use"
    return (
        f"too many for {back_end.name}, which takes at most "
        f'{back_end.row_limit(k) or MAX_MATRIX_ROWS} with {k} clusters: {remedy} solver="native"'
    )
