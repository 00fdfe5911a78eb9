"""From memberships to labels, their numbering, and the table in which they are handed back."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

_BLOCK = 8192
_LISTED = 20


def labels_of(membership: np.ndarray) -> np.ndarray:
    """Each row's strongest cluster, or -1 for a row of zeros."""
    labels = membership.argmax(axis=1)
    labels[(labels == 0) & (membership[:, 0] == 0)] = -1
    return labels


def first_positions(labels: np.ndarray, n_clusters: int) -> np.ndarray:
    """Where each label first appears; infinite for an unused one."""
    first = np.full(n_clusters + 1, np.inf)  # the spare entry takes label -1
    np.minimum.at(first, labels, np.arange(len(labels), dtype=np.float64))
    return first[:-1]


def renumber(membership: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Number the clusters by first appearance, in place; return the labels and the old columns."""
    k = membership.shape[1]
    order = np.arange(k)
    # A tied row takes its first column, so moving columns can change labels. Each round settles
    # at least one more cluster.
    while True:
        labels = labels_of(membership)
        step = np.argsort(first_positions(labels, k), kind="stable")
        if (step == np.arange(k)).all():
            return labels, order
        order = order[step]
        for start in range(0, len(labels), _BLOCK):
            block = membership[start : start + _BLOCK]
            block[:] = np.take(block, step, axis=1)


def list_names(names: Sequence[str]) -> str:
    """Names in one line. In a long list, those that differ only in their numbers are counted."""
    if len(names) > _LISTED:
        patterns = [re.sub(r"\d+", "*", name) for name in names]
        counts, example = Counter(patterns), dict(zip(patterns, names, strict=True))
        names = [example[p] if n == 1 else f"{p} ({n:,})" for p, n in counts.items()]
    more = f" and {len(names) - _LISTED:,} more" if len(names) > _LISTED else ""
    return ", ".join(" ".join(name.split()) for name in names[:_LISTED]) + more


def membership_frame(labels: np.ndarray, membership: np.ndarray, index: pd.Index) -> pd.DataFrame:
    """A row per object: ``label``, then ``membership_0``, ``membership_1`` and so on."""
    columns = [f"membership_{j}" for j in range(membership.shape[1])]
    frame = pd.DataFrame(membership, index=index, columns=columns, copy=True)
    frame.insert(0, "label", labels)
    return frame


def one_hot(labels: np.ndarray, k: int) -> np.ndarray:
    """The memberships that are 1 for each object's label."""
    return (labels[:, None] == np.arange(k)).astype(np.float64)
