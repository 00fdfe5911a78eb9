"""Labelled data sets: a folder of CSV files, or those that scikit-learn ships."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from .._support.arguments import check_choice
from ..errors import InputError
from ..files import read_features

_SHIPPED = ("iris", "wine", "breast_cancer", "digits")


@dataclass(frozen=True)
class LabelledSet:
    """Features in their own units, and classes numbered from 0."""

    name: str
    features: np.ndarray
    classes: np.ndarray

    @property
    def n_classes(self) -> int:
        return int(self.classes.max()) + 1


def load_sets(
    folder: Path | None, names: Sequence[str] | None, class_column: str
) -> list[LabelledSet]:
    """The sets called ``names``, or all. A file's set is called by its name without ``.csv``."""
    if folder is None:
        return [_shipped(name) for name in choose(names, "set", _SHIPPED)]
    paths = {path.stem: path for path in sorted(folder.glob("*.[cC][sS][vV]"))}
    if not paths:
        raise InputError(f"{folder} is not a folder that holds CSV files")
    return [_read(paths[name], class_column) for name in choose(names, "set", list(paths))]


def choose(names: Sequence[str] | None, kind: str, known: Sequence[str]) -> list[str]:
    """The distinct ``names``, each checked against ``known``, or all of those if None."""
    names = known if names is None else [names] if isinstance(names, str) else names
    if not len(names):
        raise InputError(f"name at least one {kind}: choose from {', '.join(known)}")
    return list(dict.fromkeys(check_choice(name, kind, known) for name in names))


def _shipped(name: str) -> LabelledSet:
    from sklearn import datasets

    return _labelled(name, *getattr(datasets, f"load_{name}")(return_X_y=True))


def _read(path: Path, class_column: str) -> LabelledSet:
    table = read_features(path)
    if class_column not in table:
        raise InputError(f"{path} has no column {class_column!r} to take the classes from")
    for name, column in table.items():
        if column.isna().any():
            raise InputError(f"column {name!r} of {path} has missing values")
        if name != class_column and not (column.dtype.kind in "biuf" and np.isfinite(column).all()):
            raise InputError(f"column {name!r} of {path} must hold finite numbers")
    classes = table.pop(class_column)
    return _labelled(path.stem, table.to_numpy(np.float64), classes.to_numpy())


def _labelled(name: str, features: np.ndarray, classes: np.ndarray) -> LabelledSet:
    codes, distinct = pd.factorize(classes)
    if not 2 <= len(distinct) < len(codes):
        raise InputError(
            f"set {name} has {len(distinct)} classes for {len(codes)} objects: it needs two or "
            "more, and fewer than its objects"
        )
    varies = np.ptp(features, axis=0) > 0  # other columns change no distance
    if not varies.any():
        raise InputError(f"set {name} has no feature that varies")
    return LabelledSet(name, np.ascontiguousarray(features[:, varies]), codes)
