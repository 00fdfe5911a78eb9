"""Cluster a table of features: make an ensemble of it, then find the consensus."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from . import common
from .solver_options import (
    add_constraint_arguments,
    add_solver_arguments,
    constraint_keywords,
    solver_keywords,
)

if TYPE_CHECKING:
    import pandas as pd


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-k",
        "--n-clusters",
        type=common.cluster_count,
        required=True,
        metavar="K",
        help="the number of clusters, or auto",
    )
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
    common.add_output_arguments(parser)
    add_solver_arguments(parser)
    add_constraint_arguments(parser)


def run(args: argparse.Namespace) -> int:
    from ..clusterers.columns import validated
    from ..clusterers.generate import EnsembleMaker
    from ..clusterers.recipe import Recipe
    from ..pipeline import consensus

    inputs = table_paths(args)
    common.check_outputs(args, inputs)
    keywords = solver_keywords(args) | constraint_keywords(args)
    table, classes = read_table(args)
    recipe = Recipe(args.n_clusters, args.protocol, args.n_members, args.members, args.k_range)
    maker = EnsembleMaker(recipe, args.jobs)
    ensemble = maker.fit(table, validated(None, table, reset=True, gaps=True), args.seed)
    describe_features(table[maker.columns.names])
    result = consensus(ensemble, args.n_clusters, **keywords)
    common.emit(result, args, inputs, None if classes is None else result.scores(classes))
    return common.exit_status(result)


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
        help="a column that is not a feature; may be repeated",
    )
    common.add_classes_argument(parser)


def table_paths(args: argparse.Namespace) -> list[str]:
    """The files that are read, which no output may replace."""
    return [path for path in (args.data, args.classes) if path]


def read_table(args: argparse.Namespace) -> tuple[pd.DataFrame, pd.Series | None]:
    """The table without its ignored and class columns, and the classes if any were named."""
    from ..files import read_classes, read_features
    from ..files.table import find_column

    unchecked = [*args.ignore, args.classes] if args.classes else args.ignore
    table = read_features(args.data, unchecked=unchecked, **common.layout_keywords(args))
    left_out = [table.columns[find_column(table, name)] for name in args.ignore]
    classes = None
    if args.classes in map(str, table.columns) or (
        args.classes and not Path(args.classes).is_file()
    ):
        classes = table.iloc[:, find_column(table, args.classes)]
        left_out.append(classes.name)
    elif args.classes:
        classes = read_classes(args.classes, table.index)
    return table.drop(columns=left_out), classes


def describe_features(features: pd.DataFrame) -> None:
    """Say which columns were clustered, and which of them could be classes under another name."""
    from ..clusterers.columns import listed

    print(f"Features: {listed(features.columns)}.", file=sys.stderr)
    few = min(30, len(features) // 4)
    whole = features.loc[:, ~(features.astype(float) % 1 > 0).any()]
    codes = whole.columns[whole.nunique() <= max(2, few)]
    if len(codes):
        print(
            f"Few whole values in {listed(codes[::-1])}: true classes belong in --classes.",
            file=sys.stderr,
        )
