"""Which back end runs, and on how many rows. Everything that ``auto`` means is decided here."""

from .._support.limits import MAX_MATRIX_ROWS
from ..errors import SolverError
from ..formulation.multipliers import has_suffixes
from ..reduction.routes import RowLimits
from .contract import ModelSolver, Solver
from .instance import Instance
from .registry import get_solver

# Up to these sizes IPOPT takes at most about five times as long as on Iris (M = 150, K = 3).
# Building its model grows with M², and each of its iterations with (M·K)³.
_IPOPT_ROWS = 200
_IPOPT_MEMBERSHIPS = 500
_IPOPT_EDITED = 250  # memberships; under edits or constraints it can need 150 iterations, not 5
# Solver options are most likely IPOPT's, and native has no multipliers for an unedited model.
_IPOPT_ASKED_FOR = 2400
_ALL_PAIRS_ROWS = 1_500  # native uses all pairs up to this many distinct objects
_REPRESENTATIVES = 512  # or four per cluster, if that is more


def choose_solver(
    solver: str | Solver, instance: Instance, n_distinct: int = 0, has_options: bool = False
) -> Solver:
    """The back end that will run, after refusing one that is unusable or would ignore an edit.

    ``n_distinct`` counts the objects that the members tell apart, which may be more than the rows.
    """
    n_rows, k = instance.problem.n_rows, instance.problem.n_clusters
    if solver == "auto":
        solver = _automatic(instance, max(n_rows, n_distinct), has_options)
    back_end = get_solver(solver)
    if not isinstance(back_end, ModelSolver):
        if edits := instance.beyond if back_end.takes_restrictions else instance.edits:
            remedy = f'use solver="{"scip" if instance.needs_integers else "ipopt"}"'
            raise SolverError(f"{back_end.name} cannot honour {_listed(edits)}: {remedy}")
    elif instance.is_compact and not back_end.takes_compact:
        cause = f" for {_listed(instance.beyond)}" if instance.beyond else ""
        raise SolverError(
            f"{back_end.name} needs the full form{cause}: a compact model takes native or ipopt, "
            "and no integer variables but assigned"
        )
    if not (instance.is_compact and isinstance(back_end, ModelSolver)):
        check_rows(back_end, n_rows, k)
    if not (availability := back_end.availability()).usable:
        raise SolverError(f"solver {back_end.name} is not usable: {availability.remedy}")
    return back_end


def _automatic(instance: Instance, n_distinct: int, has_options: bool) -> str:
    """IPOPT where it is quick and native elsewhere, unless an edit leaves no choice."""
    if instance.needs_integers:
        return "scip"
    if instance.beyond:
        return "ipopt"
    most = _IPOPT_EDITED if instance.edits else _IPOPT_MEMBERSHIPS
    if has_options or (has_suffixes(instance.given_model) and not instance.edits):
        most = _IPOPT_ASKED_FOR
    n_memberships = instance.problem.n_rows * instance.problem.n_clusters
    if instance.is_compact or n_distinct > _IPOPT_ROWS or n_memberships > most:
        return "native"
    return "ipopt" if get_solver("ipopt").availability().usable else "native"


def check_rows(solver: str | Solver, n_rows: int, k: int) -> None:
    """Refuse a named solver that is unknown, or too small for the problem."""
    if solver != "auto":
        back_end = get_solver(solver)
        if (limit := back_end.row_limit(k)) is not None and n_rows > limit:
            raise SolverError(f"{n_rows} rows are {_too_many(back_end, k)}")


def row_limits(solver: str | Solver, k: int) -> RowLimits:
    """All pairs while that is fast or a solver was named for it, and otherwise representatives."""
    if solver not in ("auto", "native"):
        back_end = get_solver(solver)
        return RowLimits(back_end.row_limit(k) or MAX_MATRIX_ROWS, refusal=_too_many(back_end, k))
    n_cells = max(_REPRESENTATIVES, 4 * k)
    return RowLimits(max(_ALL_PAIRS_ROWS, n_cells), n_cells)


def _listed(edits: tuple[str, ...]) -> str:
    return ", ".join(edits[:5]) + (f" and {len(edits) - 5} more" if len(edits) > 5 else "")


def _too_many(back_end: Solver, k: int) -> str:
    return (
        f"too many for {back_end.name}, which takes at most "
        f'{back_end.row_limit(k) or MAX_MATRIX_ROWS} with {k} clusters: use solver="native"'
    )
