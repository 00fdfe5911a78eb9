"""A model for an outside solver: the side constraints stated in it, and our start loaded."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..formulation.built import as_built
from ..formulation.constraints import SideConstraints
from ..formulation.state import load_membership
from .constrained import solve_objects
from .settings import Settings


def prepare_for_export(
    model: Any, index: pd.Index, asked: Mapping[str, Any], with_start: bool
) -> None:
    """State what is ``asked`` of the memberships of the objects in ``index``.

    The start is native's solution, so that another solver reaches the same minimum.
    """
    problem, placed = as_built(model).problem, index.isin(as_built(model).index)
    side = SideConstraints.from_arguments(index, problem.n_clusters, placed, **asked)
    if side is not None:
        unheld = np.full(problem.n_rows, -1)
        side.on_memberships(np.arange(problem.n_rows), unheld).state_in(model)
    if with_start and not as_built(model).is_compact:
        load_membership(model, problem, solve_objects(problem, side, Settings("native")).membership)
