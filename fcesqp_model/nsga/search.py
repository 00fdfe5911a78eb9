"""`NSGAFuzzyCMeans`: the search for features, K and the fuzzifier, as a scikit-learn clusterer."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._support.arguments import Seed, as_generator, check_choice, check_count, check_n_clusters
from .._support.limits import check_limit
from ..clusterers import FuzzyCMeans
from ..clusterers.columns import Columns, column_names, validated
from ..clusterers.kernels import memberships, squared_distances
from ..errors import InputError, require
from .fitness import Fitness, Index
from .pareto import ParetoSolution, plot_pareto

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_STARTS_TRIED = 10
_MAX_POPULATION = 10_000  # sorting compares every pair
_READINGS = {
    "index_on": ("selected", "all"),
    "distance": ("squared", "plain"),
    "exponent": ("two", "fuzzifier"),
    "scaling": ("feature", "table"),
    "start": ("hardened", "lowest", "highest"),
    "mutation": ("gene", "individual"),
}


class NSGAFuzzyCMeans(ClusterMixin, BaseEstimator):
    """Minimise the number of features and the Xie-Beni index, over K, m and feature weights.

    After Di Nuovo, Palesi and Catania. The paper leaves several points open, so the encoding and
    the arguments from ``min_features`` to ``mutation`` are a reconstruction. Needs the ``nsga``
    extra.

    Args:
        n_clusters: K, or None to search it from 2 to ``max_clusters``.
        max_clusters: The largest K searched; never more than half the distinct objects.
        population, generations: The size and length of the search.
        min_features: The fewest features in a solution, or all if there are fewer. Alone, a
            feature with K distinct values has a perfect index.
        index_on: Measure the index on the "selected", weighted features, as the paper does, to
            find the few that cluster best. Or on "all" of them, our addition, to find the few
            that best stand for the whole table.
        distance: The index takes "squared" distances, as FCM does, or "plain" ones, as printed.
        exponent: The index raises memberships to "two", or as printed to the "fuzzifier", which
            rewards the largest m.
        scaling: Divide by the largest absolute value of each "feature", or of the whole "table".
        start: Of ten FCM runs for each K, every evaluation starts from the one with the "lowest"
            objective or, as printed, the "highest". "hardened" is the labels of the lowest: on
            many features its memberships are so flat that FCM would stop at once.
        mutation: Whether the probability 0.1 is that of each "gene", or of an "individual".
        random_state: The seed.
        progress: Show a bar on a terminal.

    Attributes:
        pareto_: The `ParetoSolution` list, by rising feature count. It is a valid ensemble.
        best_: The solution picked without labels: the one with the lowest index.
        labels_, membership_: Those of ``best_``.
        features_: The names, or for an array the numbers, of the columns that were searched.
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        max_clusters: int = 10,
        population: int = 200,
        generations: int = 200,
        min_features: int = 2,
        index_on: str = "selected",
        distance: str = "squared",
        exponent: str = "two",
        scaling: str = "feature",
        start: str = "hardened",
        mutation: str = "gene",
        random_state: Seed = 0,
        progress: bool = True,
    ) -> None:
        self.n_clusters = n_clusters
        self.max_clusters = max_clusters
        self.population = population
        self.generations = generations
        self.min_features = min_features
        self.index_on = index_on
        self.distance = distance
        self.exponent = exponent
        self.scaling = scaling
        self.start = start
        self.mutation = mutation
        self.random_state = random_state
        self.progress = progress

    def fit(self, X: Any, y: Any = None) -> Self:
        """Search on the rows of ``X``. ``y`` is ignored."""
        require("pymoo", "nsga")
        from .evolution import evolve

        for name, choices in _READINGS.items():
            check_choice(getattr(self, name), name, choices)
        check_count(self.min_features, "min_features")
        population = check_count(self.population, "population", minimum=2)
        check_limit(population, _MAX_POPULATION, "solutions in the population", "ask for fewer")
        check_count(self.generations, "generations")
        rng = as_generator(self.random_state)
        values = validated(self, X, reset=True, gaps=True)
        self._columns = Columns.choose(values, column_names(X, values))
        features = self._features(values)
        self._scale = np.abs(features).max(axis=0 if self.scaling == "feature" else None)
        features /= self._scale
        starts = {k: self._first_memberships(features, k, rng) for k in self._counts(features)}
        index = Index(
            self.distance == "plain", self.exponent == "fuzzifier", self.index_on == "all"
        )
        fitness = Fitness(features.T.copy(), starts, index)
        front = evolve(
            fitness,
            min_features=min(self.min_features, features.shape[1]),
            population=population,
            generations=self.generations,
            mutate_genes=self.mutation == "gene",
            seed=int(rng.integers(2**31)),
            progress=self.progress,
        )
        if not front:
            raise InputError(
                "no solution had both enough features and distinct centres: "
                "lower min_features or n_clusters, or search longer"
            )
        self.pareto_ = [self._solution(fitness, *point) for point in front]
        self.best_ = self.pareto_[-1]  # along a Pareto set, more features mean a lower index
        self._centres = fitness.solve(*front[-1])[2]
        self.features_ = self._columns.names.tolist()
        self.membership_, self.labels_ = self.best_.membership, self.best_.labels
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """The memberships of new objects in the clusters of ``best_``."""
        check_is_fitted(self)
        features = self._features(validated(self, X, reset=False, gaps=True))
        weights = self.best_.weights[self._columns.kept]
        points = (features / self._scale * weights)[:, weights > 0].T.copy()
        return memberships(squared_distances(points, self._centres), self.best_.fuzzifier).T

    def predict(self, X: Any) -> np.ndarray:
        """The strongest cluster of each new object."""
        return self.predict_proba(X).argmax(axis=1)

    def pareto_table(self) -> pd.DataFrame:
        """A row for each Pareto solution, with the names of its features, heaviest first."""
        check_is_fitted(self)
        fields = ("n_clusters", "n_features", "fuzzifier", "xie_beni")
        table = pd.DataFrame({name: [getattr(s, name) for s in self.pareto_] for name in fields})
        table["picked"] = [solution is self.best_ for solution in self.pareto_]
        table["features"] = [", ".join(map(str, s.features)) for s in self.pareto_]
        return table.rename_axis("solution")

    def plot(self) -> Figure:
        """The Pareto set, with the picked solution ringed."""
        check_is_fitted(self)
        return plot_pareto(self.pareto_, self.best_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _features(self, values: np.ndarray) -> np.ndarray:
        features, blank = self._columns.features(values)
        if blank.any():
            raise InputError(f"row {blank.argmax()} has no feature values: leave it out")
        return features

    def _counts(self, features: np.ndarray) -> range:
        """The values of K to search. With a cluster for each object, the index would be 0."""
        if self.n_clusters is not None:
            k = check_n_clusters(check_count(self.n_clusters, "n_clusters", 2), len(features))
            return range(k, k + 1)
        most = check_count(self.max_clusters, "max_clusters", minimum=2)
        return range(2, max(2, min(most, len(np.unique(features, axis=0)) // 2)) + 1)

    def _first_memberships(
        self, features: np.ndarray, n_clusters: int, rng: np.random.Generator
    ) -> np.ndarray:
        runs = (
            FuzzyCMeans(n_clusters, random_state=rng).fit(features) for _ in range(_STARTS_TRIED)
        )
        run = (max if self.start == "highest" else min)(runs, key=lambda run: run.objective_)
        if self.start == "hardened":
            return (np.arange(n_clusters)[:, None] == run.labels_).astype(np.float64)
        return run.membership_.T.copy()

    def _solution(
        self, fitness: Fitness, n_clusters: int, fuzzifier: float, weights: np.ndarray
    ) -> ParetoSolution:
        index, membership, _ = fitness.solve(n_clusters, fuzzifier, weights)
        heaviest = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)]
        column_weights = np.zeros(self.n_features_in_)
        column_weights[self._columns.kept] = weights
        return ParetoSolution(
            n_clusters=n_clusters,
            n_features=len(heaviest),
            fuzzifier=fuzzifier,
            xie_beni=index,
            features=tuple(self._columns.names[heaviest]),
            weights=column_weights,
            membership=membership.T.copy(),
        )
