"""The consensus of a Dask collection."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd

from .._support.labelling import labels_of, membership_frame
from ..ensemble import Ensemble
from ..ensemble.blocks import LocalBlocks
from ..files import atomic_output
from ..preprocessing.reliability import fnmi_of, rdfci_of, summed_tables
from ..result.extension import Extension
from ..result.fit import Fit
from .partitions import DaskEnsemble


@dataclass(frozen=True, eq=False, repr=False)
class DistributedConsensus(Fit):
    """What `consensus` returns for Dask data: a `Fit`, with lazy per-object results."""

    ensemble: DaskEnsemble

    @cached_property
    def reliability(self) -> np.ndarray:
        """Each member's RDFCI (Eq. 14), as the member was given."""
        return rdfci_of(fnmi_of(summed_tables(self.ensemble, list)))

    @property
    def labels(self) -> Any:
        """A Dask array of M labels."""
        return self.to_frame()["label"].to_dask_array(lengths=self.ensemble.lengths)

    @property
    def membership(self) -> Any:
        """An M × K Dask array."""
        return self.to_frame().drop(columns="label").to_dask_array(lengths=self.ensemble.lengths)

    def to_frame(self) -> Any:
        """A Dask data frame with a row per object: its label and its memberships."""
        extension = dask.delayed(self._extension, traverse=False)
        frames = [dask.delayed(_frame_of_part)(extension, part) for part in self.ensemble.parts]
        index = self.ensemble.parts[0].index[:0].compute().rename("id")
        empty = membership_frame(np.empty(0, np.int64), np.empty((0, self.n_clusters)), index)
        return dd.from_delayed(frames, meta=empty)

    def to_parquet(self, folder: str | Path) -> None:
        """Write a Parquet file per partition to a new folder, which appears once it is whole."""
        with atomic_output(folder) as draft:
            self.to_frame().reset_index().to_parquet(draft, write_index=False)


def _frame_of_part(extension: Extension, part: Ensemble) -> pd.DataFrame:
    membership = extension.all_memberships(LocalBlocks(part.members))
    return membership_frame(labels_of(membership), membership, part.index.rename("id"))
