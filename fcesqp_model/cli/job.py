"""What ``solve`` and ``cluster`` do once they have an ensemble: one K, or a range of them."""

from __future__ import annotations

import argparse
import json
import sys
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import InputError
from . import common

if TYPE_CHECKING:
    import pandas as pd

    from ..ensemble import Ensemble
    from ..result.consensus import Consensus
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
    if getattr(args, "modes", False) and not args.output:
        raise InputError("--modes writes its files beside the output: give -o FILE too")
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
        _emit_modes(sweep.results.values(), ensemble, args, inputs)
        return max(map(common.exit_status, sweep.results.values()))
    members = runs_with(ensemble, args.n_clusters) if own_runs else ensemble
    result = consensus(members, args.n_clusters, **keywords)
    if getattr(args, "save", None):
        result.save(args.save)
    common.emit(result, args, inputs, None if classes is None else result.scores(classes), groups)
    _emit_modes([result], ensemble, args, inputs)
    return common.exit_status(result)


def _emit_modes(
    results: Collection[Consensus],
    ensemble: Ensemble,
    args: argparse.Namespace,
    inputs: common.Paths,
) -> None:
    """Write each mode's table if asked, or name the option that gives what the runs found."""
    if "modes" not in args:  # `cluster` makes its own members
        return
    if not args.own_runs and _are_repeated_runs(ensemble):
        print("Runs of several K were pooled; --own-runs gives each K its own.", file=sys.stderr)
    if args.modes:
        output = Path(args.output)
        suffix = "".join(output.suffixes[-2:]) if output.suffix.lower() == ".gz" else output.suffix
        for result in results:
            for number, mode in enumerate(result.modes):
                name = (
                    f"{output.name.removesuffix(suffix)}.{result.n_clusters}.mode{number}{suffix}"
                )
                table = common.with_ids(mode.consensus.to_frame())
                common.emit_table(table, output.with_name(name), inputs)
    elif args.output and any(len(result.modes) > 1 for result in results):
        print("--modes writes each mode's own consensus.", file=sys.stderr)


def _are_repeated_runs(ensemble: Ensemble) -> bool:
    """Whether the members are fuzzy, with as many at each of several K, as admixture runs are."""
    runs = [member for member in ensemble.members if member.n_clusters > 1]
    counts = Counter(member.n_clusters for member in runs)
    return len(counts) > 1 == len(set(counts.values())) and not any(m.is_crisp for m in runs)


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
