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
    from ..formulation.constraints import SideConstraints
    from ..formulation.export import check_format, describe_model, export_model
    from ..formulation.state import as_built, load_membership
    from ..model import build_model
    from ..solving.driver import solve_instance
    from ..solving.instance import Instance
    from ..solving.settings import Settings

    if args.output:
        check_format(args.output)
    data = common.read_input(args)
    model = build_model(
        data, common.fixed_cluster_count(args, data), target=args.target, loss=args.loss
    )
    problem, index = as_built(model).problem, as_built(model).index
    asked = SideConstraints.from_arguments(index, problem.n_clusters, **constraint_keywords(args))
    if asked is not None:
        asked.add_to(model, problem.weights)
    if not args.output:
        print(describe_model(model))
        return 0
    # The file carries the warm start, so that another solver reaches the same minimum as ours.
    start = solve_instance(Instance(problem), Settings("native"))[0].membership
    load_membership(model, problem, Instance(problem, asked).adapt(start))
    export_model(model, args.output, inputs=common.input_paths(args))
    return 0
