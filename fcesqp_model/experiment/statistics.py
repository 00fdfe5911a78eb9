"""Means over repeats and sets, and the Friedman test."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..errors import InputError


@dataclass(frozen=True)
class Friedman:
    """A test of whether all methods rank alike.

    Attributes:
        mean_ranks: Each method's mean rank over the sets; 1 is best.
        n_sets: The number of sets on which every method has a score. Only those are used.
        statistic: χ², corrected for ties.
        p_value: The chance of a statistic that large if all methods rank alike.
    """

    mean_ranks: pd.Series
    n_sets: int
    statistic: float
    p_value: float


def friedman(scores: pd.DataFrame) -> Friedman:
    """The Friedman test of a table with sets in rows and methods in columns; higher is better."""
    from scipy.stats import friedmanchisquare

    complete = scores.dropna()
    if len(complete) < 2 or complete.shape[1] < 3:
        raise InputError("the Friedman test needs three or more methods on two or more sets")
    # Rounding keeps the order of summation from breaking a tie.
    ranks = complete.round(12).rank(axis=1, ascending=False)
    all_tied = (ranks.nunique(axis=1) == 1).all()
    statistic, p_value = (0, 1) if all_tied else friedmanchisquare(*ranks.to_numpy().T)
    return Friedman(ranks.mean(), len(complete), float(statistic), float(p_value))


def over_repeats(values: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each set's mean and standard error, from a table whose rows are (set, repeat)."""
    groups = values.groupby("set", sort=False)
    return groups.mean(), groups.sem()


def over_sets(means: pd.DataFrame, errors: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """The mean of the sets' means, and its standard error.

    The sets are fixed, so the error is that of the repeats alone. A column that lacks a set has no
    mean, since it would not be comparable with the others.
    """
    return means.mean(skipna=False), np.sqrt((errors**2).sum(skipna=False)) / len(errors)
