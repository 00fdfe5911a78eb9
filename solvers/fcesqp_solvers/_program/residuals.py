"""A shortcut for the M²/2 ``residual`` rows: while nobody has edited them, R gives their terms.

That is several times as fast as reading their expressions.
"""

from typing import Any

import numpy as np

from fcesqp_model.formulation.built import find_edits
from fcesqp_model.formulation.problem import Problem
from fcesqp_model.formulation.state import parts_of
from fcesqp_model.formulation.terms import Terms


def add_residuals(model: Any, problem: Problem, terms: Terms) -> bool:
    """Add the rows Σ_j P_kj P_lj − R_kl − over_kl + under_kl, and say whether that could be done.

    It cannot if a row was edited, or if one of the variables is fixed or was removed.
    """
    is_users = hasattr(model, "_as_built")
    if is_users and any(name.partition("[")[0] == "residual" for name in find_edits(model)):
        return False
    columns: list[Any] = []
    for variable in map(model.component, ("membership", "over", "under")):
        if variable is None:
            return False
        columns.append(list(map(terms.column.get, map(id, parts_of(variable)))))
        if None in columns[-1]:
            return False
    p = np.array(columns[0]).reshape(problem.n_rows, problem.n_clusters)
    first, second = np.triu_indices(problem.n_rows)
    rows, left, right = np.arange(len(first)), p[first].ravel(), p[second].ravel()
    terms.add_rows(
        -problem.matrix[first, second],
        [np.tile(rows, 2), np.ravel(columns[1:]), np.repeat([-1.0, 1.0], len(rows))],
        [rows.repeat(problem.n_clusters), left, right, np.ones(len(left))],
    )
    return True
