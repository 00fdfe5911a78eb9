"""`NSGAFuzzyCMeans`: the search for features, K and the fuzzifier, as a scikit-learn clusterer."""

from __future__ import annotations

import math
import warnings
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._support.arguments import Seed, as_generator, check_choice, check_count, check_n_clusters
from .._support.limits import check_limit
from ..clusterers.columns import Columns, column_names, validated
from ..errors import FcesqpWarning, InputError, require
from .fitness import Fitness, Index
from .pareto import ParetoSolution, plot_pareto
from .space import Space, first_memberships, weighted_memberships

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SAMPLE_SIZE, _SAMPLE_PER_CLUSTER = 2000, 50
_ROWS_PER_CLUSTER = 5
_MAX_POPULATION = 10_000  # sorting compares every pair
_AT_LIMIT = (
    "the pick has the largest K searched, so its K means little: raise max_clusters, give K, or "
    "take logarithms of skewed features, whose tails the index cuts up"
)
_READINGS = {
    "index_on": ("relevant", "selected", "all"),
    "distance": ("squared", "plain"),
    "exponent": ("two", "fuzzifier"),
    "scaling": ("feature", "table"),
    "start": ("hardened", "lowest", "highest"),
    "mutation": ("gene", "individual"),
}


class NSGAFuzzyCMeans(ClusterMixin, BaseEstimator):
    """Minimise the number of features and a validity index, over K, m and feature weights.

    After Di Nuovo, Palesi and Catania. The paper leaves several points open, so the encoding and
    the arguments from ``min_features`` to ``mutation`` are a reconstruction. Needs the ``nsga``
    extra. A table of more than 2,000 rows is searched on a sample, and then labelled in full.

    Args:
        n_clusters: K, or None to search it from 2 to ``max_clusters``.
        max_clusters: The largest K searched; never more than half the distinct objects, nor
            under the default index than √M or M/5, whichever is more.
        population, generations: The size and length of the search. By default 100 and 50, or under
            the Xie-Beni index the paper's 200 and 200.
        min_features: The fewest features in a solution, or all searched if there are fewer.
            Alone, a feature with K distinct values has a perfect index.
        index_on: "relevant" leaves out the features that are noise, and minimises the WB index on
            all the others. "selected" is the paper's objective, the Xie-Beni index on a solution's
            own weighted features, which tends to end at ``min_features`` whatever the data.
            "all" is the Xie-Beni index on every feature.
        distance: The index takes "squared" distances, as FCM does, or "plain" ones, as printed.
        exponent: The index raises memberships to "two", or as printed to the "fuzzifier", which
            rewards the largest m.
        scaling: Divide each "feature" by its own size, or the whole "table" by the largest. Size
            is the standard deviation, or under the Xie-Beni index the largest absolute value.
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
        features_: The names, or for an array the numbers, of the columns that are features.
        noise_features_: Those of them that were left out of the search as noise.
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        max_clusters: int = 10,
        population: int | None = None,
        generations: int | None = None,
        min_features: int = 2,
        index_on: str = "relevant",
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

        population, generations = self._checked_budget()
        rng = as_generator(self.random_state)
        values = validated(self, X, reset=True, gaps=True)
        guided, one_unit = self.index_on == "relevant", self.scaling == "table"
        self._columns = Columns.choose(values, column_names(X, values), standardised=guided)
        features = self._features(values)
        rows = self._sample(len(features), rng)
        if guided:
            with_gaps = values[rows][:, self._columns.kept].clip(*self._columns.fences)
            self._space = Space.of_relevant(features, with_gaps, one_unit, rng)
        else:
            self._space = Space.by_maximum(features, one_unit)
        points = self._space.points(features)
        sample = np.ascontiguousarray(points[:, rows])
        fitness = Fitness(
            sample,
            {
                k: first_memberships(sample, k, self.start, guided, rng)
                for k in self._counts(sample)
            },
            Index(
                plain=self.distance == "plain",
                exponent_is_m=self.exponent == "fuzzifier",
                on_all=self.index_on != "selected",
                wb=guided,
            ),
        )
        front = evolve(
            fitness,
            guided=guided,
            min_features=min(self.min_features, len(points)),
            population=population,
            generations=generations,
            mutate_genes=self.mutation == "gene",
            seed=int(rng.integers(2**31)),
            progress=self.progress,
        )
        if not front:
            raise InputError(
                "no solution had both enough features and distinct centres: "
                "lower min_features or n_clusters, or search longer"
            )
        self.pareto_ = [self._solution(fitness, points, *genes) for genes in front]
        self.best_ = self.pareto_[-1]  # along a Pareto set, more features mean a lower index
        if guided and self.n_clusters is None and self.best_.n_clusters == self.max_clusters > 2:
            warnings.warn(_AT_LIMIT, FcesqpWarning, stacklevel=2)
        self._centres = fitness.solve(*front[-1])[2]
        self.features_ = self._columns.names.tolist()
        self.noise_features_ = self._columns.names.delete(self._space.searched).tolist()
        self.membership_, self.labels_ = self.best_.membership, self.best_.labels
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """The memberships of new objects in the clusters of ``best_``."""
        check_is_fitted(self)
        features = self._features(validated(self, X, reset=False, gaps=True))
        points = self._space.points(features)
        weights = self.best_.weights[self._columns.kept[self._space.searched]]
        return weighted_memberships(points, weights, self._centres, self.best_.fuzzifier)

    def predict(self, X: Any) -> np.ndarray:
        """The strongest cluster of each new object."""
        return self.predict_proba(X).argmax(axis=1)

    def pareto_table(self) -> pd.DataFrame:
        """A row for each Pareto solution, with the names of its features, heaviest first."""
        check_is_fitted(self)
        fields = ("n_clusters", "n_features", "fuzzifier", "xie_beni", "wb_index")
        table = pd.DataFrame({name: [getattr(s, name) for s in self.pareto_] for name in fields})
        table["picked"] = [solution is self.best_ for solution in self.pareto_]
        table["features"] = [", ".join(map(str, s.features)) for s in self.pareto_]
        return table.rename_axis("solution")

    def plot(self) -> Figure:
        """The Pareto set, with the picked solution ringed."""
        check_is_fitted(self)
        index = "wb_index" if self.index_on == "relevant" else "xie_beni"
        return plot_pareto(self.pareto_, self.best_, index)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _checked_budget(self) -> tuple[int, int]:
        """The population and the generations, once all options are checked."""
        for name, choices in _READINGS.items():
            check_choice(getattr(self, name), name, choices)
        check_count(self.min_features, "min_features")
        population, generations = (100, 50) if self.index_on == "relevant" else (200, 200)
        if self.population is not None:
            population = check_count(self.population, "population", minimum=2)
        if self.generations is not None:
            generations = check_count(self.generations, "generations")
        check_limit(population, _MAX_POPULATION, "solutions in the population", "ask for fewer")
        return population, generations

    def _features(self, values: np.ndarray) -> np.ndarray:
        features, blank = self._columns.features(values)
        if blank.any():
            raise InputError(f"row {blank.argmax()} has no feature values: leave it out")
        return features

    def _most_clusters(self) -> int:
        name = "max_clusters" if self.n_clusters is None else "n_clusters"
        return check_count(getattr(self, name), name, minimum=2)

    def _sample(self, n_objects: int, rng: np.random.Generator) -> np.ndarray:
        """The rows to search on."""
        size = max(_SAMPLE_SIZE, _SAMPLE_PER_CLUSTER * self._most_clusters())
        return rng.choice(n_objects, size, False) if size < n_objects else np.arange(n_objects)

    def _counts(self, points: np.ndarray) -> range:
        """The values of K to search. With a cluster for each object, the index would be 0."""
        most = self._most_clusters()
        if self.n_clusters is not None:
            return range(check_n_clusters(most, points.shape[1]), most + 1)
        if self.index_on == "relevant":  # chance gaps make clusters of two or three look tight
            most = min(most, max(math.isqrt(points.shape[1]), points.shape[1] // _ROWS_PER_CLUSTER))
        return range(2, max(2, min(most, np.unique(points, axis=1).shape[1] // 2)) + 1)

    def _solution(
        self, fitness: Fitness, points: np.ndarray, k: int, fuzzifier: float, weights: np.ndarray
    ) -> ParetoSolution:
        (xie_beni, _, centres), (wb_index, _, _) = (
            replace(fitness, index=fitness.index._replace(wb=wb)).solve(k, fuzzifier, weights)
            for wb in (False, True)
        )
        heaviest = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)]
        column_weights = np.zeros(self.n_features_in_)
        column_weights[self._columns.kept[self._space.searched]] = weights
        return ParetoSolution(
            n_clusters=k,
            n_features=len(heaviest),
            fuzzifier=fuzzifier,
            xie_beni=xie_beni,
            wb_index=wb_index,
            features=tuple(self._columns.names[self._space.searched[heaviest]]),
            weights=column_weights,
            membership=weighted_memberships(points, weights, centres, fuzzifier),
        )
