"""Feature tables: which columns are features, and what fills their gaps."""

import re
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_array, validate_data

from ..ensemble.columns import FEATURE_CLASS_NAME, FEATURE_ID_NAME
from ..errors import FcesqpWarning, InputError

_MIN_NUMBERED_ROWS = 20  # fewer rows could count 1, 2, 3... by chance
_MAX_MAGNITUDE = 1e100  # squares, and sums of squares, stay far inside float64
_TAIL, _REACH = 0.02, 2  # for a Gaussian feature, the fences are ten deviations out
_MIN_FENCED_ROWS = 20


def validated(estimator: Any, X: Any, *, reset: bool, gaps: bool = False) -> np.ndarray:
    """``X`` as a float64 matrix, by scikit-learn's checks, with bad columns refused by name.

    An ``estimator`` other than None records the columns, or with ``reset`` false is held to them.
    ``gaps`` is for tables that go on to `Columns`: it lets missing values through, and blanks text
    columns that are named like ids or classes.
    """
    if isinstance(X, pd.DataFrame):
        X = X.infer_objects()
        text = [name for name, kind in X.dtypes.items() if kind.kind not in "biuf"]
        if refused := [name for name in text if not (gaps and _fault_of_name(name))]:
            raise InputError(f"{listed(refused)}: not numeric; leave out, or encode as numbers")
        X = X.assign(**dict.fromkeys(text, np.nan)) if text else X
    options = {"dtype": np.float64, "ensure_all_finite": False}
    # scikit-learn's contract keeps the TypeError for an array of arbitrary objects.
    faults = ValueError if isinstance(X, np.ndarray) else (ValueError, TypeError)
    try:
        if estimator is None:
            values = check_array(X, input_name="X", **options)
        else:
            values = validate_data(estimator, X, reset=reset, **options)
    except faults as error:
        without_data = re.sub(r"(?s):\narray=.*\]\.\n", ". ", str(error))
        raise InputError(" ".join(without_data.split())) from error
    too_large = (values > _MAX_MAGNITUDE) | (values < -_MAX_MAGNITUDE)
    _refuse(X, too_large, f"holds inf, or values past {_MAX_MAGNITUDE:g}")
    if not gaps:
        _refuse(X, np.isnan(values), "holds NaN; fill the gaps first")
    return values


def _refuse(X: Any, bad: np.ndarray, cause: str) -> None:
    if bad.any():
        raise InputError(f"{listed(column_names(X, bad)[bad.any(axis=0)])}: {cause}")


def check_magnitude(values: np.ndarray) -> None:
    """Refuse values whose squares would all vanish."""
    largest = max(values.max(), -values.min())
    if 0 < largest < 1 / _MAX_MAGNITUDE:
        raise InputError(f"the largest feature value is {largest:.3g}: rescale the features")


def column_names(X: Any, values: np.ndarray) -> pd.Index:
    """A table's column names, or an array's column numbers."""
    return X.columns if isinstance(X, pd.DataFrame) else pd.RangeIndex(values.shape[1])


def listed(names: Iterable[Any], most: int = 8) -> str:
    """Columns as a phrase, such as ``columns 'a', 'b'``."""
    shown = [repr(name) for name in names]
    more = f" and {len(shown) - most} more" if len(shown) > most else ""
    return f"column{'s' * (len(shown) > 1)} {', '.join(shown[:most])}{more}"


@dataclass(frozen=True)
class Columns:
    """The columns of a table that are features.

    Attributes:
        kept: Their positions in the table.
        names: Their names.
        medians: What fills a missing value in each.
        fences: The least and the greatest value that each may take, 2 × D; mostly infinite.
    """

    kept: np.ndarray
    names: pd.Index
    medians: np.ndarray
    fences: np.ndarray

    @classmethod
    def choose(cls, values: np.ndarray, names: pd.Index, *, standardised: bool) -> Self:
        """Leave out constant, id and class columns, with a warning that names them.

        Features that will be ``standardised`` also get fences against wild values.
        """
        if len(values) < 2:
            raise InputError("clustering needs at least 2 objects, not 1 sample")
        faults = np.array([_fault(name, values[:, f]) for f, name in enumerate(names)])
        notes = [f"{listed(names[faults == f])} ({f})" for f in dict.fromkeys(faults) if f]
        kept = np.flatnonzero(faults == "")
        if not len(kept):
            raise InputError(f"no feature is left without {'; '.join(notes)}")
        if notes:
            warnings.warn(f"left out {'; '.join(notes)}", FcesqpWarning, stacklevel=2)
        medians = np.array([np.nanmedian(values[:, f]) for f in kept])
        fences = [_fences(values[:, f]) if standardised else (-np.inf, np.inf) for f in kept]
        return cls(kept, names[kept], medians, np.transpose(fences))

    def features(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A copy of the features, filled and fenced, and which rows held no value at all."""
        features = values.take(self.kept, axis=1)
        gaps = np.isnan(features)
        if gaps.any():
            where = listed(self.names[gaps.any(axis=0)])
            message = f"missing values in {where} ({gaps.sum()} in all) took the column's median"
            warnings.warn(message, FcesqpWarning, stacklevel=2)
            np.copyto(features, self.medians, where=gaps)
        wild = (features < self.fences[0]) | (features > self.fences[1])
        if wild.any():
            where = listed(self.names[wild.any(axis=0)])
            message = (
                f"wild values in {where} ({wild.sum()} in all) would hide the rest and were pulled "
                "in; if they are errors or codes such as 999, leave those cells empty"
            )
            warnings.warn(message, FcesqpWarning, stacklevel=2)
            features.clip(*self.fences, out=features)
        return features, gaps.all(axis=1)


def _fences(column: np.ndarray) -> tuple[float, float]:
    """Limits far outside the bulk of a column, if the values past them double its deviation.

    Standardising would otherwise squeeze the bulk, and any clusters in it, into a point. A sparse
    column has no bulk to squeeze, and gets no limits.
    """
    column = column[~np.isnan(column)]
    if len(column) >= _MIN_FENCED_ROWS:
        tail = int(np.ceil(_TAIL * len(column)))
        ranks = [tail, len(column) // 4, -1 - len(column) // 4, -1 - tail]
        low, lower_quartile, upper_quartile, high = np.partition(column, ranks)[ranks]
        fences = low - _REACH * (high - low), high + _REACH * (high - low)
        if lower_quartile < upper_quartile and 2 * column.clip(*fences).std() < column.std():
            return fences
    return -np.inf, np.inf


def _fault(name: Any, column: np.ndarray) -> str:
    """Why this column is no feature, or an empty string. Unnamed columns can only be constant."""
    column = column[~np.isnan(column)]
    fault = _fault_of_name(name)
    # A measurement such as distance_to_target is neither whole nor much repeated.
    if fault and (not (column % 1).any() or 2 * len(np.unique(column)) <= len(column)):
        return fault
    if not len(column) or column.min() == column.max():
        return "constant"
    could_count = (
        isinstance(name, str) and len(column) >= _MIN_NUMBERED_ROWS and column[0] in (0, 1)
    )
    return "row numbers" if could_count and (np.diff(column) == 1).all() else ""


def _fault_of_name(name: Any) -> str:
    words = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", str(name)).strip().lower()
    if FEATURE_CLASS_NAME.fullmatch(words):
        return "named like classes"
    return "named like ids" if FEATURE_ID_NAME.fullmatch(words) else ""
