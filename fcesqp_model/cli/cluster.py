"""Cluster a table of features: make an ensemble of it, then find the consensus."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from . import common, job
from .solver_options import (
    add_constraint_arguments,
    add_solver_arguments,
    constraint_keywords,
    solver_keywords,
)

if TYPE_CHECKING:
    import pandas as pd


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common.add_count_argument(parser, ranges=True)
    add_table_arguments(parser)
    group = parser.add_argument_group("ensemble")
    group.add_argument(
        "--protocol",
        choices=("default", "paper"),
        default="default",
        help="twenty members on standardised features, or the paper's ten on raw ones",
    )
    group.add_argument("--n-members", type=int, metavar="N", help="how many members to make")
    group.add_argument(
        "--members",
        type=lambda text: [name.strip() for name in text.split(",")],
        metavar="A,B,...",
        help="algorithms to use in turn, of fcm, kmeans, gk, gg and kfcm",
    )
    group.add_argument(
        "--k-range",
        type=int,
        nargs=2,
        metavar=("LEAST", "MOST"),
        help="the range of the members' cluster counts",
    )
    job.add_groups_argument(parser)
    common.add_output_arguments(parser)
    add_solver_arguments(parser)
    add_constraint_arguments(parser)


def run(args: argparse.Namespace) -> int:
    from ..clusterers.columns import validated
    from ..clusterers.generate import EnsembleMaker
    from ..clusterers.recipe import Recipe

    inputs = table_paths(args)
    job.check_options(args, inputs)
    table, labels = read_table(args)
    keywords = solver_keywords(args) | constraint_keywords(args, table.index)
    k = args.n_clusters[0] if isinstance(args.n_clusters, list) else args.n_clusters
    recipe = Recipe(k, args.protocol, args.n_members, args.members, args.k_range)
    maker = EnsembleMaker(recipe, args.jobs)
    ensemble = maker.fit(table, validated(None, table, reset=True, gaps=True), args.seed)
    describe_features(table[maker.columns.names])
    del table  # the ensemble has what it needs of it
    classes, groups = labels.get(args.classes), labels.get(args.groups)
    return job.solve_and_emit(ensemble, args, inputs, keywords, classes, groups)


def add_table_arguments(parser: argparse.ArgumentParser) -> None:
    """A table of features, and which of its columns are something else; see `read_table`."""
    parser.add_argument(
        "data", metavar="DATA", help="a row for each object (CSV, TSV, xlsx, Parquet, NumPy)"
    )
    group = parser.add_argument_group("input")
    common.add_layout_arguments(group)
    group.add_argument(
        "--ignore",
        action="append",
        default=[],
        metavar="COLUMN",
        help="a column that is not a feature, or a pattern such as 'note*'; may be repeated",
    )
    common.add_classes_argument(parser)


def table_paths(args: argparse.Namespace) -> list[str]:
    """The files that are read, which no output may replace."""
    return [args.data, *common.side_paths(args)]


def read_table(args: argparse.Namespace) -> tuple[pd.DataFrame, dict[str, pd.Series]]:
    """The table without the columns that are no features, and any classes and groups by source."""
    from ..files import read_classes, read_features
    from ..files.selection import Selection
    from ..files.table import find_column

    sources = common.label_sources(args)
    unchecked = [*args.ignore, *sources]
    table = read_features(args.data, unchecked=unchecked, **common.layout_keywords(args))
    selection = Selection.of(None, args.ignore)
    selection.check_used([[str(name)] for name in table.columns])
    left_out = [name for name in table.columns if selection.ignores([str(name)])]
    labels = {}
    for source in sources:
        if source in map(str, table.columns) or not Path(source).is_file():
            labels[source] = table.iloc[:, find_column(table, source)]
            left_out.append(labels[source].name)
        else:
            labels[source] = read_classes(source, table.index, gaps=source != args.classes)
    return table.drop(columns=left_out), labels


def describe_features(features: pd.DataFrame) -> None:
    """Say which columns were clustered, and which of them could be classes under another name."""
    from ..clusterers.columns import listed

    print(f"Features: {listed(features.columns)}.", file=sys.stderr)
    few = max(2, min(30, len(features) // 4))
    codes = [name for name, column in features.items() if _has_few_whole_values(column, few)]
    if codes:
        print(
            f"Few whole values in {listed(codes[::-1])}: true classes belong in --classes.",
            file=sys.stderr,
        )


def _has_few_whole_values(column: pd.Series, few: int) -> bool:
    """The first rows rule out most measurements, without a pass over the rest."""
    return all(
        not (part.astype(float) % 1 > 0).any() and part.nunique() <= few
        for part in (column.head(1000), column)
    )
