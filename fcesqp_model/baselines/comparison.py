"""Several consensus methods on one ensemble, side by side."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from .._support.arguments import Seed, check_choice, check_n_clusters
from .._support.progress import progress_bar
from ..ensemble import Ensemble, as_ensemble
from ..result import explain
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

    ``agreement`` is the mean over the members of `Consensus.agreement`, and ``nmi_to_first`` the
    NMI with the first method that succeeded. ``classes`` add ``nmi`` and ``ari`` (adjusted Rand);
    no method sees them.

    Args:
        n_clusters: With "auto", `consensus` chooses one K for all methods.
        methods: Names from `names`, and "fcesqp" for `consensus` with its defaults. All if None.
        classes: The true class of each object. A Series is matched to the ensemble by its index.
    """
    from ..metrics import nmi

    ensemble, known = as_ensemble(ensemble), [DEFAULT, *names()]
    methods = known if methods is None else [methods] if isinstance(methods, str) else methods
    methods = [check_choice(method, "method", known) for method in methods]

    def scores(labels: np.ndarray) -> dict[str, float]:
        return {} if classes is None else explain.scores(classes, labels, ensemble.index)

    score_names = list(scores(np.zeros(ensemble.n_objects)))  # refuses bad classes before any run
    if n_clusters == "auto":
        n_clusters = _solve(DEFAULT, ensemble, n_clusters, random_state).n_clusters
    k = check_n_clusters(n_clusters, ensemble.n_objects)

    rows: list[dict[str, Any]] = []
    first = None
    with progress_bar("methods", len(methods), True) as bar:
        for method in methods:
            started = time.perf_counter()
            try:
                result = _solve(method, ensemble, k, random_state)
            except Exception as error:
                rows.append({"method": method, "status": "error", "message": str(error)})
            else:
                labels = result.labels
                first = labels if first is None else first
                row = {"method": method, "status": "ok", "seconds": time.perf_counter() - started}
                row |= {"clusters": labels.max() + 1, "nmi_to_first": nmi(labels, first)}
                row["agreement"] = explain.agreement(ensemble.members, labels, k).mean()
                rows.append(row | scores(labels) | {"message": " ".join(result.notes)})
            bar.update()
    columns = ["method", "status", "clusters", *score_names, "agreement", "nmi_to_first", "seconds"]
    return pd.DataFrame(rows, columns=[*columns, "message"]).astype({"clusters": "Int64"})


def _solve(method: str, ensemble: Ensemble, n_clusters: Any, random_state: Seed) -> Any:
    if method != DEFAULT:
        return run(method, ensemble, n_clusters, random_state)
    from ..pipeline import consensus

    return consensus(ensemble, n_clusters, random_state=random_state, progress=False)
