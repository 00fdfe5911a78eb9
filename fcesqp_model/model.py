"""Eq. 18 as a Pyomo model.

minimise    Σ_kl w_k w_l |R_kl − (P Pᵀ)_kl|     (18-1)
subject to  0 ≤ P_ij ≤ 1                        (18-2)
            Σ_j P_ij = 1                        (18-3)
"""

import warnings
from functools import partial
from typing import Any

import numpy as np
import pyomo.environ as pyo
from pyomo.core.expr import (
    EqualityExpression,
    LinearExpression,
    MonomialTermExpression,
    ProductExpression,
    SumExpression,
)

from ._support.arguments import check_choice, check_count
from ._support.limits import MAX_MATRIX_ROWS, check_limit
from ._support.timing import is_past
from .errors import FcesqpWarning, InputError
from .formulation.built import remember_as_built
from .formulation.labels import state_labels
from .formulation.problem import Problem
from .formulation.source import count_objects, model_row_limit, traced_problem
from .formulation.state import collector_paused, load_membership, parts_of


def build_model(
    matrix_or_ensemble: Any,
    n_clusters: int,
    *,
    target: str = "matched",
    loss: str = "absolute",
    object_weights: Any = None,
    form: str = "auto",
    labels: bool = False,
    mutable: bool = False,
) -> pyo.ConcreteModel:
    """The unsolved model of a symmetric matrix or an `Ensemble`, with one row per object.

    ``model.row_of`` gives an object's row by its id.

    Args:
        matrix_or_ensemble: R itself, or the `Ensemble` to compute it from.
        n_clusters: K.
        target: Which matrix an ensemble gives: ``"matched"``, ``"normalized"`` or ``"paper"``.
        loss: ``"absolute"`` (Eq. 18) or ``"squared"``.
        object_weights: w, a positive weight per object; all ones in the paper.
        form: ``"full"`` states every pair. ``"compact"`` has one variable, ``loss``, in their
            place. ``"auto"`` is full wherever that fits.
        labels: Whether to add the binary ``assigned[i, j]``: 1 for object i's strongest cluster.
        mutable: Whether R is the mutable Param ``target[k, l]`` of the full form.
    """
    compact = _is_compact(form, count_objects(matrix_or_ensemble), n_clusters, mutable)
    problem, index, origin = traced_problem(
        matrix_or_ensemble, n_clusters, target, loss, object_weights
    )
    if problem.is_degenerate:
        warnings.warn(problem.degeneracy_note(), FcesqpWarning, stacklevel=2)
    model = formulate(problem, compact, mutable)
    if labels:
        state_labels(model, linked=not compact)
    # Pyomo reserves the name for filling abstract models, but it is a natural one for a constraint.
    model._Block_reserved_words = model._Block_reserved_words - {"load"}
    model.row_of = {name: row for row, name in enumerate(index)}
    remember_as_built(model, problem, index, origin)
    # P = 1/K is a saddle point, which a solver run outside this package would never leave.
    spread = np.random.default_rng(0).dirichlet(np.ones(problem.n_clusters), problem.n_rows)
    load_membership(model, problem, spread if problem.guess is None else problem.guess)
    return model


@collector_paused()
def formulate(
    problem: Problem, compact: bool = False, mutable: bool = False, deadline: float | None = None
) -> pyo.ConcreteModel:
    """State ``problem`` in Pyomo. Past the ``deadline``, the model is left unfinished."""
    m = pyo.ConcreteModel(name="fuzzy_consensus", doc="Fuzzy consensus clustering (Eq. 18)")
    m.objects = pyo.RangeSet(0, problem.n_rows - 1, doc="The M objects")
    m.clusters = pyo.RangeSet(0, problem.n_clusters - 1, doc="The K final clusters")
    m.membership = pyo.Var(m.objects, m.clusters, bounds=(0, 1), doc="P (Eq. 18-2)")
    m.row_sum = pyo.Constraint(m.objects, rule=_row_sum, doc="Memberships sum to 1 (Eq. 18-3)")
    if compact:
        m.loss = total = pyo.Var(within=pyo.NonNegativeReals, doc="Stands for Eq. 18-1")
    else:
        total = _state_pairs(m, problem, mutable, deadline)
    m.objective = pyo.Objective(expr=total, doc=f"The {problem.loss} loss of all pairs (Eq. 18-1)")
    return m


def _state_pairs(
    m: pyo.ConcreteModel, problem: Problem, mutable: bool, deadline: float | None
) -> Any:
    """Split each pair's residual into two non-negative parts, and return their total loss.

    The M²/2 large expressions are built from Pyomo's nodes, at a fraction of the operators' cost.
    """
    first, second = np.triu_indices(problem.n_rows)
    pairs = list(zip(first.tolist(), second.tolist(), strict=True))
    targets = problem.matrix[first, second].tolist()
    m.pairs = pyo.Set(initialize=pairs, dimen=2, doc="The pairs of objects k <= l")
    if mutable:
        values = dict(zip(pairs, targets, strict=True))
        m.target = pyo.Param(m.pairs, initialize=values, mutable=True, doc="R")
        targets = parts_of(m.target)
    if is_past(deadline):
        return 0
    m.over = pyo.Var(m.pairs, within=pyo.NonNegativeReals, doc="Excess of P P' over R (Eq. 18-1)")
    m.under = pyo.Var(m.pairs, within=pyo.NonNegativeReals, doc="Shortfall of P P' (Eq. 18-1)")
    if is_past(deadline):
        return 0
    parts = zip(targets, parts_of(m.over), parts_of(m.under), strict=True)
    by_pair = dict(zip(pairs, parts, strict=True))
    p = [[m.membership[i, j] for j in m.clusters] for i in m.objects]
    m.residual = pyo.Constraint(
        m.pairs,
        rule=partial(_residual, p, by_pair, deadline),
        doc="P P' - R = over - under (Eq. 18-1)",
    )

    if is_past(deadline):
        return 0
    # A pair k < l stands for both (k, l) and (l, k).
    w = problem.weights
    cost = (np.where(first == second, 1, 2) * w[first] * w[second]).tolist()
    priced = zip(cost * 2, [*parts_of(m.over), *parts_of(m.under)], strict=True)
    if problem.loss == "absolute":
        return LinearExpression(list(map(MonomialTermExpression, priced)))
    return SumExpression([c * part * part for c, part in priced])


def _is_compact(form: str, n_objects: int, n_clusters: int, mutable: bool) -> bool:
    check_choice(form, "form", ("auto", "full", "compact"))
    limit = model_row_limit(check_count(n_clusters, "n_clusters"))
    if mutable and form == "compact":
        raise InputError("mutable=True needs the full form, in which R is stated")
    if n_objects > limit and (form == "full" or mutable):
        raise InputError(
            f"the full form with {n_clusters} clusters holds at most {limit} objects, not "
            f'{n_objects}: use form="compact"' + ", without mutable" * mutable
        )
    remedy = 'fc.consensus takes constraints at any size, and its solver "native" needs no model'
    check_limit(n_objects, MAX_MATRIX_ROWS, "objects in a model", remedy)
    return form == "compact" or n_objects > limit


def _row_sum(m: pyo.ConcreteModel, i: int) -> EqualityExpression:
    return sum(m.membership[i, j] for j in m.clusters) == 1


def _residual(
    p: Any, by_pair: Any, deadline: float | None, m: pyo.ConcreteModel, a: int, b: int
) -> Any:
    """Σ_j p[a][j] p[b][j] − R[a, b] = over[a, b] − under[a, b]."""
    if is_past(deadline):
        return pyo.Constraint.Skip
    target, over, under = by_pair[a, b]
    fitted = map(ProductExpression, zip(p[a], p[b], strict=True))
    split = LinearExpression([over, MonomialTermExpression((-1, under))])
    return EqualityExpression((SumExpression([*fitted, -target]), split))
