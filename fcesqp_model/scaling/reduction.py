"""Which rows Eq. 18 is solved on: every distinct object, or representatives."""

from dataclasses import dataclass, fields

import numpy as np

from ..blocks import Blocks, Members
from ..constraints import SideConstraints
from ..errors import InputError
from ..limits import MAX_MATRIX_ROWS
from ..preprocessing.api import Prepared
from ..preprocessing.merging import WeightedRows, merge_identical, object_keys
from ..preprocessing.rows import concatenate, distinct, placed_by_any, row_keys, take
from ..solving.contract import Solver
from ..solving.registry import AUTO_IPOPT_ROWS, check_size
from .representatives import representatives

ALL_PAIRS, REPRESENTATIVES = "all pairs", "representatives"
ALL_PAIRS_ROWS = 1_500
"""``auto`` and ``native`` use all pairs up to this many distinct objects."""
_CONSTRAINED_ROWS = 400  # the same with side constraints, which need IPOPT
_REPRESENTATIVES = 512  # or four per cluster, if that is more


@dataclass(frozen=True)
class Reduction:
    """The rows to solve.

    Attributes:
        apart: The positions of the objects that must not be merged with others, or None.
        cells: On the representative route, the row of each sampled object.
    """

    rows: WeightedRows
    apart: np.ndarray | None
    cells: np.ndarray | None = None

    @property
    def route(self) -> str:
        return ALL_PAIRS if self.cells is None else REPRESENTATIVES


def reduce_objects(
    blocks: Blocks, prepared: Prepared, solver: str | Solver, constraints: SideConstraints | None
) -> Reduction:
    """All pairs while that is fast or a solver was named for it, and otherwise representatives."""
    sample, target, k = prepared.sample, prepared.target, prepared.n_clusters
    apart = None if constraints is None else constraints.objects
    sized = constraints is not None and constraints.limits_sizes
    if sized and sample.n_placed <= _CONSTRAINED_ROWS:
        # A size limit may have to part identical objects.
        apart = np.arange(blocks.n_objects)
    may_represent = solver in ("auto", "native") and not sized
    n_cells = max(_REPRESENTATIVES, 4 * k) if constraints is None else max(AUTO_IPOPT_ROWS, 2 * k)
    limit = max(ALL_PAIRS_ROWS if constraints is None else _CONSTRAINED_ROWS, n_cells)
    if not may_represent:
        limit = check_size(solver, 1, k, constraints is not None).row_limit(k) or MAX_MATRIX_ROWS

    view = target.view(sample.members)
    n_seen = len(distinct(object_keys(view, 0, None))[0])
    rows = merge_identical(blocks, target, limit, apart) if n_seen <= limit else None
    if rows is not None:
        return Reduction(rows, apart)
    if not may_represent:
        check_size(solver, n_seen if n_seen > limit else sample.n_placed, k, sized)
        raise InputError(f'over {limit:,} distinct objects are too many: use solver="native"')
    rows, cells = representatives(view, sample.counts, target, n_cells)
    if apart is None:
        return Reduction(rows, None, cells)
    own = _own_rows(blocks, prepared, apart)
    joined = (np.concatenate([getattr(r, f.name) for r in (own, rows)]) for f in fields(rows))
    return Reduction(WeightedRows(*joined), apart, cells + len(own.counts))


def _own_rows(blocks: Blocks, prepared: Prepared, positions: np.ndarray) -> WeightedRows:
    """A row for each object at ``positions`` that some member placed."""

    def visit(members: Members, start: int) -> list[tuple[Members, np.ndarray]]:
        here = positions[(positions >= start) & (positions < start + len(members[0].values))]
        here = here[placed_by_any(members)[here - start]]
        return [(take(members, here - start), here)]

    parts, found = zip(*blocks.fold(visit, list.__add__, "constraints"), strict=True)
    view = prepared.target.view(concatenate(parts))
    keys = object_keys(view, 0, None) ^ row_keys([np.concatenate(found)])
    return WeightedRows.of(prepared.target, view, np.ones(len(keys)), keys)
