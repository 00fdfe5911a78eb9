"""Several consensus methods on one ensemble, side by side."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..arguments import Seed, check_choice, check_n_clusters
from ..ensemble import Ensemble, as_ensemble
from ..errors import InputError
from ..progress import progress_bar
from .registry import names, run

DEFAULT = "fcesqp"


def compare_methods(
    ensemble: Any,
    n_clusters: int | str,
    methods: Sequence[str] | None = None,
    classes: Any = None,
    random_state: Seed = 0,
) -> pd.DataFrame:
    """A row per method. One that fails gets the status "error" and the cause in ``message``.

    ``agreement`` is the mean NMI with the members, and ``nmi_to_first`` the NMI with the first
    method that succeeded. ``classes`` add ``nmi`` and ``adjusted_rand``; no method sees them.

    Args:
        n_clusters: With "auto", `consensus` chooses one K for all methods.
        methods: Names from `names`, and "fcesqp" for `consensus` with its defaults. All if None.
        classes: The true class of each object. A Series is matched to the ensemble by its index.
    """
    from ..metrics import adjusted_rand, nmi

    ensemble, known = as_ensemble(ensemble), [DEFAULT, *names()]
    methods = known if methods is None else [methods] if isinstance(methods, str) else methods
    methods = [check_choice(method, "method", known) for method in methods]
    if isinstance(classes, pd.Series) and not isinstance(ensemble.index, pd.RangeIndex):
        classes = classes.reindex(ensemble.index)
    if classes is not None and np.shape(classes) != (ensemble.n_objects,):
        raise InputError(f"classes must hold one class for each of {ensemble.n_objects} objects")
    if n_clusters == "auto":
        n_clusters = _solve(DEFAULT, ensemble, n_clusters, random_state).n_clusters
    k = check_n_clusters(n_clusters, ensemble.n_objects)

    rows: list[dict[str, Any]] = []
    first = None
    with progress_bar("methods", len(methods), True) as bar:
        for method in methods:
            started = time.perf_counter()
            try:
                labels = _solve(method, ensemble, k, random_state).labels
            except Exception as error:
                rows.append({"method": method, "status": "error", "message": str(error)})
            else:
                first = labels if first is None else first
                row = {"method": method, "status": "ok", "seconds": time.perf_counter() - started}
                row |= {"clusters": labels.max() + 1, "nmi_to_first": nmi(labels, first)}
                row["agreement"] = np.mean([nmi(*pair) for pair in _overlaps(ensemble, labels)])
                if classes is not None:
                    row["nmi"] = nmi(labels, classes)
                    row["adjusted_rand"] = adjusted_rand(labels, classes)
                rows.append(row | {"message": ""})
            bar.update()
    scores = [] if classes is None else ["nmi", "adjusted_rand"]
    columns = ["method", "status", "clusters", *scores, "agreement", "nmi_to_first", "seconds"]
    return pd.DataFrame(rows, columns=[*columns, "message"]).astype({"clusters": "Int64"})


def _solve(method: str, ensemble: Ensemble, n_clusters: Any, random_state: Seed) -> Any:
    if method != DEFAULT:
        return run(method, ensemble, n_clusters, random_state)
    from ..pipeline import consensus

    return consensus(ensemble, n_clusters, random_state=random_state, progress=False)


def _overlaps(ensemble: Ensemble, labels: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each member's labels beside ``labels``, on the objects that it placed."""
    placed = [(member.labels, member.labels >= 0) for member in ensemble.members]
    return [(own[rows], labels[rows]) for own, rows in placed if rows.any()]
