"""``solve --scheduler``: from a Parquet data set to a folder of results, on a Dask cluster."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa

from ..distributed import DaskEnsemble
from ..ensemble.columns import id_columns
from ..ensemble.labels import Noise
from ..errors import FcesqpError, InputError, require
from ..files import check_output
from ..files.parquet import is_part
from ..files.paths import natural_order
from ..files.selection import Patterns, Selection, column_names
from ..pipeline import consensus

_HEAD = 1000


def solve_dataset(
    paths: Sequence[str | Path],
    n_clusters: int | str,
    output: str | Path,
    *,
    scheduler: str = "local",
    members: Patterns = None,
    ignore: Patterns = (),
    noise: Noise = -1,
    **settings: Any,
) -> str:
    """Write the consensus of Parquet data to the new folder ``output``, and return its summary.

    ``paths`` is one folder, or files that each hold some of the objects. ``scheduler`` is the
    address of a Dask scheduler whose workers see the same files, or ``"local"`` for threads.
    ``members`` and ``ignore`` choose columns, as in `read_ensemble`.
    ``settings`` go to `consensus`.
    """
    sources, output = [Path(path).resolve() for path in paths], Path(output)
    for source in sources:
        if not source.exists():
            raise InputError(f"cannot read {source}: there is no such file or folder")
        if output.resolve().is_relative_to(source):
            raise InputError(f"{output} is inside the input {source}: choose another folder")
    if output.is_dir() and not any(output.iterdir()):
        output.rmdir()
    if output.exists():
        raise InputError(f"{output} exists, and is never overwritten: name a new folder")
    check_output(output)
    if all(map(is_part, sources)):  # Dask sorts a folder's parts, but a shell lists 10 before 2
        sources.sort(key=natural_order)
    with _connected(scheduler):
        try:
            frame = require("dask.dataframe", "dask").read_parquet(
                sources[0] if len(sources) == 1 else sources
            )
        except (OSError, ValueError, pa.ArrowException) as error:
            cause = str(error).splitlines()[0]
            raise InputError(f"cannot read {sources[0]} as Parquet: {cause}") from None
        frame = _chosen(frame, Selection.of(members, ignore))
        result: Any = consensus(DaskEnsemble(frame, noise=noise), n_clusters, **settings)
        result.to_parquet(output)
    return str(result.summary())


def _chosen(frame: Any, selection: Selection) -> Any:
    """The Dask data frame with only its ids and the chosen columns."""
    if selection == Selection():
        return frame
    entries = [column_names(name) for name in frame.columns]
    selection.check_used(entries)
    ids = [
        j
        for j in id_columns(frame.head(_HEAD), of_members=True)
        if not selection.ignores(entries[j])
    ]
    return frame[list(frame.columns[sorted({*ids, *selection.choose(entries)})])]


@contextmanager
def _connected(scheduler: str) -> Iterator[None]:
    if scheduler == "local":
        yield
        return
    distributed = require("distributed", "dask")
    try:
        client = distributed.Client(scheduler, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach the Dask scheduler at {scheduler}: {error}") from None
    with client:
        try:
            yield
        except distributed.KilledWorker as error:
            raise FcesqpError(
                f"workers kept dying on task {error.task}: give them more memory, "
                "or write the data in smaller row groups"
            ) from None
