"""Crisp members: labels of any type become positions in a vocabulary of clusters."""

import math
import re
import unicodedata
import warnings
from collections.abc import Collection, Hashable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_float_dtype, is_list_like

from ..errors import FcesqpWarning, InputError
from .ids import describe_row
from .member import Member

FEATURES_HINT = "to cluster a table of features, use `fcesqp cluster` or FCESQP"
EXACT_FLOATS = 2**53  # from here on, neighbouring integers are the same float

Noise = Hashable | Collection[Hashable]

_INTEGER = re.compile(r"(-?(?:0|[1-9][0-9]{0,30}))(?:\.0*)?")
_LOOKUP_SIZE = 1 << 16


def canonical(label: Any) -> Hashable:
    """One spelling of a label, so that 1, 1.0 and "1" are alike; None if it is missing."""
    if isinstance(label, np.generic):
        label = label.item()
    if isinstance(label, bytes):
        label = label.decode(errors="replace")
    if isinstance(label, str):
        label = unicodedata.normalize("NFC", label.strip())
        if number := _INTEGER.fullmatch(label):
            return int(number[1])
        return None if label in ("", "nan") else label  # NumPy spells NaN so among text
    if isinstance(label, float):
        return int(label) if label.is_integer() else None if math.isnan(label) else label
    return label


def crisp_member(name: str, labels: Any, ids: pd.Index | None, noise: Noise) -> Member:
    """A member whose clusters are its sorted labels, less the noise labels."""
    slots, label_of = _slots(name, labels)
    for slot, label in label_of.items():
        if isinstance(label, float):
            raise InputError(
                f"member {name!r} has {label:g} in "
                f"{describe_row(int((slots == slot).argmax()), ids)}, which is not a cluster "
                f"label: {FEATURES_HINT}; for memberships, name two or more columns member:cluster"
            )
        if isinstance(label, int) and abs(label) >= EXACT_FLOATS and is_float_dtype(labels):
            raise InputError(
                f"member {name!r} has labels such as {label:.3g} as floats, which have lost their "
                "last digits: give them as integers or text"
            )
    found = set(label_of.values()) - {None}
    found -= _noise_labels(noise) - ({-1} if found == {-1, 1} else set())
    numbers = sorted(label for label in found if isinstance(label, int))
    words = sorted((label for label in found if not isinstance(label, int)), key=str)
    if len(words) == 1 and len(numbers) > 1:
        warnings.warn(
            f"member {name!r} has the text {words[0]!r} among numeric labels, and it is read as "
            "a cluster; if it means 'not placed', give it as the noise label",
            FcesqpWarning,
            stacklevel=2,
        )
    warn_of_lookalikes(words, f"member {name!r}")
    clusters = (*numbers, *words)
    return Member(name, _positions(slots, label_of, clusters), clusters)


def warn_of_lookalikes(labels: Iterable[Hashable], owner: str) -> None:
    """Point out two distinct labels that may be one word, typed in two ways."""
    spellings: dict[str, str] = {}
    for label in labels:
        if isinstance(label, str) and len(label) > 2:  # short codes do differ by case alone
            word = unicodedata.normalize("NFKC", label).casefold().rstrip(".")
            if spellings.setdefault(word, label) != label:
                message = f"{owner} has both {spellings[word]!r} and {label!r}, which stay apart"
                warnings.warn(f"{message}; spell them alike if they are one", FcesqpWarning, 2)
                return


def encode_labels(name: str, labels: Any, clusters: Sequence[Hashable]) -> np.ndarray:
    """Each label's position in ``clusters``, or -1."""
    return _positions(*_slots(name, labels), [canonical(cluster) for cluster in clusters])


def _noise_labels(noise: Any) -> set[Hashable]:
    labels = list(noise) if is_list_like(noise) else [noise]
    if any(map(is_list_like, labels)):
        raise InputError(f"noise must be a label or a list of labels, not {noise!r}")
    return set(map(canonical, labels))


def _slots(name: str, labels: Any) -> tuple[np.ndarray, dict[int, Hashable]]:
    """A small integer of at least -1 for each object, and the label that each stands for."""
    if isinstance(labels, np.ndarray) and labels.dtype.kind in "iu" and len(labels):
        labels = np.ascontiguousarray(labels)
        high = int(labels.max())
        if int(labels.min()) >= -1 and high < _LOOKUP_SIZE:  # the usual case needs no hashing
            seen = np.zeros(high + 2, bool)
            seen[labels] = True
            used = [slot if slot <= high else -1 for slot in np.flatnonzero(seen).tolist()]
            return labels, {slot: slot for slot in used}
    try:
        slots, distinct = pd.factorize(labels)
    except TypeError as error:
        raise InputError(f"member {name!r} holds values that cannot be labels: {error}") from None
    return slots, dict(enumerate(map(canonical, distinct.tolist())))


def _positions(
    slots: np.ndarray, label_of: dict[int, Hashable], clusters: Sequence[Hashable]
) -> np.ndarray:
    position = {cluster: j for j, cluster in enumerate(clusters)}
    lookup = np.full(max(label_of, default=0) + 2, -1, np.int32)
    lookup[list(label_of)] = [position.get(label, -1) for label in label_of.values()]
    return lookup[slots]
