"""Make an ensemble of clusterings from a table of features."""

from collections.abc import Callable, Sequence
from functools import cache
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from threadpoolctl import ThreadpoolController

from .._numerics.jit import serial_blas
from .._support.arguments import Seed, as_generator
from .._support.progress import progress_bar
from ..ensemble import Ensemble
from ..ensemble.tendency import SAMPLE_SIZE
from ..errors import InputError
from .columns import Columns, check_magnitude, column_names, validated
from .members import FittedMember, configured
from .recipe import Recipe
from .scaling import stretches

_MAX_STORED, _STORED_PER_FEATURE = 25_000_000, 10


def make_ensemble(
    X: Any,
    n_clusters: int | str | None = None,
    *,
    protocol: str = "default",
    n_members: int | None = None,
    members: Sequence[Any] | None = None,
    k_range: tuple[int, int] | None = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
) -> Ensemble:
    """Cluster the rows of ``X`` many times, each time with a random cluster count k.

    Constant, id and class columns are left out, and missing values take their column's median,
    each with a warning. Other text columns are refused. A row with no value is not placed.

    Args:
        X: An array or DataFrame with objects in rows. A DataFrame's index is kept.
        n_clusters: The K of the consensus to come, if known.
        protocol: "default" makes twenty members on standardised features, with k from K to √M,
            capped at 30 but reaching 2K, each fitted on a sample of 10,000 objects. "paper" makes
            ten on all objects and raw features, with k from 2 to √M and the fuzzifier 2.
        n_members: How many members to make.
        members: Algorithms to use in turn: "fcm", "kmeans", "gk", "gg", "kfcm", or scikit-learn
            clusterers, whose cluster count and seed are replaced. The default is FCM and k-means,
            joined under the default protocol by Gustafson-Kessel on up to 40 features.
        k_range: The least and the most clusters in a member, in place of the protocol's.
        random_state: The seed.
        n_jobs: joblib workers, threads by default. The result does not depend on it.
    """
    maker = EnsembleMaker(Recipe(n_clusters, protocol, n_members, members, k_range), n_jobs)
    return maker.fit(X, validated(None, X, reset=True, gaps=True), random_state)


class EnsembleMaker:
    """Fits the members of a `Recipe`, and keeps them to place new objects.

    Its methods take a table ``X``, for its names, and the ``values`` that `validated` made of it.
    """

    def __init__(self, recipe: Recipe, n_jobs: int | None) -> None:
        if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
            raise InputError(f"n_jobs must be a whole number other than 0, not {n_jobs!r}")
        self.recipe, self.n_jobs = recipe, n_jobs

    def fit(self, X: Any, values: np.ndarray, random_state: Seed) -> Ensemble:
        """Fit the members, and return them on these objects."""
        self.columns = Columns.choose(
            values, column_names(X, values), standardised=not self.recipe.is_paper
        )
        features, blank = self.columns.features(values)
        check_magnitude(features)
        rows = np.flatnonzero(~blank)
        shown = np.random.default_rng(0).choice(rows, min(len(rows), SAMPLE_SIZE), replace=False)
        self._centre, self._scale = 0.0, 1.0
        if not self.recipe.is_paper:
            self._centre = features.mean(axis=0)
            self._scale = features.std(axis=0) / stretches(features[shown]) + 1e-150
        self._standardise(features)
        draws = self.recipe.draw(len(rows), features.shape[1], as_generator(random_state))

        def fit_member(b: int) -> FittedMember:
            algorithm, clusterer, k, size, seed = draws[b]
            rng = np.random.default_rng(seed)
            sample = features[rng.choice(rows, size, replace=False) if size < len(rows) else rows]
            distinct = len(np.unique(sample.view(f"V{sample[0].nbytes}")))
            clusterer = configured(clusterer, min(k, distinct), seed)
            return FittedMember.fit(f"{algorithm}_{b}", clusterer, sample)

        self._members = self._map(fit_member, range(len(draws)), "Fitting members")
        self._algorithms = [draw.algorithm for draw in draws]
        return Ensemble(self._ensemble(X, features, blank), feature_sample=features[shown])

    def predict(self, X: Any, values: np.ndarray) -> Ensemble:
        """The fitted members on new objects."""
        features, blank = self.columns.features(values)
        self._standardise(features)
        return self._ensemble(X, features, blank)

    def _standardise(self, features: np.ndarray) -> None:
        features -= self._centre
        features /= self._scale

    def _ensemble(self, X: Any, features: np.ndarray, blank: np.ndarray) -> Ensemble:
        # Deferred memberships are computed again in each pass, which pays only on few features.
        n_memberships = len(features) * sum(member.deferrable for member in self._members)
        defer = n_memberships > max(_MAX_STORED, _STORED_PER_FEATURE * features.size)
        members = self._map(
            lambda m: m.predict(features, blank, defer), self._members, "Labelling objects"
        )
        index = X.index if isinstance(X, pd.DataFrame) else None
        return Ensemble(members, index=index, algorithms=self._algorithms)

    def _map(self, function: Callable[[Any], Any], items: Sequence[Any], stage: str) -> list[Any]:
        results = []
        parallel = Parallel(self.n_jobs, prefer="threads", return_as="generator")
        # KMeans sets and restores the process's BLAS threads. Racing workers could leave them low.
        with serial_blas, progress_bar(stage, len(items), show=True) as bar:
            for result in parallel(delayed(_single_threaded)(function, item) for item in items):
                results.append(result)
                bar.update()
        return results


@cache
def _openmp() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="openmp")


def _single_threaded(function: Callable[[Any], Any], item: Any) -> Any:
    """scikit-learn's sums depend on its OpenMP threads, whose number would depend on n_jobs.

    The limit holds for the calling thread alone.
    """
    with _openmp().limit(limits=1):
        return function(item)
