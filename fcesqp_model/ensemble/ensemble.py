"""Several clusterings of the same objects."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from .member import Member


class Ensemble:
    """Validated clusterings of the same M objects.

    Attributes:
        members: The clusterings, in the order given.
        index: The objects' ids; a ``RangeIndex`` when none were given.
        weights: The user's own weight for each member, or None to weigh by reliability.
        algorithms: The name of the algorithm that made each member, or None.
    """

    def __init__(
        self,
        members: Any,
        *,
        index: Any = None,
        weights: Any = None,
        algorithms: Sequence[str] | None = None,
        noise: Hashable = -1,
    ) -> None:
        if not isinstance(members, Mapping):
            members = {getattr(m, "name", None) or f"member_{b}": m for b, m in enumerate(members)}
        self.members = tuple(_parse(str(name), m, noise) for name, m in members.items())
        if len({len(member.values) for member in self.members}) != 1:
            raise InputError("members differ in length")
        self.index = pd.RangeIndex(self.n_objects) if index is None else pd.Index(index)
        self.weights = None if weights is None else np.asarray(weights, dtype=np.float64)
        self.algorithms = None if algorithms is None else tuple(algorithms)

    @classmethod
    def from_labels(cls, labels: Any, **options: Any) -> Ensemble:
        """From a 2-D array of labels with objects in rows and members in columns."""
        return cls(list(np.asarray(labels).T), **options)

    @property
    def names(self) -> list[str]:
        return [member.name for member in self.members]

    @property
    def n_objects(self) -> int:
        return len(self.members[0].values)

    def __len__(self) -> int:
        return len(self.members)


def as_ensemble(ensemble: Any) -> Ensemble:
    """``ensemble`` itself if it is an `Ensemble`, and otherwise one built from it."""
    return ensemble if isinstance(ensemble, Ensemble) else Ensemble(ensemble)


def _parse(name: str, data: Any, noise: Hashable) -> Member:
    if isinstance(data, Member):
        return data
    values = np.asarray(data)
    if values.ndim == 2:
        values = np.ascontiguousarray(values, dtype=np.float64)
        return Member(name, values, tuple(range(values.shape[1])))
    codes, clusters = pd.factorize(pd.Series(values).mask(values == noise))
    return Member(name, codes.astype(np.int32), tuple(clusters))
