"""What a column is: ids, notes, true classes, or data. Files and DataFrames share these rules."""

import re
import warnings
from collections.abc import Collection, Hashable

import pandas as pd
from pandas.api.types import is_float_dtype, is_integer_dtype, is_numeric_dtype

from ..errors import FcesqpWarning
from .ids import counts_rows, own_ids
from .memberships import rows_sum_to_one

_UNNAMED = re.compile(r"(Unnamed: 0)?")
_ID_NAME = re.compile(
    r"(?i:(?!cluster|label|class|group)"
    r"((.*[ _.-])?i?ids?|index|(row[ _.]?)?names?|(object|sample|subject|item|cell|barcode)(id)?))"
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
_HEAD = 100


def is_id_name(name: Hashable) -> bool:
    """Whether a column's name suggests that it holds ids."""
    return bool(_ID_NAME.fullmatch(str(name)))


def is_unnamed(name: Hashable) -> bool:
    """Whether a column has no name, as the row names that R and pandas write."""
    return bool(_UNNAMED.fullmatch(str(name)))


def id_columns(frame: pd.DataFrame, of_members: bool = False) -> list[int]:
    """Positions of the columns that name objects; the last one holds the ids to use.

    These are an unnamed first column, and then one of: a column called ``id``, a column with a
    name like ``sample`` whose values mostly differ, or a first column of text whose values nearly
    all differ. A table ``of_members`` has two more, since distinct values are no clustering: a
    first column of distinct integers, and a second one of distinct words, as in PLINK's files.
    Where both of the first two differ, the first holds the ids unless it only counts rows.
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
    first_names = not is_numeric_dtype(first) and _distinct_share(first) > 0.9
    if found or not of_members:
        return [*found, len(found)] if first_names else found
    first_names = first_names or _has_numbers_first(frame)
    if not _has_names_second(frame):
        return [0] if first_names else []
    if not first_names:  # a counter that has gaps or passed through floats is no member either
        counter = is_float_dtype(first) and first.dropna().is_unique and not (first % 1).any()
        return [0, 1] if counter else [1]
    return [0, 1] if counts_rows(first) else [1, 0]


def warn_of_doubtful_ids(frame: pd.DataFrame, found: list[int]) -> None:
    """Say so if the integers that were ``found`` to be ids could as well be a member's labels."""
    if found != [0]:
        return
    name, first = frame.columns[0], frame.iloc[:, 0]
    if is_id_name(name) or is_unnamed(name) or not is_integer_dtype(first):
        return
    if first.max() <= len(frame) and _has_few_objects(frame.iloc[:, 1:]):
        warnings.warn(
            f"column {name!r} has a different integer in each row, and is read as the ids; if it "
            "is a member, name it with --members, or use Ensemble.from_labels",
            FcesqpWarning,
            stacklevel=2,
        )


def _has_numbers_first(frame: pd.DataFrame) -> bool:
    """Whether the first column has distinct integers that are no memberships, as percents are."""
    first = frame.iloc[:, 0]
    if ":" in str(first.name) or not is_integer_dtype(first) or not first.head(_HEAD).is_unique:
        return False
    head = frame.head(_HEAD).select_dtypes("integer")
    shares = head.shape[1] == frame.shape[1] and rows_sum_to_one(head.to_numpy(float, na_value=0))
    return first.is_unique and not shares


def _has_names_second(frame: pd.DataFrame) -> bool:
    second = frame.iloc[:, 1]
    head = second.head(_HEAD)
    if ":" in str(second.name) or is_numeric_dtype(second) or not head.is_unique:
        return False
    words = pd.to_numeric(head.astype(object), errors="coerce").isna().mean() > 0.5
    others = frame.iloc[:, 2:] if frame.shape[1] > 2 else frame.iloc[:, :1]
    return words and second.is_unique and not _has_few_objects(others)


def _has_few_objects(members: pd.DataFrame) -> bool:
    """Whether some member has nearly a cluster per object, so that another may have just that."""
    if len(members) > _HEAD:
        return False
    labels = [column for _, column in members.items() if not is_float_dtype(column)]
    return any(column.astype(str).nunique() + 1 >= len(members) for column in labels)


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
