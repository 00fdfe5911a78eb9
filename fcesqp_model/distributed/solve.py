"""The consensus of a Dask collection."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd

from ..blocks import LocalBlocks, Members
from ..ensemble import Ensemble
from ..files import atomic_output
from ..fit import Fit
from ..job import Job
from ..labelling import first_positions, labels_of, membership_frame
from ..preprocessing.reliability import fnmi_of, rdfci_of, strips_of
from ..scaling.placement import Placer
from .partitions import DaskEnsemble


@dataclass(frozen=True, eq=False, repr=False)
class DistributedConsensus(Fit):
    """What `consensus` returns for Dask data: a `Fit`, with lazy per-object results."""

    ensemble: DaskEnsemble

    @cached_property
    def reliability(self) -> np.ndarray:
        """Each member's RDFCI (Eq. 14), as the member was given."""
        return rdfci_of(fnmi_of(strips_of(self.ensemble, list)))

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
        placer = dask.delayed(self._placer, traverse=False)
        frames = [dask.delayed(_place_part)(placer, part) for part in self.ensemble.parts]
        index = self.ensemble.parts[0].index[:0].compute().rename("id")
        empty = membership_frame(np.empty(0, np.int64), np.empty((0, self.n_clusters)), index)
        return dd.from_delayed(frames, meta=empty)

    def to_parquet(self, folder: str | Path) -> None:
        """Write a Parquet file per partition to a new folder, which appears once it is whole."""
        with atomic_output(folder) as draft:
            self.to_frame().reset_index().to_parquet(draft, write_index=False)


def solve_collection(
    data: Any, n_clusters: int | str, target: str, weights: Any, job: Job
) -> DistributedConsensus:
    with job.stage("read"):
        ensemble = data if isinstance(data, DaskEnsemble) else DaskEnsemble(data)
    job.prepare(ensemble, n_clusters, target, Ensemble(ensemble.like, weights=weights).weights)
    job.reduce()
    placer, k = job.solve(), job.prepared.n_clusters

    def tally(members: Members, start: int) -> tuple[np.ndarray, np.ndarray]:
        labels = labels_of(placer.place(members))
        return np.bincount(labels + 1, minlength=k + 1)[1:], start + first_positions(labels, k)

    with job.stage("place"):
        sizes, first = ensemble.fold(
            tally, lambda a, b: (a[0] + b[0], np.minimum(a[1], b[1])), "placing"
        )
        order = np.argsort(first, kind="stable")
        sampled = placer.place_all(LocalBlocks(job.prepared.sample.members))
    fit = job.finish(order, sampled[:, order], sizes[order])
    return DistributedConsensus(**vars(fit), ensemble=ensemble)


def _place_part(placer: Placer, part: Ensemble) -> pd.DataFrame:
    membership = placer.place_all(LocalBlocks(part.members))
    return membership_frame(labels_of(membership), membership, part.index.rename("id"))
