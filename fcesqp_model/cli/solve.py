"""Find the fuzzy consensus of an ensemble of clusterings."""

from __future__ import annotations

import argparse
import sys
from typing import Any

from ..errors import InputError
from . import common, job
from .solver_options import (
    add_constraint_arguments,
    add_solver_arguments,
    constraint_keywords,
    solver_keywords,
)

_FILE_OPTIONS = ("files", "n_clusters", "members", "ignore", "noise", "output")
_ENSEMBLE_OPTIONS = ("report", "own_runs", "modes", "groups", "save")
_TABLE_OPTIONS = ("id", "header", "classes", "json")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common.add_input_arguments(parser, ranges=True)
    parser.add_argument(
        "--own-runs", action="store_true", help="use only the members that have K clusters"
    )
    parser.add_argument(
        "--modes",
        action="store_true",
        help="also write each mode's own consensus, as out.3.mode0.Q for -k 3 -o out.Q",
    )
    common.add_classes_argument(parser)
    job.add_groups_argument(parser)
    parser.add_argument(
        "--method",
        default="fcesqp",
        metavar="NAME",
        help="another consensus method, such as lwea or eac (default: fcesqp)",
    )
    parser.add_argument(
        "--scheduler",
        metavar="ADDRESS",
        help="solve a Parquet data set on this Dask cluster, or local, and write to -o FOLDER",
    )
    common.add_output_arguments(parser)
    parser.add_argument("--save", metavar="FILE.npz", help="keep the result, for fcesqp predict")
    add_solver_arguments(parser)
    add_constraint_arguments(parser)


def run(args: argparse.Namespace) -> int:
    is_plain = not (args.scheduler or args.matrix or args.method != "fcesqp")
    if isinstance(args.n_clusters, list) and not is_plain:
        raise InputError("a range of K cannot be used with --matrix, --method or --scheduler")
    if args.scheduler:
        return _run_distributed(args)
    inputs = common.input_paths(args)
    job.check_options(args, inputs)
    if args.method != "fcesqp":
        usable = (*_FILE_OPTIONS, *_TABLE_OPTIONS, "method", "weights", "seed")
        _refuse([name for name in _given(args) if name not in usable], f"--method {args.method}")
    elif args.matrix:
        _refuse(
            [name for name in _given(args) if name in (*_ENSEMBLE_OPTIONS, "members", "ignore")],
            "--matrix",
        )
    data = common.read_input(args)
    classes = common.read_labels(args.classes, args, data.index)
    keywords = {"loss": args.loss, **solver_keywords(args), **constraint_keywords(args, data.index)}
    result: Any
    if args.method != "fcesqp":
        from ..baselines import run as run_baseline

        k = common.fixed_cluster_count(args, data)
        result = run_baseline(args.method, data, k, random_state=args.seed)
    elif args.matrix:
        from ..solving.solve import solve_matrix

        result = solve_matrix(data, args.n_clusters, **keywords)
    else:
        groups = common.read_labels(args.groups, args, data.index)
        keywords["target"] = args.target
        return job.solve_and_emit(data, args, inputs, keywords, classes, groups)
    from ..result.explain import scores

    found = None if classes is None else scores(classes, result.labels, data.index)
    common.emit(result, args, inputs, found)
    return common.exit_status(result)


def _run_distributed(args: argparse.Namespace) -> int:
    unusable = (
        *_TABLE_OPTIONS,
        "matrix",
        "method",
        "attributes",
        "capacity",
        "share",
        *_ENSEMBLE_OPTIONS,
    )
    _refuse([name for name in _given(args) if name in unusable], "--scheduler")
    if not args.files or not args.output:
        raise InputError("--scheduler needs a Parquet file or folder, and -o FOLDER")
    from .dataset import solve_dataset

    summary = solve_dataset(
        args.files,
        args.n_clusters,
        args.output,
        scheduler=args.scheduler,
        members=args.members,
        ignore=args.ignore,
        noise=args.noise,
        target=args.target,
        loss=args.loss,
        weights=args.weights,
        **solver_keywords(args),
        **constraint_keywords(args),
    )
    print(summary, file=sys.stderr)
    return 0


def _given(args: argparse.Namespace) -> list[str]:
    """The options that differ from their defaults."""
    parser = argparse.ArgumentParser()
    add_arguments(parser)
    defaults = vars(parser.parse_args(["-k", "1"]))
    return [name for name, default in defaults.items() if getattr(args, name) != default]


def _refuse(options: list[str], mode: str) -> None:
    """An option that would have no effect is refused, never ignored."""
    if options:
        raise InputError(f"--{options[0].replace('_', '-')} cannot be used with {mode}")
