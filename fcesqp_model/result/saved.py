"""A consensus that is kept in a file: its table, its summary, and what `predict` needs."""

from dataclasses import dataclass
from os import PathLike
from typing import Any, Self

import numpy as np
import pandas as pd

from .._support.labelling import labels_of, membership_frame
from ..ensemble import Member, encode_rows
from ..ensemble.blocks import LocalBlocks, Members
from ..preprocessing.matched.alignment import Alignment, Mapping
from ..preprocessing.matched.cells import Cells
from ..preprocessing.target import Target
from ..reduction.merging import WeightedRows
from .extension import Extension


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Predictor:
    """Gives new objects their memberships. ``_like`` holds the members, on no objects."""

    _extension: Extension
    _like: Members

    def predict_proba(self, new_rows: Any) -> np.ndarray:
        """The memberships of new objects, from what the same members say of them."""
        members = encode_rows(new_rows, self._like).members
        return self._extension.all_memberships(LocalBlocks(members))

    def predict(self, new_rows: Any) -> np.ndarray:
        """The labels of new objects; -1 for one that no member placed."""
        return labels_of(self.predict_proba(new_rows))


@dataclass(frozen=True)
class Ids:
    """An index as arrays of numbers and lists of text, one for each of its levels."""

    names: list[Any]
    levels: list[Any]

    @classmethod
    def of(cls, index: pd.Index) -> Self:
        levels = (index.get_level_values(level) for level in range(index.nlevels))
        return cls(list(index.names), [_storable(level) for level in levels])

    def to_index(self) -> pd.Index:
        if len(self.levels) > 1:
            return pd.MultiIndex.from_arrays(self.levels, names=self.names)
        index = pd.Index(self.levels[0], name=self.names[0], tupleize_cols=False)
        counter = pd.RangeIndex(len(index), name=index.name)
        return counter if index.dtype.kind == "i" and index.equals(counter) else index


def _storable(level: pd.Index) -> np.ndarray | list[Any]:
    values = level.to_numpy()
    if values.dtype != object:
        return values
    return [v if isinstance(v, str | int | float | tuple | np.number) else str(v) for v in values]


@dataclass(frozen=True, eq=False, repr=False)
class SavedConsensus(Predictor):
    """What `load` returns. `Consensus` describes the attributes.

    A consensus of Dask data is saved without its objects, so its arrays have no rows.
    """

    membership: np.ndarray
    labels: np.ndarray
    sizes: np.ndarray
    weights: np.ndarray
    objective: float
    solver: str
    status: str
    feasible: bool
    notes: list[str]
    violations: list[str]
    _ids: Ids
    _summary: str

    @property
    def n_clusters(self) -> int:
        return len(self.sizes)

    @property
    def index(self) -> pd.Index:
        return self._ids.to_index()

    @property
    def members(self) -> Members:
        """The members that `predict` expects, with their names and clusters but no objects."""
        return self._like

    def to_frame(self) -> pd.DataFrame:
        """A row per object: its label and its memberships."""
        return membership_frame(self.labels, self.membership, self.index)

    def summary(self) -> str:
        """The summary at the time of saving."""
        return self._summary

    def save(self, path: str | PathLike[str]) -> None:
        from ..files.archive import write_archive

        write_archive(self, _RECORDS, path)

    def __repr__(self) -> str:
        return self._summary


# The names and fields of these are the stored format. To change one, raise the archive's VERSION
# and migrate the older files in `load`.
_RECORDS = (
    SavedConsensus,
    Ids,
    Member,
    Extension,
    WeightedRows,
    Target,
    Alignment,
    Mapping,
    Cells,
)


def load(path: str | PathLike[str]) -> SavedConsensus:
    """Open a file that `Consensus.save` wrote."""
    from ..files.archive import read_archive

    return read_archive(path, _RECORDS)
