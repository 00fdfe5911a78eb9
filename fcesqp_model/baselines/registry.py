"""The table of methods, and everything that is the same for all of them.

A method is a function of an ensemble and K, with an ``rng`` argument if it draws random numbers and
its own options as keyword-only arguments. It returns labels or memberships. Every object that it
sees was placed by some member, and every member placed some object.
"""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .._support.arguments import Seed, as_generator, check_choice, check_n_clusters
from .._support.labelling import renumber
from .._support.limits import MAX_ENSEMBLE_CLUSTERS, MAX_MEMBER_CLUSTERS, MAX_MEMBERS, check_limit
from ..ensemble import Ensemble, as_ensemble
from ..ensemble.rows import placed_by_any
from ..errors import InputError
from .berikov import berikov
from .evidence import eac, lwea, weac
from .fsceoga import fsceoga
from .graph import gp_mgla, lwgp
from .partition import BaselineResult
from .pwec import pwec, runs_by_algorithm
from .voting import BORDA, COPELAND, PRODUCT, SUM, vote

MAX_MEMBERSHIPS = 250_000_000  # M × K, which then takes 2 GB

_METHODS: dict[str, Callable[..., np.ndarray]] = {
    "gp-mgla": gp_mgla,
    "svc": partial(vote, SUM, False),
    "pvc": partial(vote, PRODUCT, False),
    "bvc": partial(vote, BORDA, False),
    "cvc": partial(vote, COPELAND, False),
    "isc": partial(vote, SUM, True),
    "ipc": partial(vote, PRODUCT, True),
    "ibc": partial(vote, BORDA, True),
    "icc": partial(vote, COPELAND, True),
    "berikov": berikov,
    "fsceoga": fsceoga,
    "eac": eac,
    "weac": weac,
    "lwea": lwea,
    "lwgp": lwgp,
    "pwec": pwec,
}


def names() -> list[str]:
    """The methods that `run` takes."""
    return list(_METHODS)


def run(
    name: str, ensemble: Any, n_clusters: int, random_state: Seed = 0, **options: Any
) -> BaselineResult:
    """The consensus of ``ensemble`` in ``n_clusters`` clusters, by the method called ``name``.

    ``options`` are the method's own, such as ``linkage="single"`` for ``eac``.
    """
    method = _METHODS[check_choice(name, "method", _METHODS)]
    options = _arguments(name, options, as_generator(random_state))
    ensemble = as_ensemble(ensemble)
    placed = placed_by_any(ensemble.members)
    k = check_n_clusters(n_clusters, int(placed.sum()))
    _check_size(ensemble, k)

    found = (
        method(_placed_part(ensemble, placed), k, **options) if k > 1 else np.zeros(placed.sum())
    )
    shares = found if found.ndim == 2 else found[:, None] == np.arange(k)
    membership = np.zeros((len(placed), k))
    membership[placed] = shares
    labels, _ = renumber(membership)
    notes = _notes(name, ensemble, labels, k)
    return BaselineResult(name, labels, membership, ensemble.index, notes)


def _check_size(ensemble: Ensemble, n_clusters: int) -> None:
    counts = [member.n_clusters for member in ensemble.members]
    check_limit(len(counts), MAX_MEMBERS, "members", "use fewer")
    check_limit(max(counts), MAX_MEMBER_CLUSTERS, "clusters in one member", "leave it out")
    check_limit(sum(counts), MAX_ENSEMBLE_CLUSTERS, "base clusters", "use fewer members")
    cells = ensemble.n_objects * n_clusters
    check_limit(cells, MAX_MEMBERSHIPS, "memberships (M × K) for a baseline", "use fcesqp")


def _arguments(name: str, options: dict[str, Any], rng: np.random.Generator) -> dict[str, Any]:
    parameters = inspect.signature(_METHODS[name]).parameters
    known = [p.name for p in parameters.values() if p.kind is p.KEYWORD_ONLY]
    for option in options.keys() - known:
        raise InputError(f"{name} has no option {option!r}: it takes {', '.join(known) or 'none'}")
    return options | {"rng": rng} if "rng" in parameters else options


def _placed_part(ensemble: Ensemble, placed: np.ndarray) -> Ensemble:
    kept = [b for b, member in enumerate(ensemble.members) if member.labels.max() >= 0]
    if placed.all() and len(kept) == len(ensemble):
        return ensemble
    return Ensemble(
        [ensemble.members[b].take(placed) for b in kept],
        algorithms=ensemble.algorithms and [ensemble.algorithms[b] for b in kept],
    )


def _notes(name: str, ensemble: Ensemble, labels: np.ndarray, n_clusters: int) -> list[str]:
    notes = []
    if labels.min() < 0:
        notes.append(f"No member placed {np.sum(labels < 0):,} of the objects; their label is -1.")
    if labels.max() + 1 < n_clusters:
        notes.append(f"Only {labels.max() + 1} of the {n_clusters} clusters hold an object.")
    if ensemble.weights is not None:
        notes.append(f"{name} does not use the member weights that were given.")
    if name in ("berikov", "pwec"):
        runs = [f"{a} ({len(group)})" for a, group in runs_by_algorithm(ensemble).items()]
        if len(runs) == 1:
            notes.append(f"{name} weighs algorithms, but all members count as runs of one.")
        elif ensemble.algorithms is None:
            notes.append(f"The members' names gave the algorithms and runs: {', '.join(runs)}.")
    if name == "fsceoga":
        notes.append("fsceoga is a stand-in for FSCEOGA1, not the published method.")
    return notes
