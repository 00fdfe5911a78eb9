"""Finding back ends by name, through the entry-point group ``fcesqp.solvers``."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points

import pandas as pd

from ..errors import SolverError
from .contract import Availability, ModelSolver, Solver

AUTO_IPOPT_ROWS = 200
"""``auto`` is IPOPT up to this many rows, and native above."""

_AUTO_IPOPT_MEMBERSHIPS = 2400  # binds above K = 12; IPOPT's time grows with the cube of M·K


@cache
def _entry_points() -> dict[str, EntryPoint]:
    return {point.name: point for point in entry_points(group="fcesqp.solvers")}


def solver_names() -> list[str]:
    """The names of the registered back ends, usable or not."""
    return sorted(_entry_points())


def get_solver(solver: str | Solver) -> Solver:
    """The back end of that name, usable or not; a `Solver` stands for itself."""
    if isinstance(solver, Solver):
        return solver
    family, colon, argument = str(solver).partition(":")
    if family not in _entry_points() or (colon and family != "pyomo"):
        names = ("pyomo:NAME" if name == "pyomo" else name for name in solver_names())
        raise SolverError(f"unknown solver {solver!r}: choose from auto, {', '.join(names)}")
    try:
        back_end = _entry_points()[family].load()
    except (ImportError, AttributeError) as error:
        raise SolverError(f"solver {family} cannot be loaded: {error}") from error
    return back_end(argument) if colon else back_end()


def check_size(
    solver: str | Solver, n_rows: int, n_clusters: int, constrained: bool = False
) -> Solver:
    """The back end that will run, or a quick refusal if it is unknown or the problem too large.

    ``constrained`` says that there are side constraints or edits, which ``auto`` must honour.
    """
    if solver == "auto":
        is_small = n_rows <= AUTO_IPOPT_ROWS and n_rows * n_clusters <= _AUTO_IPOPT_MEMBERSHIPS
        solver = "ipopt" if constrained or is_small else "native"
    back_end = get_solver(solver)
    limit = back_end.row_limit(n_clusters)
    if limit is not None and n_rows > limit:
        remedy = "drop the constraints and use" if constrained else "use"
        raise SolverError(
            f"{n_rows} rows are too many for {back_end.name}, which takes at most "
            f'{limit} with {n_clusters} clusters: {remedy} solver="native"'
        )
    return back_end


def choose_solver(solver: str | Solver, n_rows: int, n_clusters: int, edits: list[str]) -> Solver:
    """The back end that will run, after refusing one that is unusable or would ignore an edit."""
    back_end = check_size(solver, n_rows, n_clusters, constrained=bool(edits))
    if edits and not isinstance(back_end, ModelSolver):
        listed = ", ".join(edits[:5]) + (f" and {len(edits) - 5} more" if len(edits) > 5 else "")
        raise SolverError(f'{back_end.name} cannot honour {listed}: use solver="ipopt"')
    if not (availability := back_end.availability()).usable:
        raise SolverError(f"solver {back_end.name} is not usable: {availability.remedy}")
    return back_end


def available_solvers() -> pd.DataFrame:
    """A row per back end: whether it is usable here, its version, and otherwise the remedy."""
    rows = {}
    for name in solver_names():
        try:
            found = get_solver(name).availability()
        except SolverError as error:
            found = Availability(usable=False, remedy=str(error))
        rows["pyomo:NAME" if name == "pyomo" else name] = vars(found)
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("solver")
