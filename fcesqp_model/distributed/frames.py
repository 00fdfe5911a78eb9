"""Any Dask collection of members as a list of delayed DataFrames in the layout of the files."""

from collections.abc import Mapping
from typing import Any

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd

from ..errors import InputError


def delayed_frames(collection: Any) -> list[Any]:
    """From a data frame, a 2-D array of labels, or a list or dict of arrays and series."""
    if isinstance(collection, dd.DataFrame):
        return list(collection.to_delayed())
    if isinstance(collection, da.Array | dd.Series):
        labels = _as_array(collection)
        if labels.ndim != 2 or labels.shape[0] < labels.shape[1]:
            raise InputError(
                "a Dask array of labels needs a row for each object and a column for each member, "
                f"not the shape {labels.shape}; give other members as a list"
            )
        collection = [labels[:, b] for b in range(labels.shape[1])]
    if not isinstance(collection, Mapping):
        collection = {f"member_{b}": member for b, member in enumerate(collection)}
    arrays = {str(name): _as_array(member) for name, member in collection.items()}
    first_name, first = min(arrays.items(), key=lambda item: item[1].chunksize[0])
    blocks = []
    for name, array in arrays.items():
        if array.ndim not in (1, 2):
            raise InputError(f"member {name!r} must be a vector or a matrix, not {array.shape}")
        if len(array) != len(first):
            raise InputError(
                f"members differ in length: {first_name!r} has {len(first)} rows "
                f"and {name!r} has {len(array)}"
            )
        blocks.append(array.rechunk((first.chunks[0], -1)[: array.ndim]).to_delayed().ravel())
    return [dask.delayed(_frame)(list(arrays), *parts) for parts in zip(*blocks, strict=True)]


def _as_array(member: Any) -> Any:
    if isinstance(member, dd.DataFrame | dd.Series):
        return member.to_dask_array(lengths=True)
    array = member if isinstance(member, da.Array) else da.from_array(np.asarray(member))
    return array.compute_chunk_sizes() if np.isnan(array.shape).any() else array


def _frame(names: list[str], *arrays: np.ndarray) -> pd.DataFrame:
    columns = {}
    for name, array in zip(names, arrays, strict=True):
        if array.ndim == 1:
            columns[name] = array
        else:
            columns.update({f"{name}:{j}": column for j, column in enumerate(array.T)})
    return pd.DataFrame(columns)
