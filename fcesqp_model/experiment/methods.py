"""What the experiment compares: the default, its ablations, and the baselines."""

from typing import Any

import numpy as np

from .. import baselines
from ..baselines.comparison import DEFAULT
from ..ensemble import Ensemble

IPOPT = "fcesqp-ipopt"
EQUAL_WEIGHTS = "fcesqp-equal-weights"

# Each variant differs from the default in one thing. The time limit bounds a stalled run.
VARIANTS: dict[str, dict[str, Any]] = {
    IPOPT: {"solver": "ipopt", "time_limit": 60},
    "fcesqp-paper-target": {"target": "paper"},
    "fcesqp-no-coarsening": {"target": "normalized"},
    EQUAL_WEIGHTS: {},
}


def method_names() -> list[str]:
    """The methods that `run_experiment` takes."""
    return [DEFAULT, *VARIANTS, *baselines.names()]


def run_method(method: str, ensemble: Ensemble, n_clusters: int, seed: int) -> Any:
    """The method's result. It is told the number of classes, and nothing else about them."""
    if method in baselines.names():
        return baselines.run(method, ensemble, n_clusters, seed)
    from ..pipeline import consensus

    options: dict[str, Any] = {"solver": "native"} | VARIANTS.get(method, {})
    weights = np.ones(len(ensemble)) if method == EQUAL_WEIGHTS else None
    return consensus(
        ensemble, n_clusters, weights=weights, random_state=seed, progress=False, **options
    )
