"""Several clusterings of the same objects."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from .ids import check_ids, join
from .labels import Noise, crisp_member
from .layout import Piece, split_members, split_table
from .measurements import refuse_measurements
from .member import Member
from .memberships import check_memberships
from .tendency import has_clusters


class Ensemble:
    """Validated clusterings of the same M objects.

    Args:
        members: A list or dict of members, each a vector of labels or an M × k matrix of
            memberships; a DataFrame with a column for each crisp member and columns named
            ``member:cluster`` for each fuzzy one; or another `Ensemble`. Series and DataFrames
            are joined on their ids. None, NaN and empty text mean "not placed".
        index: Ids for the objects, in place of the members' own.
        weights: A weight for each member, as a list or a dict by name.
        algorithms: The algorithm that made each member, as a list or a dict by name.
        noise: The label that means "not placed", a list of such labels, or None. A member whose
            only labels are -1 and 1 has two clusters.
        feature_sample: Rows of the features that the members clustered, as `make_ensemble` gives.
            They let ``n_clusters="auto"`` answer that there are no clusters.

    Attributes:
        members: The clusterings, in the order given.
        index: The objects' ids; a ``RangeIndex`` when none were given.
        weights: The user's own weight for each member, or None to weigh by reliability.
        algorithms: The name of the algorithm that made each member, or None.
    """

    members: tuple[Member, ...]
    index: pd.Index
    weights: np.ndarray | None
    algorithms: tuple[str, ...] | None
    feature_sample: np.ndarray | None

    def __init__(
        self,
        members: Any,
        *,
        index: Any = None,
        weights: Any = None,
        algorithms: Sequence[str] | Mapping[str, str] | None = None,
        noise: Noise = -1,
        feature_sample: np.ndarray | None = None,
    ) -> None:
        if isinstance(members, Ensemble):
            index = members.index if index is None else index
            weights = members.weights if weights is None else weights
            algorithms = members.algorithms if algorithms is None else algorithms
            feature_sample = members.feature_sample if feature_sample is None else feature_sample
            members = members.members
        self.feature_sample = feature_sample
        pieces = split_members(members)
        parsed, ids = join([_parse(p, noise) for p in pieces], [p.ids for p in pieces])
        self.members = tuple(parsed)
        ids = ids if index is None else index if isinstance(index, pd.Index) else pd.Index(index)
        self.index = pd.RangeIndex(self.n_objects) if ids is None else ids
        if len(self.index) != self.n_objects:
            raise InputError(f"index has {len(self.index)} ids for {self.n_objects} objects")
        if not all(isinstance(piece.values, Member) for piece in pieces):
            if self.n_objects == 0:
                raise InputError("the ensemble has no objects")
            check_ids(self.index, "the ensemble")
            refuse_measurements(self.members)
        self.weights = None if weights is None else _check_weights(weights, self.names)
        self.algorithms = None
        if algorithms is not None:
            self.algorithms = tuple(map(str, _per_member(algorithms, self.names, "algorithms")))

    @classmethod
    def from_labels(cls, labels: Any, **options: Any) -> Ensemble:
        """From a 2-D array of labels with objects in rows and members in columns."""
        if isinstance(labels, pd.DataFrame):
            return cls(split_table("member_0", labels, is_ensemble=True), **options)
        table = np.asanyarray(labels, dtype=object if isinstance(labels, list | tuple) else None)
        if table.ndim != 2:
            raise InputError(
                "from_labels needs a 2-D array with a row for each object and a column for each "
                f"member, not one of shape {table.shape}"
            )
        return cls(list(table.T), **options)

    @property
    def names(self) -> list[str]:
        return [member.name for member in self.members]

    @property
    def n_objects(self) -> int:
        return self.members[0].n_objects

    def take(self, rows: np.ndarray | Sequence[int] | slice) -> Ensemble:
        """The same members and clusters, on the objects at some positions."""
        rows = rows if isinstance(rows, slice) else np.asarray(rows)
        members = [member.take(rows) for member in self.members]
        index = self.index[rows]
        return Ensemble(members, index=index, weights=self.weights, algorithms=self.algorithms)

    def select(self, positions: np.ndarray) -> Ensemble:
        """The members at some positions, on the same objects."""
        return Ensemble(
            [self.members[b] for b in positions],
            index=self.index,
            weights=None if self.weights is None else self.weights[positions],
            algorithms=self.algorithms and [self.algorithms[b] for b in positions],
        )

    def is_one_cloud(self) -> bool:
        """Whether the members were made from features that have no clusters."""
        return self.feature_sample is not None and not has_clusters(self.feature_sample)

    def to_frame(self) -> pd.DataFrame:
        """The ensemble as a table in the layout of the files."""
        columns: dict[str, Any] = {}
        for member in self.members:
            if member.is_crisp:
                columns[member.name] = pd.Categorical.from_codes(member.values, member.clusters)
            else:
                names = [f"{member.name}:{cluster}" for cluster in member.clusters]
                columns.update(zip(names, member.values.T, strict=True))
        return pd.DataFrame(columns, index=self.index)

    def __len__(self) -> int:
        return len(self.members)

    def __repr__(self) -> str:
        crisp = sum(member.is_crisp for member in self.members)
        return (
            f"<Ensemble of {self.n_objects:,} objects: "
            f"{crisp} crisp and {len(self) - crisp} fuzzy members>"
        )


def as_ensemble(ensemble: Any) -> Ensemble:
    """``ensemble`` itself if it is an `Ensemble`, and otherwise one built from it."""
    return ensemble if isinstance(ensemble, Ensemble) else Ensemble(ensemble)


def _parse(piece: Piece, noise: Noise) -> Member:
    name, values, ids, clusters = piece
    if isinstance(values, Member):
        return values if values.name == name else replace(values, name=name)
    if values.ndim == 1:
        return crisp_member(name, values, ids, noise)
    values = check_memberships(name, values, ids)
    return Member(name, values, clusters or tuple(range(values.shape[1])))


def _per_member(given: Any, names: list[str], what: str) -> list[Any]:
    """One value for each member, from a list in their order or a dict by name."""
    if isinstance(given, pd.Series) and not isinstance(given.index, pd.RangeIndex):
        given = given.to_dict()
    if isinstance(given, Mapping):
        by_name = {str(name): value for name, value in given.items()}
        if unknown := by_name.keys() - set(names):
            raise InputError(f"{what} names {min(unknown)!r}, which is not a member")
        if missing := set(names) - by_name.keys():
            raise InputError(f"{what} has no value for member {min(missing)!r}")
        return [by_name[name] for name in names]
    if np.asarray(given, dtype=object).shape != (len(names),):
        raise InputError(f"{what} must have one value for each of the {len(names)} members")
    return list(given)


def _check_weights(weights: Any, names: list[str]) -> np.ndarray:
    given = _per_member(weights, names, "weights")
    values = pd.to_numeric(pd.Series(given), errors="coerce").to_numpy(np.float64, copy=True)
    for name, weight, value in zip(names, given, values, strict=True):
        if not 0 <= value < np.inf:
            raise InputError(f"the weight of {name!r} must be a number of at least 0, not {weight}")
    if not values.any():
        raise InputError("weights are all zero")
    return values
