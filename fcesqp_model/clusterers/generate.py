"""Make an ensemble of clusterings from a table of features."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from math import isqrt
from typing import Any, Self

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from threadpoolctl import ThreadpoolController

from ..arguments import Seed, as_generator, check_choice, check_count
from ..ensemble import Ensemble
from .columns import Columns, check_magnitude, column_names, validated
from .members import FittedMember, configured, template

_SAMPLE_SIZE = 10_000
_MAX_CLUSTERS = 30


def make_ensemble(
    X: Any,
    n_clusters: int | str | None = None,
    *,
    protocol: str = "default",
    n_members: int | None = None,
    members: Sequence[Any] | None = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
) -> Ensemble:
    """Cluster the rows of ``X`` many times."""
    values = validated(None, X, reset=True, gaps=True)
    _, ensemble = EnsembleMaker.fit(
        values, X, n_clusters, protocol, n_members, members, random_state, n_jobs
    )
    return ensemble


@dataclass(frozen=True)
class EnsembleMaker:
    """Fitted members, and the treatment of features that they were fitted after."""

    columns: Columns
    centre: np.ndarray | float
    scale: np.ndarray | float
    members: list[FittedMember]
    algorithms: list[str]

    @classmethod
    def fit(
        cls,
        values: np.ndarray,
        X: Any,
        n_clusters: int | str | None,
        protocol: str,
        n_members: int | None,
        members: Sequence[Any] | None,
        random_state: Seed,
        n_jobs: int | None,
    ) -> tuple[Self, Ensemble]:
        paper = check_choice(protocol, "protocol", ("default", "paper")) == "paper"
        rng = as_generator(random_state)
        members = ["fcm", "kmeans"] if members is None else members
        templates = [template(member, 2.0) for member in members]
        n_members = check_count(
            (10 if paper else 20) if n_members is None else n_members, "n_members"
        )
        columns = Columns.choose(values, column_names(X, values))
        features, blank = columns.features(values)
        check_magnitude(features)
        centre, scale = (0.0, 1.0) if paper else (features.mean(axis=0), features.std(axis=0))
        features -= centre
        features /= scale
        rows = np.flatnonzero(~blank)
        high = max(2, isqrt(len(rows)))
        counts = rng.integers(2, high, n_members, endpoint=True)
        seeds = rng.integers(2**31, size=n_members)
        plan = [templates[b % len(templates)] for b in range(n_members)]

        def fit_member(b: int) -> FittedMember:
            algorithm, clusterer = plan[b]
            sample = features[rows]
            distinct = len(np.unique(sample.view(f"V{sample[0].nbytes}")))
            clusterer = configured(clusterer, min(int(counts[b]), distinct), int(seeds[b]))
            return FittedMember.fit(f"{algorithm}_{b}", clusterer, sample)

        fitted = _run(fit_member, range(n_members), n_jobs)
        maker = cls(columns, centre, scale, fitted, [algorithm for algorithm, _ in plan])
        placed = _run(lambda member: member.place(features, blank), fitted, n_jobs)
        index = X.index if isinstance(X, pd.DataFrame) else None
        return maker, Ensemble(placed, index=index, algorithms=maker.algorithms)


_thread_pools = cache(ThreadpoolController)


def _run(function: Callable[[Any], Any], items: Iterable[Any], n_jobs: int | None) -> list[Any]:
    return Parallel(n_jobs, prefer="threads")(delayed(function)(item) for item in items)
