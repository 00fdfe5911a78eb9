"""Side constraints: links, known memberships, and limits on what each cluster holds."""

from __future__ import annotations

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..errors import InputError
from .links import check_pairs, joined_groups, known_row, locate, refuse
from .restrictions import LEAD, Restrictions
from .rows import Products, Rows, column_sums
from .totals import Total, check_totals


@dataclass(frozen=True, eq=False)
class SideConstraints:
    """What is asked of the labels and the memberships P. Objects are given by their position
    among those that some member placed.

    Attributes:
        index: The ids of those objects.
        weights: How many objects each one counts for.
        must_link: Groups whose rows of P are equal. No two share an object.
        cannot_link: Pairs with P_a · P_b ≤ 1/(2K²). Rows that share a label reach 1/K².
        known: The rows that are fixed, with their memberships.
        totals: The limits on each cluster.
    """

    index: pd.Index
    weights: np.ndarray
    n_clusters: int
    must_link: list[list[int]]
    cannot_link: list[tuple[int, int]]
    known: dict[int, np.ndarray]
    totals: list[Total]

    @classmethod
    def from_arguments(
        cls,
        index: pd.Index,
        n_clusters: int,
        placed: np.ndarray | None = None,
        weights: np.ndarray | None = None,
        *,
        must_link: Any = None,
        cannot_link: Any = None,
        known: Any = None,
        min_size: Any = None,
        max_size: Any = None,
        constraints: Any = None,
    ) -> SideConstraints | None:
        """Validate the arguments of `consensus`, which name objects by their id in ``index``."""
        placed = np.ones(len(index), dtype=bool) if placed is None else placed
        if known is not None and not isinstance(known, Mapping | pd.Series):
            raise InputError("known must map each id to a cluster number or to its memberships")
        fixed = {
            locate(index, name, "known"): known_row(name, value, n_clusters)
            for name, value in ({} if known is None else known).items()
        }
        must = check_pairs(index, must_link, "must_link")
        cannot = check_pairs(index, cannot_link, "cannot_link", n_clusters)
        totals = check_totals(index, placed, n_clusters, min_size, max_size, constraints)
        if not (fixed or must or cannot or totals):
            return None
        for named in itertools.chain(fixed, *must, *cannot):
            if not placed[named]:
                raise InputError(
                    f"a constraint names object {index[named]}, which no member placed"
                )
        at = np.cumsum(placed) - 1
        asked = cls(
            index[placed],
            np.ones(placed.sum()) if weights is None else weights,
            n_clusters,
            joined_groups(at[np.array(must, np.intp)]),
            [(int(at[a]), int(at[b])) for a, b in cannot],
            {int(at[i]): values for i, values in fixed.items()},
            totals,
        )
        asked._refuse_contradictions()
        return asked

    @cached_property
    def linked(self) -> np.ndarray:
        """The objects that a link names."""
        return np.unique(np.fromiter(itertools.chain(*self.must_link, *self.cannot_link), np.intp))

    @cached_property
    def fixed(self) -> dict[int, np.ndarray]:
        """The known rows, and those that must link to one."""
        fixed = dict(self.known)
        for group in self.must_link:
            for i in filter(self.known.__contains__, group):
                fixed |= dict.fromkeys(group, self.known[i])
                break
        return fixed

    @cached_property
    def barred(self) -> tuple[np.ndarray, np.ndarray]:
        """Objects and clusters, in pairs, where the object's value dwarfs the cluster's limit."""
        k, merge = self.n_clusters, sparse.diags_array(self.weights)
        parts = [rows for total in self.totals if total.has_outliers for rows in total.rows(merge)]
        entries = [rows.linear.indices[rows.dwarfing_terms()[0]] for rows in parts]
        return np.divmod(np.concatenate([np.empty(0, np.intp), *entries]), k)

    @property
    def titles(self) -> dict[str, str]:
        """What messages call each constraint that was given, by the name of its rows."""
        links = {
            name: name for name in ("must_link", "cannot_link", "known") if getattr(self, name)
        }
        return links | {total.name: total.title for total in self.totals}

    @property
    def pins_clusters(self) -> bool:
        """Whether cluster numbers carry meaning."""
        return bool(self.known) or any(total.differs_by_cluster for total in self.totals)

    def kinds(self, labels: np.ndarray) -> np.ndarray:
        """A number for each object, from 0, that is equal for those which may share a row of P."""
        kinds, k = labels.copy(), self.n_clusters
        known = np.reshape(list(self.known.values()), (-1, k))
        kinds[list(self.known)] = k + np.unique(known, axis=0, return_inverse=True)[1].ravel()
        objects, clusters = self.barred
        for j in np.unique(clusters):
            kinds[objects[clusters == j]] += kinds.max() + 1
            kinds = pd.factorize(kinds)[0]
        kinds[self.linked] = -1 - self.linked
        return pd.factorize(kinds)[0]

    def on_labels(self) -> tuple[Rows, np.ndarray]:
        """The constraints on the labels' one-hot matrix, and where that matrix may hold a 1."""
        n, k = len(self.index), self.n_clusters
        objects = np.arange(n)
        parts = [
            Rows.named("must_link", _joined(_star(self.must_link), -1, objects, k, k), 0, 0),
            Rows.named("cannot_link", _joined(self.cannot_link, 1, objects, k, k), -np.inf, 1),
        ]
        for total in self.totals:
            parts += total.rows(sparse.diags_array(self.weights))
            if total.is_mean:
                sizes = column_sums(np.ones((n, k)))[total.is_limited]
                parts.append(Rows.named(total.name, sizes, 1, np.inf))
        allowed = np.ones((n, k), dtype=bool)
        for i, values in self.known.items():
            allowed[i] = np.arange(k) == values.argmax()
        for a, b in [*self.cannot_link, *(pair[::-1] for pair in self.cannot_link)]:
            if a in self.fixed and b not in self.fixed and self.fixed[a].max() < 1:
                allowed[b] &= _least_overlaps(self.fixed[a]) <= _most_overlap(k)
        return Rows.stack(parts, n * k), allowed

    def on_memberships(self, row_of: np.ndarray, labels: np.ndarray) -> Restrictions:
        """The constraints on P, with object i in row ``row_of[i]`` and held to its label.

        Only objects of one of the `kinds` may share a row.
        """
        n, k = int(row_of.max()) + 1, self.n_clusters
        # The row sums imply the last column, and solvers dislike redundant equations.
        free = _star([group for group in self.must_link if group[0] not in self.fixed])
        equal = Rows.named("must_link", _joined(free, -1, row_of, k, k - 1), 0, 0)
        pairs = row_of[np.array(self.cannot_link, np.intp).reshape(-1, 2)]
        left, right = (np.add.outer(rows * k, np.arange(k)).ravel() for rows in pairs.T)
        apart = replace(
            Rows.named(
                "cannot_link", sparse.csr_array((len(pairs), n * k)), -np.inf, _most_overlap(k)
            ),
            products=Products(np.arange(len(left)) // k, left, right, np.ones(len(left))),
        )
        merge = sparse.csr_array((self.weights, (row_of, np.arange(len(row_of)))))
        parts = [equal, apart, *(rows for total in self.totals for rows in total.rows(merge))]

        low, high, held = np.zeros((n, k)), np.ones((n, k)), np.full(n, -1)
        concerned = slice(None) if self.totals else self.linked
        held[row_of[concerned]] = labels[concerned]
        for i, values in self.fixed.items():
            low[row_of[i]], high[row_of[i]], held[row_of[i]] = values, values, -1
        return Restrictions(Rows.stack(parts, n * k), low, high, held)

    def for_solver(self, row_of: np.ndarray, labels: np.ndarray) -> Restrictions:
        """`on_memberships`, with the `barred` memberships fixed at 0 and left out of the sums.

        They could be little above 0 in any case, and a solver would lose the other terms beside
        theirs. Known rows stay as they are, and so does a label that breaks a limit.
        """
        asked, (objects, clusters) = self.on_memberships(row_of, labels), self.barred
        if not len(objects):
            return asked
        rows, high = row_of[objects], asked.high.copy()
        can_be_zero = (asked.low[rows, clusters] == 0) & (asked.held[rows] != clusters)
        high[rows[can_be_zero], clusters[can_be_zero]] = 0
        unused = np.flatnonzero((high.ravel() == 0)[asked.rows.linear.indices])
        return replace(asked, rows=asked.rows.with_terms(unused, 0.0), high=high)

    def violations(self, labels: np.ndarray) -> list[str]:
        """A sentence for each constraint that the ``labels`` break."""
        name = self.index
        return [
            *(
                f"objects {name[a]} and {name[b]} must link, but their labels differ"
                for a, b in _star(self.must_link)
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
            *(line for total in self.totals for line in total.violations(labels, self.weights)),
        ]

    def _refuse_contradictions(self) -> None:
        k, name, fixed = self.n_clusters, self.index, self.fixed
        for total in self.totals:
            if cause := total.contradiction(self.weights):
                refuse(cause)
        for i, values in self.known.items():
            if not np.allclose(values, fixed[i]):
                refuse(f"object {name[i]} must link to one with another known membership")
        leader = {i: group[0] for group in self.must_link for i in group}
        for a, b in self.cannot_link:
            pair = f"objects {name[a]} and {name[b]} cannot link"
            if leader.get(a, a) == leader.get(b, b) or k == 1:
                refuse(f"{pair}, yet must share a cluster")
            if a in fixed and b in fixed and fixed[a] @ fixed[b] > _most_overlap(k):
                refuse(f"{pair}, yet their known memberships overlap")
            if any(i in fixed and fixed[i].min() > _most_overlap(k) for i in (a, b)):
                refuse(f"{pair}, yet one's known membership overlaps every cluster")


def _most_overlap(k: int) -> float:
    """The limit on P_a · P_b for a pair that cannot link."""
    return 0.5 / k**2


def _least_overlaps(known: np.ndarray) -> np.ndarray:
    """For each label, the least p · ``known`` of the rows p that have that label.

    The best p is spread evenly, but for its lead, over the label and the smallest other entries.
    """
    counts, least = np.arange(1, len(known) + 1), []
    for j, own in enumerate(known):
        means = np.cumsum([own, *np.sort(np.delete(known, j))]) / counts
        least.append(LEAD * own + (1 - LEAD) * means.min())
    return np.array(least)


def _star(groups: list[list[int]]) -> list[tuple[int, int]]:
    return [(group[0], i) for group in groups for i in group[1:]]


def _joined(pairs: list[tuple[int, int]], sign: int, row_of: np.ndarray, k: int, used: int) -> Any:
    """The rows x[a, j] + sign · x[b, j], for each pair of objects and each column j < ``used``."""
    ends = row_of[np.array(pairs, np.intp).reshape(-1, 1, 2)]
    entries = (ends * k + np.arange(used)[:, None]).ravel().astype(np.int32)
    count = len(entries) // 2
    terms = (np.tile([1.0, sign], count), entries, np.arange(0, 2 * count + 1, 2, dtype=np.int32))
    return sparse.csr_array(terms, shape=(count, (row_of.max() + 1) * k))
