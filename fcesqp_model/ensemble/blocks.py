"""An ensemble as blocks of objects, so that every pass over it takes bounded memory.

The same passes run on the blocks of an ensemble in memory and on the partitions of a Dask one.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from typing import Any, Protocol, TypeVar

from .._numerics.jit import thread_count
from .._support.progress import progress_bar
from . import Member

T = TypeVar("T")
Members = Sequence[Member]


class Blocks(Protocol):
    """All objects, in order, in consecutive blocks."""

    n_objects: int

    def fold(self, visit: Callable[[Members, int], T], join: Callable[[T, T], T], stage: str) -> T:
        """Call ``visit(members, first_position)`` on each block and ``join`` results in order."""


def is_dask(data: Any) -> bool:
    """Whether ``data`` is a Dask collection, or a list or dict that holds one."""
    items = (
        data.values()
        if isinstance(data, dict)
        else data
        if isinstance(data, list | tuple)
        else [data]
    )
    return any(hasattr(type(item), "__dask_graph__") for item in items)


class LocalBlocks:
    """Views of members that are in memory, visited on all threads."""

    def __init__(self, members: Members, progress: bool = False) -> None:
        self.members, self.progress = members, progress
        self.n_objects = members[0].n_objects
        width = sum(1 if member.is_crisp else member.n_clusters for member in members)
        self.size = min(max(1_000_000 // width, 4096), 65_536)
        self.starts = range(0, self.n_objects, self.size)

    def at(self, start: int) -> Members:
        """The block that begins at ``start``."""
        return [member.take(slice(start, start + self.size)) for member in self.members]

    def fold(self, visit: Callable[[Members, int], T], join: Callable[[T, T], T], stage: str) -> T:
        if self.n_objects <= self.size:
            return visit(self.members, 0)

        def visit_block(start: int) -> T:
            result = visit(self.at(start), start)
            bar.update()
            return result

        with (
            progress_bar(stage, len(self.starts), self.progress) as bar,
            ThreadPoolExecutor(thread_count()) as pool,
        ):
            return reduce(join, pool.map(visit_block, self.starts))
