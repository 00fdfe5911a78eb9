"""The arguments that several commands take."""

from __future__ import annotations

import argparse
from contextlib import suppress
from typing import Any

from ..._support.limits import MAX_CONSENSUS_CLUSTERS


def add_input_arguments(parser: argparse.ArgumentParser, ranges: bool = False) -> None:
    """The ensemble or matrix to fit, and the problem to make of it."""
    parser.add_argument(
        "files",
        nargs="*",
        metavar="FILE",
        help="one wide file, a file for each member, or a folder: CSV, TSV, xlsx, Parquet, NumPy, "
        "MATLAB, or runs of ADMIXTURE, fastStructure, STRUCTURE or CLUMPP",
    )
    add_count_argument(parser, ranges)
    group = parser.add_argument_group("input")
    group.add_argument("--matrix", metavar="FILE", help="fit this symmetric matrix instead")
    add_layout_arguments(group)
    group.add_argument(
        "--members",
        action="append",
        metavar="PATTERN",
        help="the columns, variables or files to use, such as 'RNA_snn_res.*'; may be repeated",
    )
    group.add_argument(
        "--ignore",
        action="append",
        default=[],
        metavar="PATTERN",
        help="those not to use, by name or pattern; may be repeated",
    )
    group.add_argument(
        "--noise",
        action=_NoiseLabels,
        default=-1,
        metavar="LABEL",
        help="a label that means 'not placed', or none; may be repeated "
        "(default: -1; R's dbscan uses 0)",
    )
    group = parser.add_argument_group("problem")
    group.add_argument(
        "--weights",
        type=_weights,
        metavar="W,W,...",
        help="a weight for each member, in order or as NAME=W (default: by reliability)",
    )
    group.add_argument(
        "--target",
        choices=("matched", "normalized", "paper"),
        default="matched",
        help="the co-association matrix to fit (default: matched)",
    )
    group.add_argument(
        "--loss",
        choices=("absolute", "squared"),
        default="absolute",
        help="the loss on each pair of objects (default: absolute)",
    )


def add_count_argument(parser: argparse.ArgumentParser, ranges: bool) -> None:
    parser.add_argument(
        "-k",
        "--n-clusters",
        type=_cluster_counts if ranges else _cluster_count,
        required=True,
        metavar="K",
        help="the number of clusters, " + "a range such as 2-8, " * ranges + "or auto",
    )


def add_layout_arguments(parser: argparse._ActionsContainer) -> None:
    """Answers for tables whose ids or header are not recognised; see `layout_keywords`."""
    parser.add_argument("--id", metavar="COLUMN", help="the column of ids (default: look for one)")
    parser.add_argument(
        "--header",
        choices=("yes", "no"),
        help="whether the first row names the columns (default: judge from the cells)",
    )


def add_classes_argument(parser: argparse.ArgumentParser) -> None:
    """True classes to score against; see `read_labels`."""
    parser.add_argument(
        "--classes",
        metavar="FILE|COLUMN",
        help="true classes, used only to score the result",
    )


def add_output_arguments(parser: argparse.ArgumentParser) -> None:
    """Where the result goes; see `check_outputs` and `emit`."""
    group = parser.add_argument_group("output")
    group.add_argument(
        "-o",
        "--output",
        metavar="FILE",
        help="write the table to .csv, .tsv, .csv.gz, .xlsx or .parquet, or the memberships to .Q",
    )
    group.add_argument("--json", action="store_true", help="print the result as JSON")
    group.add_argument("--report", metavar="FILE", help="write a self-contained HTML report")


def _cluster_count(text: str) -> int | str:
    """The value of ``-k``."""
    if text == "auto":
        return text
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"give a whole number of at least 1 or auto, not {text!r}")
    return int(text)


def _cluster_counts(text: str) -> int | str | list[int]:
    """The same, or several: numbers and ranges that include both ends, between commas."""
    if text == "auto" or text.isdecimal():
        return _cluster_count(text)
    counts: list[int] = []
    for part in text.split(","):
        ends = [int(end) if end.strip().isdecimal() else 0 for end in part.split("-", 1)]
        if not 1 <= ends[0] <= ends[-1] <= MAX_CONSENSUS_CLUSTERS:
            raise argparse.ArgumentTypeError(
                f"give auto, a whole number, or a range that runs upward from 1 to at most "
                f"{MAX_CONSENSUS_CLUSTERS}, such as 2-8 or 2-4,6, not {text!r}"
            )
        counts += range(ends[0], ends[-1] + 1)
    return sorted(counts)


class _NoiseLabels(argparse.Action):
    """Collects labels, given one at a time or between commas, in place of the default."""

    def __call__(self, _: Any, args: argparse.Namespace, text: Any, __: Any = None) -> None:
        earlier = [] if args.noise == self.default else args.noise
        args.noise = earlier + [label for label in text.split(",") if label.lower() != "none"]


def _weights(text: str) -> list[float] | dict[str, float]:
    items = [item.strip().rpartition("=") for item in text.split(",")]
    names = [name for name, _, _ in items]
    with suppress(ValueError):
        weights = [float(weight) for _, _, weight in items]
        if all(names) or not any(names):
            return dict(zip(names, weights, strict=True)) if all(names) else weights
    raise argparse.ArgumentTypeError(f"give numbers such as 1,1,2 or a=1,b=2, not {text!r}")
