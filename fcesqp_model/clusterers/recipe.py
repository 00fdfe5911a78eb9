"""The two protocols: which members to make, with how many clusters, on how many objects."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isqrt
from typing import Any, NamedTuple

import numpy as np

from .._support.arguments import check_choice, check_count, check_n_clusters
from .._support.limits import MAX_CONSENSUS_CLUSTERS, MAX_MEMBERS, MAX_MEMBERSHIPS, check_limit
from ..errors import InputError
from .cmeans import safe_fuzzifier
from .members import template

_SAMPLE_SIZE = 10_000
_SAMPLE_PER_CLUSTER = 50
_MAX_DRAWN_CLUSTERS = 30
_MAX_ITER = 30  # a member need not converge to be useful
_MAX_COVARIANCE_FEATURES = 40  # Gustafson-Kessel's time grows with their square


class Draw(NamedTuple):
    """One member, still to be fitted."""

    algorithm: str
    clusterer: Any
    n_clusters: int
    sample_size: int
    seed: int


@dataclass(frozen=True)
class Recipe:
    """The arguments of `make_ensemble` that say what the members are."""

    n_clusters: int | str | None
    protocol: str
    n_members: int | None
    members: Sequence[Any] | None
    k_range: tuple[int, int] | None

    def __post_init__(self) -> None:
        check_choice(self.protocol, "protocol", ("default", "paper"))
        if self.members is not None and not (
            isinstance(self.members, list | tuple) and self.members
        ):
            raise InputError(f"members must be a list of algorithms, not {self.members!r}")

    @property
    def is_paper(self) -> bool:
        return self.protocol == "paper"

    def draw(self, n_objects: int, n_features: int, rng: np.random.Generator) -> list[Draw]:
        templates = self._templates(n_features)
        n_members = max(10 if self.is_paper else 20, len(templates))
        if self.n_members is not None:
            n_members = check_count(self.n_members, "n_members")
        check_limit(n_members, MAX_MEMBERS, "members", "ask for fewer")
        low, high = self._k_range(n_objects)
        counts = rng.integers(low, high, n_members, endpoint=True).tolist()
        seeds = rng.integers(2**31, size=n_members).tolist()
        size = n_objects if self.is_paper else max(_SAMPLE_SIZE, _SAMPLE_PER_CLUSTER * high)
        draws = [
            Draw(*templates[b % len(templates)], counts[b], size, seeds[b])
            for b in range(n_members)
        ]
        width = sum(d.n_clusters if hasattr(d.clusterer, "predict_proba") else 1 for d in draws)
        remedy = "use fewer members, a lower k_range, or only kmeans members"
        check_limit(n_objects * width, MAX_MEMBERSHIPS, "memberships in the members", remedy)
        return draws

    def _templates(self, n_features: int) -> list[tuple[str, Any]]:
        """The algorithms to use in turn, each as its name and an unfitted clusterer."""
        members, options = ["fcm", "kmeans"], {}
        if not self.is_paper:
            options = {"fuzzifier": safe_fuzzifier(n_features), "max_iter": _MAX_ITER}
            if n_features <= _MAX_COVARIANCE_FEATURES:
                members.append("gk")
        return [template(member, options) for member in self.members or members]

    def _k_range(self, n_objects: int) -> tuple[int, int]:
        """The least and the most clusters in a member."""
        k = 2
        if self.n_clusters is not None and self.n_clusters != "auto":
            k = max(2, check_n_clusters(self.n_clusters, n_objects))
            check_limit(k, MAX_CONSENSUS_CLUSTERS, "clusters", "ask for fewer")
        if self.k_range is not None:
            if not isinstance(self.k_range, list | tuple) or len(self.k_range) != 2:
                raise InputError(f"k_range must be a pair (least, most), not {self.k_range!r}")
            low = check_count(self.k_range[0], "the start of k_range", minimum=2)
            return low, check_count(self.k_range[1], "the end of k_range", minimum=low)
        if self.is_paper:
            return 2, max(2, isqrt(n_objects))
        return k, max(k, min(2 * k, n_objects // 2), min(isqrt(n_objects), _MAX_DRAWN_CLUSTERS))
