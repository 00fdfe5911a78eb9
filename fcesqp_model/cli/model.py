"""Print the optimisation model, or export it as NL, LP, GAMS or LaTeX."""

import argparse

from . import common
from .solver_options import add_constraint_arguments, constraint_keywords


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common.add_input_arguments(parser)
    parser.add_argument(
        "-o", "--output", metavar="FILE", help="write a .nl, .lp, .gms, .tex or .txt file"
    )
    add_constraint_arguments(parser)


def run(args: argparse.Namespace) -> int:
    from ..formulation.export import check_format, describe_model, export_model
    from ..model import build_model
    from ..solving.exporting import prepare_for_export

    if args.output:
        check_format(args.output)
    data = common.read_input(args)
    asked = constraint_keywords(args, data.index)
    model = build_model(
        data, common.fixed_cluster_count(args, data), target=args.target, loss=args.loss
    )
    prepare_for_export(model, data.index, asked, with_start=bool(args.output))
    if args.output:
        export_model(model, args.output, inputs=common.input_paths(args))
    else:
        print(describe_model(model))
    return 0
