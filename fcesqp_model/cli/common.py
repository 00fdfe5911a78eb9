"""Arguments, reading and printing that several commands share."""

from __future__ import annotations

import argparse
import json
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._support.limits import MAX_CONSENSUS_CLUSTERS
from ..errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from ..ensemble import Ensemble

Paths = Iterable[str | Path]

_JSON_FIELDS = (
    "n_clusters",
    "solver",
    "status",
    "feasible",
    "objective",
    "objective_error",
    "route",
    "notes",
    "violations",
    "sizes",
    "stability",
    "reliability",
    "weights",
    "agreement",
    "labels",
    "membership",
)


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
                f"give auto, a number, or a range that runs upward from 1 to at most "
                f"{MAX_CONSENSUS_CLUSTERS}, such as 2-8 or 2-4,6, not {text!r}"
            )
        counts += range(ends[0], ends[-1] + 1)
    return sorted(counts)


def layout_keywords(args: argparse.Namespace) -> dict[str, Any]:
    """Keyword arguments for the readers in `files`."""
    return {"id_column": args.id, "header": args.header and args.header == "yes"}


def input_paths(args: argparse.Namespace) -> list[str]:
    """Every file and folder that the command reads, which no output may replace."""
    return [path for path in (*args.files, args.matrix, *side_paths(args)) if path]


def side_paths(args: argparse.Namespace) -> list[str]:
    """The files that say more about the objects: classes, groups and attributes."""
    return [path for path in (*label_sources(args), getattr(args, "attributes", None)) if path]


def label_sources(args: argparse.Namespace) -> list[str]:
    """The files or columns that ``--classes`` and ``--groups`` name."""
    return [source for name in ("classes", "groups") if (source := getattr(args, name, None))]


def read_input(args: argparse.Namespace) -> Ensemble | pd.DataFrame:
    """The ensemble, carrying any ``--weights``, or the ``--matrix`` as a DataFrame."""
    if bool(args.files) == bool(args.matrix):
        raise InputError("give either ensemble files or --matrix FILE")
    from ..files import read_ensemble, read_matrix

    if args.matrix:
        if args.n_clusters == "auto" or args.weights is not None or args.target != "matched":
            raise InputError("-k auto, --weights and --target need an ensemble, not --matrix")
        return read_matrix(args.matrix, **layout_keywords(args))
    return read_ensemble(
        args.files,
        members=args.members,
        ignore=[*args.ignore, *_label_names(args)],
        noise=args.noise,
        weights=args.weights,
        **layout_keywords(args),
    )


def fixed_cluster_count(args: argparse.Namespace, data: Any) -> int:
    """``-k`` as a number, for the commands that cannot choose it themselves."""
    if args.n_clusters != "auto":
        return args.n_clusters
    from ..preprocessing import cluster_count_scores

    k = int(cluster_count_scores(data).idxmax())
    print(f"K = {k} (chosen automatically)", file=sys.stderr)
    return k


def read_labels(source: str | None, args: argparse.Namespace, index: pd.Index) -> pd.Series | None:
    """The ``--classes`` or ``--groups`` of the objects in ``index``, if any were asked for."""
    from ..files import read_classes

    if source is None:
        return None
    return read_classes(source, index, args.files, **layout_keywords(args))


def check_outputs(args: argparse.Namespace, inputs: Paths) -> None:
    """Refuse ``-o`` and ``--report`` paths now, and not after a long solve."""
    from ..files import check_output, check_table_output

    if args.output:
        check_table_output(args.output, inputs, memberships=True)
    if args.report:
        check_output(args.report, inputs)
        if args.output and Path(args.output).resolve() == Path(args.report).resolve():
            raise InputError("-o and --report name the same file")


def emit(
    result: Any,
    args: argparse.Namespace,
    inputs: Paths,
    scores: Mapping[str, float] | None = None,
    groups: pd.Series | None = None,
) -> None:
    """Write a result's table, JSON and report as asked, and its summary to standard error."""
    check_outputs(args, inputs)
    if args.report:
        from ..report.page import save_report

        save_report(result, args.report, scores, groups)
    if args.output or not args.json:
        emit_table(with_ids(result.to_frame()), args.output, inputs)
    if args.json:
        print(json.dumps(json_fields(result, scores), default=str), flush=True)
    print(result.summary(), file=sys.stderr)
    if scores:
        print(describe_scores(scores), file=sys.stderr)


def exit_status(result: Any) -> int:
    """1 if the result breaks a constraint or its solver failed, and otherwise 0."""
    if getattr(result, "status", None) == "error":
        return 1
    return int(not getattr(result, "feasible", True) or bool(getattr(result, "violations", None)))


def describe_scores(scores: Mapping[str, float]) -> str:
    """One line for the scores against the true classes."""
    listed = ", ".join(f"{name} {value:.3f}" for name, value in scores.items())
    return f"Against the true classes: {listed}"


def emit_table(frame: pd.DataFrame, output: str | Path | None, inputs: Paths) -> None:
    """Write a table to ``output``, or as CSV to standard output."""
    from ..files import write_table

    write_table(frame, output, inputs)


def with_ids(frame: pd.DataFrame) -> pd.DataFrame:
    """A table of objects whose index is written as the column ``id``."""
    return frame.rename_axis("id") if frame.index.nlevels == 1 else frame


def json_fields(result: Any, scores: Mapping[str, float] | None) -> dict[str, Any]:
    """The fields that this kind of result has, with null for numbers that JSON lacks."""
    import numpy as np

    fields = {name: getattr(result, name) for name in _JSON_FIELDS if hasattr(result, name)}
    fields["ids"] = result.index
    if hasattr(result, "ensemble"):
        fields["members"] = result.ensemble.names
    if getattr(result, "k_scores", None) is not None:
        fields["k_scores"] = result.k_scores.to_dict()
    if scores:
        fields["scores"] = dict(scores)

    def plain(value: Any) -> Any:
        if isinstance(value, dict):
            return {str(key): plain(item) for key, item in value.items()}
        array = np.asarray(value)
        if array.dtype.kind == "f" and not np.isfinite(array).all():
            array = np.where(np.isfinite(array), array, np.array(None))
        return array.tolist()

    modes = {"modes": [mode.members for mode in result.modes]} if hasattr(result, "modes") else {}
    return plain(fields) | modes


def _label_names(args: argparse.Namespace) -> Iterator[str]:
    """The classes and groups that lie among the members: as columns, or as files in a folder."""
    folders = [Path(path).resolve() for path in args.files if Path(path).is_dir()]
    for source in label_sources(args):
        if not Path(source).is_file():
            yield source
            continue
        file = Path(source).parent.resolve() / Path(source).name
        yield from (file.relative_to(f).as_posix() for f in folders if file.is_relative_to(f))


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
