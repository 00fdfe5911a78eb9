"""Reading the arguments that name objects: links and known memberships."""

import itertools
from collections.abc import Iterator, Mapping
from numbers import Integral
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from scipy import sparse

from .._support.arguments import as_numbers
from ..errors import ConstraintError, InputError


def refuse(cause: str) -> NoReturn:
    """Say that the request has been proved impossible."""
    raise ConstraintError(f"the constraints are infeasible: {cause}")


def reusable(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """``arguments`` with lists for iterators, such as a zip of links: they are read for each K."""
    return {name: list(v) if isinstance(v, Iterator) else v for name, v in arguments.items()}


def locate(index: pd.Index, name: Any, argument: str) -> int:
    """The position of an id. Ids from the command line are text, so text is compared too."""
    if not (pd.api.types.is_hashable(name) and name in index):
        index, name = index.astype(str), str(name)
    if name not in index or not isinstance(position := index.get_loc(name), Integral):
        raise InputError(f"{argument} names {name!r}, which is not the id of one object")
    return int(position)


def check_pairs(
    index: pd.Index, groups: Any, argument: str, most: int | None = None
) -> list[tuple[int, int]]:
    """The pairs of rows that state each group of two or more ids, and of at ``most`` so many."""
    pairs: list[tuple[int, int]] = []
    for group in [] if groups is None else groups if np.iterable(groups) else [groups]:
        if not pd.api.types.is_list_like(group) or len(group) < 2:
            raise InputError(f"{argument} must be a list of pairs of ids, but it holds {group!r}")
        rows = sorted(locate(index, name, argument) for name in group)
        if most is not None and len(rows) > max(most, 2):
            refuse(f"{argument} keeps {len(rows)} objects apart, but there are {most} clusters")
        chain = argument == "must_link"  # linking is transitive
        pairs.extend(itertools.pairwise(rows) if chain else itertools.combinations(rows, 2))
    return list(dict.fromkeys(pairs))


def known_row(name: Any, value: Any, n_clusters: int) -> np.ndarray:
    """The memberships that are given as a list, or as a cluster number."""
    if isinstance(value, Integral) and 0 <= int(value) < n_clusters:
        return np.eye(n_clusters)[int(value)]
    row = as_numbers(value, f"known[{name!r}]") if pd.api.types.is_list_like(value) else np.empty(0)
    if row.shape != (n_clusters,) or not (row.min() >= 0 and abs(row.sum() - 1) < 0.02):
        raise ConstraintError(
            f"known[{name!r}] must be a cluster number from 0 to {n_clusters - 1}, "
            f"or {n_clusters} memberships that sum to 1"
        )
    return row / row.sum()


def joined_groups(pairs: np.ndarray) -> list[list[int]]:
    """The groups of two or more objects that these pairs join."""
    from scipy.sparse.csgraph import connected_components

    objects, ends = np.unique(pairs, return_inverse=True)
    graph = sparse.csr_array((np.ones(len(pairs)), ends.reshape(-1, 2).T), (len(objects),) * 2)
    groups: dict[int, list[int]] = {}
    for i, group in zip(objects.tolist(), connected_components(graph, False)[1], strict=True):
        groups.setdefault(group, []).append(i)
    return [group for group in groups.values() if len(group) > 1]
