"""Side constraints: must-link, cannot-link, known memberships and cluster sizes."""

from __future__ import annotations

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse.csgraph import connected_components

from .._support.arguments import as_numbers, check_count
from ..errors import InputError

_LEAD = 1e-3  # by which a held label's membership exceeds the others
_SEARCH_SECONDS = 20


@dataclass(frozen=True, eq=False)
class SideConstraints:
    """What is asked of the memberships P besides Eq. 18. Objects are given by row.

    Attributes:
        must_link: Pairs (a, b) with P_a = P_b.
        cannot_link: Pairs with P_a · P_b ≤ 1/(2K²). Rows that share a label reach 1/K².
        known: The rows that are fixed, with their memberships.
        min_size, max_size: Limits on every Σ_i w_i P_ij, and on the count of every label.
        names: The id of each row named above, for messages.
        held: The label that a row must keep; set when the fuzzy limits alone did not suffice.
    """

    n_clusters: int
    must_link: list[tuple[int, int]]
    cannot_link: list[tuple[int, int]]
    known: dict[int, np.ndarray]
    min_size: int | None
    max_size: int | None
    names: dict[int, Any]
    held: dict[int, int] = field(default_factory=dict)

    @classmethod
    def from_arguments(
        cls,
        index: Any,
        n_clusters: int,
        *,
        must_link: Any = None,
        cannot_link: Any = None,
        known: Any = None,
        min_size: int | None = None,
        max_size: int | None = None,
        weights: np.ndarray | None = None,
    ) -> SideConstraints | None:
        """Validate the arguments of `consensus`, which name objects by their id in ``index``."""
        if known is not None and not isinstance(known, Mapping | pd.Series):
            raise InputError("known must map each id to a cluster number or to its memberships")
        fixed = {
            _locate(index, name, "known"): _known_row(name, value, n_clusters)
            for name, value in ({} if known is None else known).items()
        }
        must = _pairs(index, must_link, "must_link")
        cannot = _pairs(index, cannot_link, "cannot_link")
        low = check_count(min_size, "min_size") if min_size else None
        high = None if max_size is None else check_count(max_size, "max_size")
        names = {row: index[row] for row in itertools.chain(fixed, *must, *cannot)}
        if not names and low is None and high is None:
            return None
        constraints = cls(n_clusters, must, cannot, fixed, low, high, names)
        constraints._refuse_contradictions(len(index) if weights is None else weights.sum())
        return constraints

    @property
    def objects(self) -> np.ndarray:
        """The positions that must keep a row of their own."""
        return np.array(sorted(self.names), dtype=np.intp)

    @property
    def stated(self) -> list[str]:
        """The names of the arguments that were given."""
        arguments = ("must_link", "cannot_link", "known", "min_size", "max_size")
        return [name for name in arguments if getattr(self, name)]

    @property
    def limits_sizes(self) -> bool:
        return self.min_size is not None or self.max_size is not None

    @property
    def pins_clusters(self) -> bool:
        """Whether cluster numbers carry meaning."""
        return bool(self.known)

    def on_rows(self, row_of_object: np.ndarray) -> SideConstraints:
        """The same constraints, after objects were merged into rows."""
        row = {position: int(row_of_object[position]) for position in self.names}
        for position, name in self.names.items():
            if row[position] < 0:
                raise InputError(f"a constraint names object {name}, which no member placed")
        return replace(
            self,
            must_link=[(row[a], row[b]) for a, b in self.must_link],
            cannot_link=[(row[a], row[b]) for a, b in self.cannot_link],
            known={row[i]: membership for i, membership in self.known.items()},
            names={row[i]: name for i, name in self.names.items()},
        )

    def add_to(self, model: Any, weights: np.ndarray) -> None:
        """State the constraints in a Pyomo model of Eq. 18."""
        import pyomo.environ as pyo

        p, clusters = model.membership, range(self.n_clusters)
        model.must_link = pyo.ConstraintList(doc="Linked objects have equal memberships")
        model.cannot_link = pyo.ConstraintList(doc="Separated objects hardly co-associate")
        model.cluster_size = pyo.ConstraintList(doc="Each cluster's size is within the limits")
        model.held_label = pyo.ConstraintList(doc="The label's membership is the largest")
        for group in self._groups():
            if (values := next((self.known[i] for i in group if i in self.known), None)) is None:
                # The row sums imply the last column, and solvers dislike redundant equations.
                for i, j in itertools.product(group[1:], clusters[:-1]):
                    model.must_link.add(p[i, j] == p[group[0], j])
            else:
                for i, j in itertools.product(group, clusters):
                    p[i, j].fix(float(values[j]))
        for a, b in self.cannot_link:
            model.cannot_link.add(sum(p[a, j] * p[b, j] for j in clusters) <= self._most_overlap)
        for j in clusters if self.limits_sizes else ():
            size = sum(w * p[i, j] for i, w in enumerate(weights.tolist()))
            model.cluster_size.add((self.min_size, size, self.max_size))
        for (i, label), j in itertools.product(self.held.items(), clusters):
            if j != label and not p[i, j].fixed:
                model.held_label.add(p[i, label] - p[i, j] >= _LEAD)

    def excess(self, membership: np.ndarray, weights: np.ndarray) -> float:
        """The largest amount by which ``membership`` breaks a constraint; relative for sizes."""
        p, (low, high) = membership, self._limits
        sizes = weights @ p
        return float(
            max(
                0.0,
                (low - sizes.min()) / max(low, 1),
                sizes.max() / high - 1,
                *(np.abs(p[a] - p[b]).max() for a, b in self.must_link),
                *(p[a] @ p[b] - self._most_overlap for a, b in self.cannot_link),
                *(np.abs(p[i] - values).max() for i, values in self.known.items()),
            )
        )

    def violations(self, labels: np.ndarray, weights: np.ndarray | None = None) -> list[str]:
        """A sentence for each constraint that the hard ``labels`` break."""
        name, (low, high) = self.names, self._limits
        sizes = np.bincount(labels + 1, weights, minlength=self.n_clusters + 1)[1:]
        return [
            *(
                f"objects {name[a]} and {name[b]} must link, but their labels differ"
                for a, b in self.must_link
                if labels[a] != labels[b]
            ),
            *(
                f"objects {name[a]} and {name[b]} cannot link, but share label {labels[a]}"
                for a, b in self.cannot_link
                if labels[a] == labels[b]
            ),
            *(
                f"object {name[i]} is known to be in cluster {values.argmax()}, not {labels[i]}"
                for i, values in self.known.items()
                if labels[i] != values.argmax()
            ),
            *(
                f"cluster {j} has {size:g} objects, outside the limits {low:g} to {high:g}"
                for j, size in enumerate(sizes)
                if not low <= size <= high
            ),
        ]

    def nearest_labels(self, membership: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The labels that obey every constraint and keep the most of ``membership``."""
        n, k = membership.shape
        rows, clusters = sparse.eye_array(n, format="csr"), sparse.eye_array(k)
        stated = [LinearConstraint(sparse.kron(rows, np.ones((1, k))), 1, 1)]
        for pairs, sign, most in ((self.must_link, -1, 0), (self.cannot_link, 1, 1)):
            if pairs:
                a, b = np.transpose(pairs)
                joined = sparse.kron(rows[a] + sign * rows[b], clusters)
                stated.append(LinearConstraint(joined, 0, most))
        if self.limits_sizes:
            stated.append(LinearConstraint(sparse.kron(weights[None], clusters), *self._limits))
        required = np.zeros((n, k))
        for i, values in self.known.items():
            required[i, values.argmax()] = 1
        found = milp(
            -(weights[:, None] * membership).ravel(),
            constraints=stated,
            integrality=np.ones(n * k),
            bounds=Bounds(required.ravel(), 1),
            options={"time_limit": _SEARCH_SECONDS},
        )
        if found.x is None:
            merged = self.limits_sizes and weights.max() > 1
            verdict = "are infeasible" if found.status == 2 and not merged else "may be infeasible"
            raise InputError(
                f"the constraints {verdict}: found no {k} clusters that obey them all"
                + (" and keep identical objects together" if merged else "")
            )
        return found.x.reshape(n, k).argmax(axis=1)

    def holding(self, labels: np.ndarray) -> SideConstraints:
        """These constraints, with every row that they concern held to its label."""
        rows = range(len(labels)) if self.limits_sizes else self.names
        return replace(self, held={i: int(labels[i]) for i in rows})

    @property
    def _most_overlap(self) -> float:
        return 0.5 / self.n_clusters**2

    @property
    def _limits(self) -> tuple[float, float]:
        return self.min_size or 0, self.max_size or np.inf

    def _groups(self) -> list[list[int]]:
        """The named rows, split into the groups that must-link joins."""
        rows = self.objects
        a, b = np.searchsorted(rows, np.reshape(self.must_link, (-1, 2))).T
        graph = sparse.csr_matrix((np.ones(len(a)), (a, b)), shape=(len(rows), len(rows)))
        count, group = connected_components(graph, directed=False)
        return [rows[group == g].tolist() for g in range(count)]

    def _refuse_contradictions(self, n_objects: float) -> None:
        def refuse(cause: str) -> None:
            raise InputError(f"the constraints are infeasible: {cause}")

        k, name, (low, high) = self.n_clusters, self.names, self._limits
        if not k * low <= n_objects <= k * high:
            refuse(f"{k} clusters of {low:g} to {high:g} objects cannot hold {n_objects:.0f}")
        leader: dict[int, int] = {}
        fixed: dict[int, np.ndarray] = {}
        for group in self._groups():
            if len(group) > high:
                refuse(f"{len(group)} objects must link to {name[group[0]]}, above max_size")
            leader.update(dict.fromkeys(group, group[0]))
            for i in filter(self.known.__contains__, group):
                if not np.allclose(self.known[i], fixed.setdefault(group[0], self.known[i])):
                    refuse(f"object {name[i]} must link to one with another known membership")
        for a, b in self.cannot_link:
            pair = f"objects {name[a]} and {name[b]} cannot link"
            if leader[a] == leader[b] or k == 1:
                refuse(f"{pair}, yet must share a cluster")
            if (
                fixed.get(leader[a], np.zeros(k)) @ fixed.get(leader[b], np.zeros(k))
                > self._most_overlap
            ):
                refuse(f"{pair}, yet their known memberships overlap")


def _locate(index: pd.Index, name: Any, argument: str) -> int:
    """The position of an id. Ids from the command line are text, so text is compared too."""
    if not (pd.api.types.is_hashable(name) and name in index):
        index, name = index.astype(str), str(name)
    if name not in index or not isinstance(position := index.get_loc(name), Integral):
        raise InputError(f"{argument} names {name!r}, which is not the id of one object")
    return int(position)


def _pairs(index: pd.Index, groups: Any, argument: str) -> list[tuple[int, int]]:
    """The pairs of rows that state each group of two or more ids."""
    pairs: list[tuple[int, int]] = []
    for group in [] if groups is None else groups if np.iterable(groups) else [groups]:
        if not pd.api.types.is_list_like(group) or len(group) < 2:
            raise InputError(f"{argument} must be a list of pairs of ids, but it holds {group!r}")
        rows = sorted(_locate(index, name, argument) for name in group)
        chain = argument == "must_link"  # linking is transitive
        pairs.extend(itertools.pairwise(rows) if chain else itertools.combinations(rows, 2))
    return list(dict.fromkeys(pairs))


def _known_row(name: Any, value: Any, n_clusters: int) -> np.ndarray:
    if isinstance(value, Integral) and 0 <= int(value) < n_clusters:
        return np.eye(n_clusters)[int(value)]
    row = as_numbers(value, f"known[{name!r}]") if pd.api.types.is_list_like(value) else np.empty(0)
    if row.shape != (n_clusters,) or not (row.min() >= 0 and abs(row.sum() - 1) < 0.02):
        raise InputError(
            f"known[{name!r}] must be a cluster number from 0 to {n_clusters - 1}, "
            f"or {n_clusters} memberships that sum to 1"
        )
    return row / row.sum()
