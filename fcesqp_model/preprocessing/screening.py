"""Which members can take part at all."""

import numpy as np

from .._support.limits import (
    MAX_ENSEMBLE_CLUSTERS,
    MAX_MEMBER_CLUSTERS,
    MAX_MEMBERS,
    check_limit,
)
from ..ensemble import Member
from ..ensemble.blocks import Members
from ..errors import InputError
from .sample import Sample


def informative_members(
    sample: Sample, weights: np.ndarray | None, most_clusters: int
) -> tuple[list[int], list[str]]:
    """The members that say something about the objects, and a sentence on why others do not."""
    wanted = [b for b in range(len(sample.members)) if weights is None or weights[b] > 0]
    faults = {b: _fault(sample.members[b], sample.sizes[b], most_clusters) for b in wanted}
    chosen = [b for b in wanted if not faults[b]] or [b for b in wanted if sample.sizes[b].any()]
    if not chosen:
        raise InputError("no member with a weight above 0 places any object")
    check_ensemble_size([sample.members[b] for b in chosen])
    names: dict[str, list[str]] = {}
    for b in sorted(set(wanted) - set(chosen)):
        names.setdefault(faults[b], []).append(repr(sample.members[b].name))
    return chosen, [_set_aside(*item) for item in names.items()]


def check_ensemble_size(members: Members) -> None:
    check_limit(len(members), MAX_MEMBERS, "members", "use fewer")
    for member in members:
        what = f"clusters in member {member.name!r}"
        check_limit(member.n_clusters, MAX_MEMBER_CLUSTERS, what, "merge some, or leave it out")
    total = sum(member.n_clusters for member in members)
    check_limit(total, MAX_ENSEMBLE_CLUSTERS, "clusters in all members", "use fewer members")


def _fault(member: Member, sizes: np.ndarray, most_clusters: int) -> str:
    used = np.count_nonzero(sizes)
    if used == 0:
        return "places no object"
    if used == 1:
        values = member.values[member.labels >= 0]
        return "has one cluster" if (values == values[:1]).all() else ""
    if member.is_crisp and used == sizes.sum() > max(most_clusters, 2):
        return "gives each object its own cluster"
    return ""


def _set_aside(fault: str, names: list[str]) -> str:
    more = f" and {len(names) - 10} more" if len(names) > 10 else ""
    return (
        f"Set aside {', '.join(names[:10])}{more}: {'it' if len(names) == 1 else 'each'} {fault}."
    )
