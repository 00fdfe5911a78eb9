"""What ``solve`` and ``cluster`` do once they have an ensemble: one K, or a range of them."""

from __future__ import annotations

import argparse
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import InputError
from . import common

if TYPE_CHECKING:
    import pandas as pd

    from ..ensemble import Ensemble
    from ..result.range import ConsensusRange


def add_groups_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--groups",
        metavar="FILE|COLUMN",
        help="a population for each object, by which the report's bar plots are sorted",
    )


def check_options(args: argparse.Namespace, inputs: common.Paths) -> None:
    """Refuse, before any work, the options that would have no effect or could not be written."""
    from ..files import check_output

    is_range, save = isinstance(args.n_clusters, list), getattr(args, "save", None)
    if args.groups and not args.report:
        raise InputError("--groups sorts the plots of a report: give --report FILE too")
    if getattr(args, "own_runs", False) and args.n_clusters == "auto":
        raise InputError("--own-runs needs a K or a range of them, such as -k 2-8")
    if save and is_range:
        raise InputError("--save keeps one consensus: give one K")
    common.check_outputs(args, inputs)
    if save:
        check_output(save, inputs)
        if Path(save).resolve() in [Path(p).resolve() for p in (args.output, args.report) if p]:
            raise InputError("--save names the same file as -o or --report")
    if is_range and _is_q_file(args.output):
        for k in args.n_clusters:
            check_output(_q_file(args.output, k), inputs)


def solve_and_emit(
    ensemble: Ensemble,
    args: argparse.Namespace,
    inputs: common.Paths,
    keywords: dict[str, Any],
    classes: pd.Series | None,
    groups: pd.Series | None,
) -> int:
    """Solve with `consensus`'s ``keywords``, write what was asked, and return the exit status."""
    from ..pipeline import consensus
    from ..sweep import consensus_range, runs_with

    own_runs = getattr(args, "own_runs", False)
    if isinstance(args.n_clusters, list):
        sweep = consensus_range(ensemble, args.n_clusters, own_runs=own_runs, **keywords)
        _emit_range(sweep, args, inputs, classes, groups)
        return max(map(common.exit_status, sweep.results.values()))
    members = runs_with(ensemble, args.n_clusters) if own_runs else ensemble
    result = consensus(members, args.n_clusters, **keywords)
    if getattr(args, "save", None):
        result.save(args.save)
    common.emit(result, args, inputs, None if classes is None else result.scores(classes), groups)
    return common.exit_status(result)


def _emit_range(
    sweep: ConsensusRange,
    args: argparse.Namespace,
    inputs: common.Paths,
    classes: pd.Series | None,
    groups: pd.Series | None,
) -> None:
    results = sweep.results
    scores = {} if classes is None else {k: result.scores(classes) for k, result in results.items()}
    if args.report:
        sweep.save_report(args.report, groups)
    if _is_q_file(args.output):
        for k, result in results.items():
            common.emit_table(result.to_frame(), _q_file(args.output, k), inputs)
    elif args.output or not args.json:
        common.emit_table(common.with_ids(sweep.to_frame()), args.output, inputs)
    if args.json:
        each = {
            k: common.json_fields(result, scores.get(k)) | {"pac": result.pac}
            for k, result in results.items()
        }
        print(json.dumps({"best": sweep.best, "results": each}, default=str), flush=True)
    print(sweep.summary(), file=sys.stderr)
    for k, found in scores.items():
        print(f"K = {k}: {common.describe_scores(found)}", file=sys.stderr)


def _is_q_file(output: str | None) -> bool:
    return output is not None and Path(output).suffix.lower() == ".q"


def _q_file(output: str, k: int) -> Path:
    """ADMIXTURE's name for the run at one K: ``out.Q`` becomes ``out.3.Q``."""
    return Path(output).with_suffix(f".{k}{Path(output).suffix}")
