"""Compare solvers, or consensus methods, on one ensemble."""

import argparse
import shutil
import sys
from typing import Any

from ..errors import InputError
from . import common
from .solver_options import add_run_arguments

_ONLY_FOR_SOLVERS = {
    "matrix": None,
    "target": "matched",
    "loss": "absolute",
    "seeds": 3,
    "warm": False,
    "time_limit": None,
    "plot": None,
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common.add_input_arguments(parser)
    common.add_classes_argument(parser)
    parser.add_argument("-o", "--output", metavar="FILE", help="write the table to this file")
    what = parser.add_argument_group("what to compare").add_mutually_exclusive_group(required=True)
    what.add_argument("--solvers", type=_names, metavar="A,B", help="such as ipopt,native,sqp")
    what.add_argument("--methods", type=_names, metavar="A,B", help="such as fcesqp,lwea,eac")
    group = parser.add_argument_group("runs")
    add_run_arguments(group)
    group.add_argument("--seeds", type=int, metavar="N", help="starts per solver (default: 3)")
    group.add_argument("--warm", action="store_true", help="start warm, and not at random")
    group.add_argument("--plot", metavar="FILE", help="plot objective against time: png, svg, pdf")
    parser.set_defaults(**_ONLY_FOR_SOLVERS)


def run(args: argparse.Namespace) -> int:
    from ..files import check_table_output

    inputs = common.input_paths(args)
    if args.output:
        check_table_output(args.output, inputs)
    table = _compare_methods(args) if args.methods else _compare_solvers(args, inputs)
    if args.output or not sys.stdout.isatty():
        common.emit_table(table, args.output, inputs)
    else:
        print(_for_reading(table))
    return 0


def _compare_solvers(args: argparse.Namespace, inputs: list[str]) -> Any:
    from pathlib import Path

    from ..compare import compare_solvers, plot_comparison
    from ..files import atomic_output, check_output

    if args.classes:
        raise InputError("--classes cannot be used with --solvers")
    if args.plot:
        check_output(args.plot, inputs)
        if Path(args.plot).suffix.lower() not in (".png", ".svg", ".pdf"):
            raise InputError(f"--plot writes .png, .svg or .pdf, not {args.plot}")
    data = common.read_input(args)
    table = compare_solvers(
        data,
        common.fixed_cluster_count(args, data),
        args.solvers,
        n_seeds=args.seeds,
        warm=args.warm,
        target=args.target,
        loss=args.loss,
        time_limit=args.time_limit,
        random_state=args.seed,
    )
    if args.plot:
        with atomic_output(args.plot, inputs) as path:
            plot_comparison(table).savefig(path, dpi=150)
    return table


def _compare_methods(args: argparse.Namespace) -> Any:
    from ..baselines import compare_methods

    for name, default in _ONLY_FOR_SOLVERS.items():
        if getattr(args, name) != default:
            raise InputError(f"--{name.replace('_', '-')} cannot be used with --methods")
    ensemble = common.read_input(args)
    classes = common.read_labels(args.classes, args, ensemble.index)
    k = common.fixed_cluster_count(args, ensemble)
    return compare_methods(ensemble, k, args.methods, classes, random_state=args.seed)


def _for_reading(table: Any) -> str:
    """Aligned columns with six digits, wrapped to the terminal, and the messages below."""
    figures = table.drop(columns="message").dropna(axis=1, how="all")
    width = shutil.get_terminal_size().columns
    text = figures.to_string(float_format="{:.6g}".format, na_rep="", line_width=width)
    messages = [
        f"{name}: {message}" for name, message in table["message"].dropna().items() if message
    ]
    return "\n".join([text, "", *messages]).rstrip()


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]
