"""`FCESQP`: from features to a fuzzy consensus, as a scikit-learn clusterer."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ._support.arguments import Seed
from .clusterers.columns import validated
from .clusterers.generate import EnsembleMaker
from .clusterers.recipe import Recipe
from .ensemble import Ensemble
from .pipeline import consensus


class FCESQP(ClusterMixin, BaseEstimator):
    """Cluster the features many times, then solve Eq. 18 for the members' fuzzy consensus.

    Fitting is `make_ensemble` followed by `consensus`.

    Args:
        n_clusters: K, or "auto" to choose it from the ensemble.
        protocol, n_members, members, k_range: As in `make_ensemble`.
        solver, target, loss, n_init, time_limit, solver_options: As in `consensus`.
        random_state, n_jobs: Passed to both.

    Attributes:
        labels_: Each object's cluster, or -1 if no member placed it.
        membership_: M × K; rows sum to 1.
        n_clusters_: The K that was given or chosen.
        features_: The names, or for an array the numbers, of the columns that were used.
        result_: The whole `Consensus`, with a DataFrame's index.
    """

    def __init__(
        self,
        n_clusters: int | str = 2,
        *,
        protocol: str = "default",
        n_members: int | None = None,
        members: Sequence[Any] | None = None,
        k_range: tuple[int, int] | None = None,
        solver: Any = "auto",
        target: str = "matched",
        loss: str = "absolute",
        n_init: int = 1,
        time_limit: float | None = None,
        solver_options: Mapping[str, Any] | None = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.protocol = protocol
        self.n_members = n_members
        self.members = members
        self.k_range = k_range
        self.solver = solver
        self.target = target
        self.loss = loss
        self.n_init = n_init
        self.time_limit = time_limit
        self.solver_options = solver_options
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster the rows of ``X``. ``y`` is ignored."""
        recipe = Recipe(self.n_clusters, self.protocol, self.n_members, self.members, self.k_range)
        maker = EnsembleMaker(recipe, self.n_jobs)
        self.result_ = consensus(
            maker.fit(X, validated(self, X, reset=True, gaps=True), self.random_state),
            self.n_clusters,
            solver=self.solver,
            target=self.target,
            loss=self.loss,
            n_init=self.n_init,
            time_limit=self.time_limit,
            solver_options=self.solver_options,
            random_state=self.random_state,
            n_jobs=self.n_jobs,
        )
        self._maker, self.features_ = maker, maker.columns.names.tolist()
        self.labels_, self.membership_ = self.result_.labels, self.result_.membership
        self.n_clusters_ = self.result_.n_clusters
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """The memberships of new objects in the fitted clusters. Nothing is refitted."""
        members = self._members_of(X)
        return self.result_.predict_proba(members)

    def predict(self, X: Any) -> np.ndarray:
        """The cluster of each new object, or -1 if no member places it."""
        members = self._members_of(X)
        return self.result_.predict(members)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _members_of(self, X: Any) -> Ensemble:
        check_is_fitted(self, "result_")
        return self._maker.predict(X, validated(self, X, reset=False, gaps=True))
