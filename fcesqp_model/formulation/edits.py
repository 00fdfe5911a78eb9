"""A user's edits as numbers, as far as they are linear or quadratic in the memberships."""

from __future__ import annotations

from dataclasses import dataclass, replace
from operator import is_
from typing import Any

import numpy as np
import pyomo.environ as pyo
from pyomo.common.log import LoggingIntercept
from pyomo.core import expr
from scipy import sparse

from .._support.labelling import one_hot
from ..errors import InputError
from .built import LABEL_LINK, as_built, find_edits, owner
from .checks import check_model
from .restrictions import Objective, Restrictions
from .rows import FEASIBILITY_TOLERANCE, Products, Rows
from .state import active_objective, parts_of
from .terms import Terms, free_variables
from .totals import ROUNDING

_ADVICE = ", which binds only the memberships: to bind labels, write it on assigned (labels=True)"


@dataclass(frozen=True, eq=False)
class Edits:
    """How a model differs from Eq. 18.

    Attributes:
        changes: How each edited component or part differs, by name.
        beyond: The names among those that the numbers below leave out.
        unlabelled: The added constraints and the objective, without their terms in ``assigned``.
            None if the memberships are free to leave the simplex, or if no edit could be read.
        label_terms: Those terms, with a row for each constraint and a last one for the objective.
        allowed: Where ``assigned`` may be 1; None unless the labels can be chosen apart from P.
        tangled: The constraints or objective among ``beyond`` that use ``assigned``. Labels that
            were chosen from the numbers would ignore them.
    """

    changes: dict[str, str]
    beyond: list[str]
    unlabelled: Restrictions | None
    label_terms: sparse.csr_array
    allowed: np.ndarray | None
    tangled: tuple[str, ...] = ()

    def restrictions(self, labels: np.ndarray | None = None) -> Restrictions | None:
        """Those on P with these ``labels`` held, or without labels those that do not need them."""
        if (asked := self.unlabelled) is None:
            return None
        rows, objective = asked.rows, asked.objective
        if labels is None:
            return replace(asked, rows=rows.only(np.diff(self.label_terms.indptr)[:-1] == 0))
        chosen = one_hot(labels, asked.low.shape[1]).ravel()
        spent, size = self.label_terms @ chosen, abs(self.label_terms) @ chosen
        # Limits that the labels meet but for rounding are met.
        lower, upper = (
            np.where(np.abs(left) <= ROUNDING * size[:-1], 0, left)
            for left in (rows.lower - spent[:-1], rows.upper - spent[:-1])
        )
        objective = replace(objective, constant=objective.constant + spent[-1])
        rows = replace(rows, lower=lower, upper=upper)
        return replace(asked, rows=rows, held=labels, objective=objective)

    def on_labels(self, crisp: bool) -> Rows:
        """The constraints on ``assigned`` alone; if ``crisp``, all linear ones at a one-hot P."""
        assert self.unlabelled is not None
        rows = self.unlabelled.rows
        kept = ~rows.is_quadratic & (crisp | (np.diff(rows.linear.indptr) == 0))
        return replace(rows, linear=rows.linear + self.label_terms[:-1]).only(kept)

    def broken_by(self, labels: np.ndarray) -> tuple[str, ...]:
        """A sentence for each added constraint that fails with the labels in place of P."""
        if self.unlabelled is None:
            return ()
        rows, k = self.unlabelled.rows, self.unlabelled.low.shape[1]
        rows = replace(rows, linear=rows.linear + self.label_terms[:-1])
        names = rows.names(rows.breach(one_hot(labels, k)) > FEASIBILITY_TOLERANCE)
        on_labels = rows.names(np.diff(self.label_terms.indptr)[:-1] > 0)
        return tuple(f"the labels break {n}{'' if n in on_labels else _ADVICE}" for n in names)


def read_edits(model: pyo.ConcreteModel) -> Edits:
    """Read a model from `build_model` as it stands, and refuse any part that has no meaning."""
    as_built(model)
    # What reads as finite numbers is sound. Checking every part would take longer than solving.
    try:
        with LoggingIntercept(module="pyomo"):
            edits = _read(model)
    except Exception:
        check_model(model)
        raise
    if edits.beyond:
        check_model(model)
    return edits


def _read(model: pyo.ConcreteModel) -> Edits:
    built, changes = as_built(model), find_edits(model)
    n, k = built.problem.n_rows, built.problem.n_clusters
    edited = set(map(owner, changes))
    is_linked = not edited & {*LABEL_LINK, "strongest"} and changes.get("assigned") != "removed"
    cells = list(parts_of(model.membership))
    assigned = list(parts_of(model.assigned)) if built.has_labels and is_linked else []

    whole, is_read, aim = _read_rows(model, Terms([*cells, *assigned]), n * k)
    rows, extra = _split_last(whole, n * k)
    understood = {"membership", *set(rows.counts) - set(rows.names(~is_read[:-1]))}
    if is_read[-1]:
        aim = replace(aim, added=extra if extra.linear.nnz or len(extra.products.row) else None)
        understood |= {"objective", active_objective(model).parent_component().name}
    low, high, odd = _ranges(cells, (n, k), "membership" in edited, integer=False)
    unlabelled = Restrictions(rows, low, high, np.full(n, -1), aim)

    allowed = None
    if assigned:
        least, most, relaxed = _ranges(assigned, (n, k), "assigned" in edited, integer=True)
        required = least > 0
        allowed = (most >= 1) & (required.sum(axis=1, keepdims=True) == required)
        allowed &= unlabelled.possible_labels
        odd, understood = odd | relaxed, understood | {"assigned"}
    beyond = [name for name in changes if name in odd or not {name, owner(name)} & understood]
    if beyond:  # a part of an objective could lead a start astray, which Eq. 18 never does
        unlabelled = replace(unlabelled, objective=Objective())
    is_empty = not (assigned or unlabelled.is_boxed.any() or is_read[:-1].any())
    if (beyond and is_empty) or "row_sum" in edited or low.min() < 0:
        return Edits(changes, beyond, None, whole.linear[:, n * k :], None)
    tangled = tuple(name for name in beyond if assigned and _uses_labels(model, name))
    return Edits(changes, beyond, unlabelled, whole.linear[:, n * k :], allowed, tangled)


def _uses_labels(model: Any, name: str) -> bool:
    found = model.find_component(name)
    if found is None or found.ctype not in (pyo.Constraint, pyo.Objective):
        return False
    parts = (part for part in (found.values() if found.is_indexed() else [found]) if part.active)
    variables = (variable for part in parts for variable in free_variables(part.expr))
    return any(variable.parent_component() is model.assigned for variable in variables)


def _read_rows(model: Any, terms: Terms, size: int) -> tuple[Rows, np.ndarray, Objective]:
    """The added constraints and last the added objective, whether each could be read, and the rest
    of the objective. The first ``size`` columns are the memberships, and the others ``assigned``.
    """
    built, objective = as_built(model).expressions, active_objective(model)
    limits: list[tuple[Any, Any]] = []
    read, counts = [], {}
    for component in model.component_objects(pyo.Constraint, active=True):
        if component.name not in built:
            counts[component.name] = len(component)
            for part in component.values():
                lower, body, upper = part.to_bounded_expression(True)
                read.append(_add_row(terms, [(body, 1.0)] if part.active else []))
                limits.append((lower, upper) if part.active else (None, None))
    added: list[tuple[Any, float]] = []
    weight = _peel(objective.expr, built["objective"][0], int(objective.sense), added)
    is_read = np.array([*read, _add_row(terms, added) and 0 <= weight < np.inf])

    (row, column, coefficient), table = terms.tables()
    products = Products(*table)
    is_odd = (np.maximum(products.left, products.right) >= size) | ~np.isfinite(table[-1])
    is_read[[*terms.rest, *products.row[is_odd], *row[~np.isfinite(coefficient)]]] = False
    is_read &= np.isfinite(terms.constant)
    linear = sparse.csr_array((coefficient, (row, column)), shape=(len(is_read), 2 * size))
    linear.eliminate_zeros()
    # An absent limit is NaN here.
    lower, upper = (np.array([*limits, (None, None)], float) - np.c_[terms.constant]).T
    whole = Rows(linear, np.fmax(lower, -np.inf), np.fmin(upper, np.inf), counts, products)
    aim = Objective(weight, None, terms.constant[-1], int(objective.sense))
    return whole.only(is_read), is_read, aim


def _add_row(terms: Terms, parts: list[tuple[Any, float]]) -> bool:
    """Add a row, and say whether it holds no other variables and could be evaluated."""
    try:
        terms.add_row(*parts)
    except Exception:  # a user's own function can raise anything
        return False
    return True


def _peel(whole: Any, loss: Any, scale: float, rest: list[tuple[Any, float]]) -> float:
    """The coefficient of ``loss`` in scale · ``whole``. The other terms are added to ``rest``."""
    if whole is loss:
        return scale
    if isinstance(whole, expr.SumExpression):
        terms, weight = list(whole.args), 0.0
        # Pyomo flattens a sum of sums, which leaves the terms of the loss in one run.
        own = list(loss.args) if isinstance(loss, expr.SumExpression) else [loss]
        at = next((i for i, term in enumerate(terms) if term is own[0]), len(terms))
        if at + len(own) <= len(terms) and all(map(is_, terms[at:], own)):
            terms, weight = terms[:at] + terms[at + len(own) :], scale
        return weight + sum(_peel(term, loss, scale, rest) for term in terms)
    if isinstance(whole, expr.ProductExpression):
        for factor, other in (whole.args, whole.args[::-1]):
            if not expr.is_potentially_variable(factor):
                return _peel(other, loss, scale * pyo.value(factor), rest)
    elif isinstance(whole, expr.DivisionExpression):
        if not expr.is_potentially_variable(divisor := whole.args[1]) and pyo.value(divisor):
            return _peel(whole.args[0], loss, scale / pyo.value(divisor), rest)
    elif isinstance(whole, expr.NegationExpression):
        return _peel(whole.args[0], loss, -scale, rest)
    elif hasattr(whole, "is_named_expression_type") and whole.is_named_expression_type():
        return _peel(whole.expr, loss, scale, rest)
    rest.append((whole, scale))
    return 0.0


def _split_last(whole: Rows, size: int) -> tuple[Rows, Rows]:
    """All rows but the last, and the last, on the first ``size`` entries."""
    m, linear, products = len(whole) - 1, whole.linear[:, :size], whole.products
    last = Products(*(part[products.row == m] for part in products))
    others = Products(*(part[products.row < m] for part in products))
    return (
        Rows(linear[:m], whole.lower[:m].copy(), whole.upper[:m].copy(), whole.counts, others),
        Rows(linear[m:], whole.lower[m:], whole.upper[m:], {}, last._replace(row=last.row - m)),
    )


def _ranges(
    variables: list[Any], shape: tuple[int, int], is_edited: bool, integer: bool
) -> tuple[np.ndarray, np.ndarray, set[str]]:
    """The variables' bounds or fixed values, and the names of those with an unexpected range."""
    low, high, odd = np.zeros(shape), np.ones(shape), set()
    for entry, variable in enumerate(variables if is_edited else ()):
        least, most = variable.bounds
        least, most = -np.inf if least is None else least, 1 if most is None else min(most, 1)
        if variable.fixed:
            if variable.value is None or not np.isfinite(variable.value):
                raise InputError(f"{variable.name} is fixed at {variable.value}")
            least, most = max(least, variable.value), min(most, variable.value)
        if least < 0 or not (variable.fixed or variable.is_integer() == integer):
            odd.add(variable.name)
        low.flat[entry], high.flat[entry] = least, most
    return low, high, odd
