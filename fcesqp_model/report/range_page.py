"""One self-contained HTML page about a range of K."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

import pandas as pd

from . import markup
from .bars import bar_plot
from .plots import mode_panels
from .range_plots import evidence, split_tree
from .subject import Subject


def membership_panels(results: Mapping[int, Subject]) -> dict[str, Any]:
    """Each K's memberships by title. A blend of modes is marked, since it looks like admixture."""
    return {
        f"K = {k}" + (f"\nblend of\n{len(r.modes)} modes" if len(r.modes) > 1 else ""): r.membership
        for k, r in results.items()
    }


def save_range_report(
    results: Mapping[int, Subject],
    table: pd.DataFrame,
    flows: pd.DataFrame,
    best: int | None,
    notes: list[str],
    summary: str,
    path: str | PathLike[str],
    groups: Any,
) -> None:
    index = next(iter(results.values())).index
    figures = {
        "Objects": f"{len(index):,}",
        "Members": f"{len({name for r in results.values() for name in r.ensemble.names}):,}",
        "Best supported K": "none" if best is None else str(best),
    }
    parts = [
        markup.tiles(figures),
        markup.sentences(
            [f"K = {k}: {v}" for k, r in results.items() for v in r.violations], "violations"
        ),
        markup.sentences(
            notes + [f"K = {k}: {n}" for k, r in results.items() for n in r.remarks], "notes"
        ),
        markup.heading(
            "Memberships",
            "Each thin bar is an object. A cluster keeps its number and colour from one K to the "
            "next.",
        ),
        markup.picture(
            bar_plot(membership_panels(results), index, groups), "Memberships at each K"
        ),
        markup.heading(
            "How the clusters split",
            "An edge is as wide as the number of objects that pass along it. Several edges into "
            "one cluster mean that the clusters are redrawn, and not only divided.",
        ),
        markup.picture(split_tree(results, flows), "The clusters at each K, and their objects"),
        markup.heading(
            "Evidence for each K",
            "The score is high where the members keep K groups apart and no more. PAC is the "
            "proportion of pairs that between 10% and 90% of the members put together. Stability, "
            "from 0 to 1, is how firmly they keep a cluster's objects together.",
        ),
        markup.picture(evidence(table, best), "Score, ambiguous pairs and stability against K"),
        markup.table(table.rename(columns={"pac": "PAC"}), "K"),
    ]
    for k, result in results.items():
        if len(result.modes) > 1:
            parts += [
                markup.heading(f"Modes at K = {k}", markup.MODES),
                markup.picture(
                    bar_plot(mode_panels(result), index, groups), "Each mode's consensus"
                ),
            ]
    title = f"Consensus for K = {min(results)} to {max(results)}"
    markup.save_page(path, title, parts, summary)
