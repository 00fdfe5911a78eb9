"""What a consensus says about its members, objects and clusters."""

import operator
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import entr

from .._support.limits import MAX_MEMBER_CLUSTERS
from ..ensemble import Member
from ..ensemble.blocks import LocalBlocks, Members
from ..ensemble.rows import chunks, take
from ..errors import InputError
from ..preprocessing.reliability import fnmi_of, rdfci_of, summed_tables
from ..preprocessing.similarity import similarity_tables
from ..preprocessing.target import Target


def comparable(members: Members) -> list[Member]:
    """The members, with any that is past the limit on clusters (and so was set aside) emptied."""
    return [
        member
        if member.n_clusters <= MAX_MEMBER_CLUSTERS
        else Member(member.name, np.full(len(member.values), -1, np.int32), ())
        for member in members
    ]


def reliability(members: Members) -> np.ndarray:
    return rdfci_of(fnmi_of(summed_tables(LocalBlocks(members), comparable)))


def agreement(members: Members, labels: np.ndarray, n_clusters: int) -> np.ndarray:
    consensus = Member("consensus", labels.astype(np.int32), tuple(range(n_clusters)))
    hardened = (Member(m.name, m.labels, m.clusters) for m in comparable(members))
    ones = np.ones(len(labels))
    return np.array(
        [rdfci_of(fnmi_of(similarity_tables([consensus, m], ones)))[0] for m in hardened]
    )


def uncertainty(membership: np.ndarray, labels: np.ndarray) -> np.ndarray:
    entropy = np.concatenate([entr(membership[rows]).sum(axis=1) for rows in chunks(len(labels))])
    return np.where(
        labels >= 0, np.clip(entropy / np.log(max(membership.shape[1], 2)), 0, 1), np.nan
    )


def stability(
    members: Members, target: Target, labels: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """The mean of R over a cluster's pairs is the squared length of its mean row of B."""

    def visit(block: Members, start: int) -> np.ndarray:
        transformed, own = target.transform(block), labels[start : start + len(block[0].values)]
        clusters = np.arange(len(sizes))[:, None]
        parts = (
            (own[rows] == clusters) @ target.factor(take(transformed, rows))
            for rows in chunks(len(own))
        )
        return np.asarray(sum(parts))

    sums = LocalBlocks(members).fold(visit, operator.add, "stability")
    within = np.square(sums).sum(axis=1) / (target.weights.sum() or 1)
    return np.minimum(within / np.where(sizes > 0, sizes, np.nan) ** 2, 1)


def scores(classes: Any, labels: np.ndarray, index: pd.Index) -> dict[str, float]:
    from ..metrics import adjusted_rand, nmi

    if isinstance(classes, pd.Series) and not isinstance(classes.index, pd.RangeIndex):
        if classes.index.is_unique and index.isin(classes.index).all():
            classes = classes.reindex(index)
        elif not isinstance(index, pd.RangeIndex):
            raise InputError("classes must have exactly one value for the id of every object")
    return {"nmi": nmi(classes, labels), "ari": adjusted_rand(classes, labels)}
