"""Finding back ends by name, through the entry-point group ``fcesqp.solvers``."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points

import pandas as pd

from ..errors import SolverError
from .contract import Availability, Solver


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
