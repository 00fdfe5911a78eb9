"""Bringing members with their own clusters onto the K clusters of a reference.

The published voting methods assume that every member has K clusters. What happens to a member with
more or fewer is a reconstruction.
"""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array

from .._support.limits import check_limit
from ..ensemble import Member
from .hardened import Hardened

MAX_REFERENCE_CLUSTERS = 1_000


def best_match(overlap: np.ndarray) -> np.ndarray:
    """The reference cluster (a row of ``overlap``) that each of a member's clusters joins.

    Clusters are paired one to one for the largest total overlap. Any left over join the reference
    cluster that they overlap most.
    """
    target = overlap.argmax(axis=0)
    rows, columns = linear_sum_assignment(overlap, maximize=True)
    target[columns] = rows
    return target


def align(member: Member, reference: np.ndarray) -> np.ndarray:
    """The member as an M × K matrix whose columns match those of the M × K ``reference``."""
    shares = _shares(member)
    return _add_columns(shares, best_match(reference.T @ shares), reference.shape[1])


def choose_reference(members: Sequence[Member], n_clusters: int) -> tuple[int, np.ndarray]:
    """The position of the first member whose count is nearest K, and that member in K columns.

    Among equals, one that placed more objects wins, since others are aligned only on those.
    """
    first = min(
        range(len(members)),
        key=lambda b: (abs(members[b].n_clusters - n_clusters), np.sum(members[b].labels < 0)),
    )
    shares = _shares(members[first])
    target = np.arange(shares.shape[1])
    if len(target) > n_clusters:
        what, remedy = "clusters in voting's reference member", "add a member with fewer"
        check_limit(len(target), MAX_REFERENCE_CLUSTERS, what, remedy)
        hard = Hardened.of(members)
        profiles = shares.T @ hard.incidence()[hard.row_of_object]
        target = _merge_by_cosine(csr_array(profiles @ profiles.T).toarray(), n_clusters)
    return first, _add_columns(shares, target, n_clusters)


def _merge_by_cosine(gram: np.ndarray, n_groups: int) -> np.ndarray:
    """Each vector's group, after adding up the two most parallel until ``n_groups`` remain."""
    group = np.arange(len(gram))
    while len(gram) > n_groups:
        length = np.sqrt(np.diag(gram))
        lengths = np.outer(length, length)
        # An empty cluster is parallel to everything, so it goes first.
        cosine = np.divide(gram, lengths, out=np.full(gram.shape, 2.0), where=lengths > 0)
        np.fill_diagonal(cosine, -1)
        kept, gone = sorted(divmod(int(cosine.argmax()), len(gram)))
        gram[kept] += gram[gone]
        gram[:, kept] += gram[:, gone]
        gram = np.delete(np.delete(gram, gone, axis=0), gone, axis=1)
        group = np.where(group == gone, kept, group - (group > gone))
    return group


def _shares(member: Member) -> np.ndarray | csr_array:
    """The M × k memberships, sparse for a crisp member."""
    if not member.is_crisp:
        return member.values
    rows = np.flatnonzero(member.labels >= 0)
    shape = len(member.labels), member.n_clusters
    return csr_array((np.ones(len(rows)), (rows, member.labels[rows])), shape=shape)


def _add_columns(shares: np.ndarray | csr_array, target: np.ndarray, n_columns: int) -> np.ndarray:
    return shares @ (target[:, None] == np.arange(n_columns)).astype(np.float64)
