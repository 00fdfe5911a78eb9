"""The instances of a study: what is given, and the problems made of it."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from .._support.arguments import check_choice, check_n_clusters
from .._support.limits import check_matrix_rows
from ..ensemble import as_ensemble
from ..errors import FcesqpError, InputError
from ..formulation.problem import LOSSES, Problem
from ..formulation.source import as_problem, count_objects
from ..preprocessing.target import TARGETS
from ..solving.choice import check_rows
from ..solving.contract import Solver


@dataclass(frozen=True, eq=False)
class StudyInstance:
    """An ensemble or a matrix, and the problem to make of it."""

    source: Any
    n_objects: int
    n_clusters: int
    target: str
    loss: str

    @classmethod
    def of(cls, data: Any, n_clusters: int, target: str, loss: str) -> Self:
        source = data if _is_matrix(data) else as_ensemble(data)
        check_choice(target, "target", TARGETS)
        check_choice(loss, "loss", LOSSES)
        n = count_objects(source)
        return cls(source, n, check_n_clusters(n_clusters, n), target, loss)

    def refusal(self, solver: str | Solver) -> str | None:
        """Why the instance is too large for ``solver``, if it is."""
        try:
            check_matrix_rows(self.n_objects)
            check_rows(solver, self.n_objects, self.n_clusters)
        except FcesqpError as error:
            return str(error)
        return None

    def problem(self, solvers: Sequence[str | Solver]) -> Problem | None:
        """Eq. 18 with a row per object, or None if it is too large for all of the ``solvers``."""
        if all(map(self.refusal, solvers)):
            return None
        return as_problem(self.source, self.n_clusters, self.target, self.loss)[0]


def check_instances(instances: Any, target: str, loss: str) -> dict[Hashable, StudyInstance]:
    if not isinstance(instances, Mapping) or not instances:
        raise InputError('instances must map names to pairs, as in {"iris": (ensemble, 3)}')
    checked = {}
    for name, pair in instances.items():
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise InputError(f"instance {name!r} must be a pair of an ensemble or matrix, and K")
        with naming(name):
            checked[name] = StudyInstance.of(pair[0], pair[1], target, loss)
    return checked


@contextmanager
def naming(name: Hashable) -> Iterator[None]:
    """Say which instance an error is about, unless it is the only one and has no name."""
    try:
        yield
    except InputError as error:
        if name == "":
            raise
        raise InputError(f"instance {name!r}: {error}") from None


def _is_matrix(data: Any) -> bool:
    """A square array, or a square and symmetric table of numbers. Anything else is an ensemble."""
    if isinstance(data, np.ndarray):
        return data.ndim == 2 and data.shape[0] == data.shape[1]
    if isinstance(data, pd.DataFrame) and data.shape[0] == data.shape[1]:
        values = data.to_numpy()
        return values.dtype.kind in "fiu" and np.allclose(values, values.T)
    return False
