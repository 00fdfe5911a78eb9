"""From the free consensus of objects in memory to one that obeys side constraints."""

import time
from dataclasses import replace

import numpy as np

from .._numerics.quantisation import cell_means
from .._support.labelling import labels_of, renumber
from ..ensemble.blocks import LocalBlocks
from ..ensemble.rows import chunks, take
from ..formulation.constraints import SideConstraints
from ..formulation.problem import Problem
from ..formulation.projection import nearest_feasible
from ..preprocessing.coassociation import coassociation, stack
from ..preprocessing.sample import Sample
from ..reduction.merging import ALL_PAIRS, REPRESENTATIVES
from ..reduction.regrouping import regroup
from ..solving.choice import row_limits
from ..solving.constrained import Chosen, after_free_solve, choose_labels, solve_with_labels
from ..solving.settings import Settings
from ..solving.solution import Solution
from .extension import Extension
from .numbering import Numbering


def impose(
    asked: SideConstraints,
    blocks: LocalBlocks,
    sample: Sample,
    extension: Extension,
    free: Solution,
    found: Numbering,
    settings: Settings,
) -> tuple[Solution, Numbering, str]:
    """The constrained solution, all objects' memberships, and the route that was taken."""
    assert found.membership is not None and found.labels is not None
    began, target, k = time.perf_counter(), extension.target, asked.n_clusters
    placed = np.flatnonzero(found.labels >= 0)
    affinity = _affinity(blocks, sample, found, target.shares(len(blocks.members)))[placed]
    chosen = choose_labels(asked, found.membership[placed], affinity, settings.deadline)
    affinity = affinity[:, chosen.order] + chosen.free
    limits, kinds = row_limits(settings.solver, k), asked.kinds(chosen.labels)
    rows = regroup(blocks, target, extension.anchors, placed, kinds, affinity, limits)
    counts = np.bincount(rows.row_of).astype(np.float64)
    problem = Problem(coassociation(rows.factor), k, counts, extension.loss, factor=rows.factor)
    seconds, n_distinct = time.perf_counter() - began, sample.count_distinct(target.chosen)
    solution = solve_with_labels(problem, asked, rows.row_of, chosen, settings, n_distinct)
    solution = after_free_solve(solution, free, seconds)

    began, shared = time.perf_counter(), solution.membership[rows.row_of]
    membership = np.zeros_like(found.membership)
    is_final = rows.is_exact or not solution.feasible
    membership[placed] = (
        shared if is_final else _refine(asked, chosen, rows.row_of, shared, settings)
    )
    labels, order = (
        (labels_of(membership), np.arange(k)) if asked.pins_clusters else renumber(membership)
    )
    by_cluster = {total.name for total in asked.totals}
    solution = replace(
        solution,
        membership=solution.membership[:, order],
        multipliers={n: y[order] for n, y in solution.multipliers.items() if n in by_cluster},
        violations=tuple(asked.violations(labels[placed])),
        timings=solution.timings | {"refine": time.perf_counter() - began},
    )
    sizes, sampled = np.bincount(labels[placed], minlength=k), membership[sample.positions]
    numbering = Numbering(found.order[chosen.order][order], sizes, sampled, membership, labels)
    return solution, numbering, ALL_PAIRS if rows.is_exact else REPRESENTATIVES


def _affinity(
    blocks: LocalBlocks, sample: Sample, found: Numbering, shares: np.ndarray
) -> np.ndarray:
    """Where the members, as given, put each object: the free clusters of those that it is with."""
    weighted = (
        np.column_stack([found.sampled, np.ones(len(found.sampled))]) * sample.counts[:, None]
    )
    table = sum(
        stack(take(sample.members, part), shares).T @ weighted[part]
        for part in chunks(len(weighted))
    )
    roots = np.repeat(np.sqrt(shares), [member.n_clusters for member in sample.members])
    table = np.asarray(table)
    table = table[:, :-1] * (roots / np.maximum(table[:, -1], 1e-300))[:, None]
    parts = (stack(take(blocks.members, part), shares) @ table for part in chunks(blocks.n_objects))
    return np.concatenate(list(parts))


def _refine(
    asked: SideConstraints,
    chosen: Chosen,
    row_of: np.ndarray,
    shared: np.ndarray,
    settings: Settings,
) -> np.ndarray:
    """Give each object back its free difference from its cell's mean, as ``asked`` allows."""
    mean = cell_means(row_of, asked.weights)[0] @ chosen.free
    restrictions = asked.for_solver(np.arange(len(row_of)), chosen.labels)
    own = shared + chosen.free - mean[row_of]
    own = nearest_feasible(restrictions, own, asked.weights, settings.deadline)
    return own if restrictions.excess(own) <= 1e-8 else shared
