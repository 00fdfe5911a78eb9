"""What a column is: ids, notes, true classes, or data. Files and DataFrames share these rules."""

import re
import warnings
from collections.abc import Collection, Hashable

import pandas as pd
from pandas.api.types import is_integer_dtype, is_numeric_dtype

from ..errors import FcesqpWarning
from .ids import own_ids

_UNNAMED = re.compile(r"(Unnamed: 0)?")
_ID_NAME = re.compile(
    r"(?i:(?!cluster|label|class|group)"
    r"((.*[ _.-])?ids?|index|(row[ _.]?)?names?|(object|sample|subject|item|cell|barcode)(id)?))"
    r"|(?![Cc]luster).*[a-z]I[Dd]"
)
_NOT_MEMBERS = {
    "notes": re.compile(r"(note|remark|comment|description)s?", re.IGNORECASE),
    "true classes": re.compile(
        r"class(es)?|gt|gnd|y_true|(ground[ _.-]?)?truth|true[ _.-]?(class(es)?|labels?)",
        re.IGNORECASE,
    ),
}
# "cluster" and "label" name members in an ensemble, but never measurements, so these are wider.
# They match a name's words in lower case, joined by spaces.
FEATURE_ID_NAME = re.compile(r"(.* )?id|index|row|unnamed 0")
FEATURE_CLASS_NAME = re.compile(
    r"(.* )?(class(es)?|labels?|target|cluster|species|category|diagnosis|outcome|truth)"
    r"( ?(id|code|name))?|y true|group|type"
)
_SAMPLE = 100_000


def is_id_name(name: Hashable) -> bool:
    """Whether a column's name suggests that it holds ids."""
    return bool(_ID_NAME.fullmatch(str(name)))


def is_unnamed(name: Hashable) -> bool:
    """Whether a column has no name, as the row names that R and pandas write."""
    return bool(_UNNAMED.fullmatch(str(name)))


def id_columns(frame: pd.DataFrame, whole_numbers: bool = False) -> list[int]:
    """Positions of the columns that name objects; the last one holds the ids to use.

    These are an unnamed first column, and then one of: a column called ``id``, a column with a
    name like ``sample`` whose values mostly differ, or a first column of text whose values nearly
    all differ. With ``whole_numbers``, a first column of distinct integers counts too: a
    file has nowhere else to put them, while a DataFrame has its index.
    """
    names = list(frame.columns)
    found = [0] if len(names) > 1 and is_unnamed(names[0]) else []
    for j, name in enumerate(names):
        if str(name).lower() == "id":
            return [*found, j]
    if own_ids(frame.index) is not None or len(names) - len(found) < 2:
        return found
    for j, name in enumerate(names):
        if is_id_name(name) and _distinct_share(frame.iloc[:, j]) > 0.5:
            return [*found, j]
    first = frame.iloc[:, len(found)]
    if is_numeric_dtype(first):
        counts = whole_numbers and not found and is_integer_dtype(first) and first.is_unique
        return [0] if counts and ":" not in str(names[0]) else found
    return [*found, len(found)] if _distinct_share(first) > 0.9 else found


def _distinct_share(column: pd.Series) -> float:
    sample = column.iloc[:: max(1, len(column) // _SAMPLE)].dropna()
    return sample.astype(str).nunique() / max(len(sample), 1)


def non_member_kind(name: Hashable) -> str | None:
    """What a name says that its data are, if that is notes or true classes."""
    kinds = (kind for kind, pattern in _NOT_MEMBERS.items() if pattern.fullmatch(str(name).strip()))
    return next(kinds, None)


def drop_non_members(
    table: pd.DataFrame, owner: str | None, named: Collection[str] = ()
) -> pd.DataFrame:
    """The table without the columns that are named as notes or true classes, with a warning.

    A table of one member may call its only column anything. ``owner`` is its name, if it has one.
    Columns that the user ``named`` as members stay.
    """
    dropped, where = [], "" if owner is None else f" of {owner!r}"
    for name in table.columns if table.shape[1] > 1 else ():
        if (kind := non_member_kind(name)) and name not in named:
            message = f"column {name!r}{where} is left out as {kind}"
            warnings.warn(f"{message}; rename it if it is a member", FcesqpWarning, stacklevel=6)
            dropped.append(name)
    return table.drop(columns=dropped) if dropped else table
