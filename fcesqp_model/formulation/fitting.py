"""An automatic K that the side constraints allow."""

from collections.abc import Callable, Sequence

from .._support.limits import MAX_CONSENSUS_CLUSTERS
from ..errors import ConstraintError
from .constraints import SideConstraints


def first_that_fits(
    ranked: Sequence[int], n_objects: int, constraints_at: Callable[[int], SideConstraints | None]
) -> tuple[int, list[str]]:
    """The first K of ``ranked``, or else the smallest, that counting does not rule out.

    A note gives the reason if that is not the first of all.
    """
    reasons = []
    for k in dict.fromkeys([*ranked, *range(1, min(n_objects, MAX_CONSENSUS_CLUSTERS) + 1)]):
        try:
            constraints_at(k)
        except ConstraintError as error:
            reasons.append(f"at K = {k}, {error}")
        else:
            return k, [f"K is {k} to suit the constraints: {why}." for why in reasons[:1]]
    raise ConstraintError(f"no K suits the constraints: {reasons[0]}")
