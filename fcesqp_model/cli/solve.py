"""Find the fuzzy consensus of an ensemble of clusterings."""

from __future__ import annotations

import argparse
import sys
from typing import Any

from ..errors import InputError
from . import common
from .solver_options import (
    add_constraint_arguments,
    add_solver_arguments,
    constraint_keywords,
    solver_keywords,
)

_FILE_OPTIONS = ("files", "n_clusters", "noise", "output")
_TABLE_OPTIONS = ("id", "header", "ignore", "classes", "json")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common.add_input_arguments(parser)
    common.add_classes_argument(parser)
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
    add_solver_arguments(parser)
    add_constraint_arguments(parser)


def run(args: argparse.Namespace) -> int:
    if args.scheduler:
        return _run_distributed(args)
    inputs = common.input_paths(args)
    common.check_outputs(args, inputs)
    if args.method != "fcesqp":
        usable = (*_FILE_OPTIONS, *_TABLE_OPTIONS, "method", "weights", "seed")
        _refuse([name for name in _given(args) if name not in usable], f"--method {args.method}")
    elif args.matrix:
        _refuse([name for name in _given(args) if name in ("report", "ignore")], "--matrix")
    data = common.read_input(args)
    from ..result.explain import scores

    classes = common.read_true_classes(args, data.index)
    result = _solve(data, args)
    common.emit(
        result,
        args,
        inputs,
        None if classes is None else scores(classes, result.labels, data.index),
    )
    return common.exit_status(result)


def _solve(data: Any, args: argparse.Namespace) -> Any:
    if args.method != "fcesqp":
        from ..baselines import run as run_baseline

        k = common.fixed_cluster_count(args, data)
        return run_baseline(args.method, data, k, random_state=args.seed)
    keywords = {"loss": args.loss, **solver_keywords(args), **constraint_keywords(args)}
    if args.matrix:
        from ..solving.solve import solve_matrix

        return solve_matrix(data, args.n_clusters, **keywords)
    from ..pipeline import consensus

    return consensus(data, args.n_clusters, target=args.target, **keywords)


def _run_distributed(args: argparse.Namespace) -> int:
    unusable = (*_TABLE_OPTIONS, "matrix", "method", "report")
    _refuse([name for name in _given(args) if name in unusable], "--scheduler")
    if not args.files or not args.output:
        raise InputError("--scheduler needs a Parquet file or folder, and -o FOLDER")
    from .dataset import solve_dataset

    summary = solve_dataset(
        args.files,
        args.n_clusters,
        args.output,
        scheduler=args.scheduler,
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
