"""Ensembles larger than memory, on Dask. Needs the ``dask`` extra."""

from ..errors import require

require("dask.dataframe", "dask")

from .lazy_consensus import DistributedConsensus  # noqa: E402
from .partitions import DaskEnsemble  # noqa: E402

__all__ = ["DaskEnsemble", "DistributedConsensus"]
