"""Compare solvers, or consensus methods, on one input or on several."""

import argparse
import shutil
import sys
from pathlib import Path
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
    "each": False,
    "matrices": False,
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
    group.add_argument(
        "--plot",
        metavar="FILE",
        help="plot objective against time, or a study's performance profile: png, svg, pdf",
    )
    study = parser.add_argument_group(
        "a study of several inputs",
        "A row per input, solver and seed. FILE=K gives one input its own number of clusters.",
    )
    study.add_argument("--each", action="store_true", help="each FILE or folder is an ensemble")
    study.add_argument("--matrices", action="store_true", help="each FILE is a symmetric matrix")
    parser.set_defaults(**_ONLY_FOR_SOLVERS)


def run(args: argparse.Namespace) -> int:
    from ..files import check_table_output

    is_study = args.each or args.matrices
    instances = _split_inputs(args) if is_study and args.solvers else {"": args}
    inputs = [path for one in instances.values() for path in common.input_paths(one)]
    if args.output:
        check_table_output(args.output, inputs)
    if args.methods:
        _emit(_compare_methods(args), args, inputs)
    else:
        _compare_solvers(args, instances, inputs, is_study)
    return 0


def _split_inputs(args: argparse.Namespace) -> dict[str, argparse.Namespace]:
    """The arguments as they would be for each input alone, under its name as it was typed."""
    if args.matrix or not args.files or len(set(args.files)) < len(args.files):
        raise InputError("--each and --matrices take one or more FILEs, each once, and no --matrix")
    instances = {}
    for text in args.files:
        path, _, k = text.rpartition("=")
        has_k = path and k.isdecimal() and not Path(text).exists()
        path, k = (path, int(k)) if has_k else (text, args.n_clusters)
        source = {"files": [], "matrix": path} if args.matrices else {"files": [path]}
        instances[text] = argparse.Namespace(**vars(args) | source | {"n_clusters": k})
    return instances


def _compare_solvers(
    args: argparse.Namespace,
    instances: dict[str, argparse.Namespace],
    inputs: list[str],
    is_study: bool,
) -> None:
    from ..compare import plot_comparison, plot_profile
    from ..compare.study import run_study
    from ..compare.summary import summarise
    from ..files import atomic_output, check_output

    if args.classes:
        raise InputError("--classes cannot be used with --solvers")
    if args.plot:
        check_output(args.plot, inputs)
        if Path(args.plot).suffix.lower() not in (".png", ".svg", ".pdf"):
            raise InputError(f"--plot writes .png, .svg or .pdf, not {args.plot}")
    study = run_study(
        {name: _read_instance(name, one) for name, one in instances.items()},
        args.solvers,
        n_seeds=args.seeds,
        warm=args.warm,
        time_limit=args.time_limit,
        random_state=args.seed,
    )
    table = study.runs if is_study else summarise(study)
    if len(table):
        _emit(table, args, inputs)
    if study.interrupted:
        raise KeyboardInterrupt
    if args.plot:
        with atomic_output(args.plot, inputs) as path:
            (plot_profile if is_study else plot_comparison)(table).savefig(path, dpi=150)


def _read_instance(name: str, args: argparse.Namespace) -> Any:
    from ..compare.instances import StudyInstance, naming

    with naming(name):
        data = common.read_input(args)
        k = common.fixed_cluster_count(args, data)
        return StudyInstance.of(data, k, args.target, args.loss)


def _emit(table: Any, args: argparse.Namespace, inputs: list[str]) -> None:
    if args.output or not sys.stdout.isatty():
        common.emit_table(table, args.output, inputs)
    else:
        print(_for_reading(table))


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
    if "instance" in table:
        table = table.set_index(["instance", "solver"])
    figures = table.drop(columns="message").dropna(axis=1, how="all")
    width = shutil.get_terminal_size().columns
    text = figures.to_string(float_format="{:.6g}".format, na_rep="", line_width=width)
    said = zip(table.index.get_level_values(-1), table["message"].fillna(""), strict=True)
    messages = dict.fromkeys(f"{name}: {message}" for name, message in said if message)
    return "\n".join([text, "", *messages]).rstrip()


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]
