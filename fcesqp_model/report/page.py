"""One self-contained HTML page about a consensus, whose size does not grow with the input."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from . import markup
from .plots import plot
from .subject import Subject

_UNSURE_OBJECTS = 15


def save_report(
    result: Subject,
    path: str | PathLike[str],
    scores: Mapping[str, float] | None = None,
    groups: Any = None,
) -> None:
    """Write the page, with any ``scores`` against the true classes and ``groups`` of objects."""
    parts = [
        _key_figures(result, scores or {}),
        markup.sentences(result.violations, "violations"),
        markup.sentences(result.remarks, "notes"),
        markup.heading(
            "Clusters",
            "Each thin bar is an object. Its solid part is its membership in its own cluster, and "
            "the pale parts belong to the other clusters. Stability, from 0 to 1, is how firmly "
            "the members keep a cluster's objects together.",
        ),
        markup.picture(plot(result, "membership"), "Memberships of the objects, stacked"),
        markup.table(result.cluster_table(), "cluster", markup.cluster_name),
    ]
    if groups is not None:
        parts += [
            markup.heading(
                "Groups", "Every object's memberships, within the group that it was given."
            ),
            markup.picture(plot(result, "membership", groups), "Memberships by group"),
        ]
    if len(result.modes) > 1:
        parts += [
            markup.heading("Modes", markup.MODES),
            markup.picture(plot(result, "modes", groups), "Each mode's consensus"),
        ]
    parts += [
        markup.heading(
            "Fit",
            "The consensus P is chosen to make the right picture match the left one. Dark blocks "
            "on a pale ground mean clear clusters.",
        ),
        markup.picture(
            plot(result, "coassociation"), "The co-association matrix beside the fitted one"
        ),
    ]
    if result.k_scores is not None:
        parts += [
            markup.heading(
                "Number of clusters", "A higher score means more support in the ensemble."
            ),
            markup.picture(plot(result, "k"), "The score of each number of clusters"),
        ]
    members = result.member_table()
    parts += [
        markup.heading(
            "Members",
            "Reliability is how much a member agrees with the other members. Weight is its share "
            "in the matrix that was fitted. Agreement is 1 if its labels are the consensus's.",
        ),
        markup.picture(
            plot(result, "reliability"), "Reliability, weight and agreement of each member"
        ),
        markup.table(
            members.iloc[np.argsort(-np.asarray(result.reliability), kind="stable")], "member"
        ),
        markup.heading(
            "Least certain objects",
            "Uncertainty runs from 0, for an object in one cluster only, to 1, for an object "
            "spread evenly over all.",
        ),
        markup.table(_least_certain(result), "object"),
    ]
    title = f"Consensus of {markup.count(len(result.ensemble), 'clustering')}"
    markup.save_page(path, title, parts, result.summary())


def _key_figures(result: Subject, scores: Mapping[str, float]) -> str:
    unplaced = int((result.labels < 0).sum())
    error = "" if result.objective_error is None else f" (estimate, ± {result.objective_error:.2g})"
    figures = {
        "Objects": f"{len(result.labels):,}",
        **({"Not placed": f"{unplaced:,}"} if unplaced else {}),
        "Clusters": f"{result.n_clusters:,}",
        f"Objective{error}": f"{result.objective:.4g}",
        f"Solver: {result.solver}": result.status.replace("_", " "),
        **({} if result.feasible else {"Constraints": "not met"}),
        **{f"Against the classes: {name}": f"{score:.3f}" for name, score in scores.items()},
    }
    return markup.tiles(figures)


def _least_certain(result: Subject) -> pd.DataFrame:
    placed = np.flatnonzero(result.labels >= 0)
    uncertainty = np.asarray(result.uncertainty)
    rows = placed[np.argsort(-uncertainty[placed], kind="stable")[:_UNSURE_OBJECTS]]
    membership, labels, each = result.membership[rows], result.labels[rows], np.arange(len(rows))
    columns = {"cluster": labels, "membership": membership[each, labels]}
    if result.n_clusters > 1:
        membership[each, labels] = -1
        columns |= {"next cluster": membership.argmax(1), "next membership": membership.max(1)}
    return pd.DataFrame(columns | {"uncertainty": uncertainty[rows]}, index=result.index[rows])
