"""The values in a Pyomo model, as a `Consensus`."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from .._support.labelling import labels_of
from ..ensemble.rows import placed_by_any, take
from ..errors import InputError
from ..formulation.built import as_built
from ..reduction.merging import ALL_PAIRS
from ..solving.as_it_stands import account_of_values
from .consensus import Consensus
from .extension import Extension
from .numbering import empty_notes


def as_consensus(model: Any, solve: Callable[..., Consensus]) -> Consensus:
    """What `consensus_from_model` returns. ``solve`` gives each mode its own consensus."""
    built = as_built(model)
    if built.origin is None:
        raise InputError("consensus_from_model needs a model built from an Ensemble, not a matrix")
    (ensemble, target, rows), problem = built.origin, built.problem
    solution = account_of_values(model)
    membership = np.zeros((ensemble.n_objects, problem.n_clusters))
    membership[placed_by_any(ensemble.members)] = held = solution.membership
    sizes = np.bincount(solution.labels, minlength=problem.n_clusters)
    plain = replace(problem, weights=rows.counts).objective(held)
    job: dict[str, Any] = {"solver": "native", "target": target.kind, "loss": problem.loss}
    return Consensus(
        n_objects=ensemble.n_objects,
        sizes=sizes,
        objective=solution.objective,
        objective_error=None,
        route=ALL_PAIRS,
        weights=target.shares(len(ensemble.members)),
        k_scores=None,
        solution=solution,
        timings=solution.timings,
        notes=[*target.notes, *solution.notes, *empty_notes(sizes)],
        violations=list(solution.violations),
        membership=membership,
        labels=labels_of(membership),
        ensemble=ensemble,
        _extension=Extension.of(target, problem.loss, rows, held, plain),
        _like=take(ensemble.members, np.empty(0, np.intp)),
        _keeps_numbers=False,
        _refit=partial(solve, n_clusters=problem.n_clusters, progress=False, **job),
    )
