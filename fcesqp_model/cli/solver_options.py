"""The options that steer the solver and state side constraints."""

import argparse
from contextlib import suppress
from typing import Any


def add_solver_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("solver")
    group.add_argument(
        "--solver",
        default="auto",
        metavar="NAME",
        help="a name from fcesqp solvers (default: auto, which is ipopt if small, else native)",
    )
    group.add_argument(
        "--n-init", type=int, default=1, metavar="N", help="keep the best of N runs (default: 1)"
    )
    group.add_argument(
        "--option",
        type=_option,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="passed to the solver untouched; may be repeated",
    )
    group.add_argument("--log", action="store_true", help="show the solver's own log")
    add_run_arguments(group)
    group.add_argument("--jobs", type=int, metavar="N", help="runs at once; -1 for all cores")


def add_run_arguments(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--time-limit", type=float, metavar="SECONDS", help="then return the best point so far"
    )
    parser.add_argument("--seed", type=int, default=0, help="the random seed (default: 0)")


def add_constraint_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "side constraints", "Objects are named by id, or without ids by row from 0."
    )
    for option, meaning in (("--must-link", "share a cluster"), ("--cannot-link", "stay apart")):
        group.add_argument(
            option,
            type=lambda text: text.split(","),
            action="append",
            metavar="ID,ID",
            help=f"objects that {meaning}; may be repeated",
        )
    group.add_argument(
        "--known",
        type=_known,
        action="append",
        metavar="ID=CLUSTER",
        help="an object's cluster from 0, or its memberships as ID=0.7,0.3; may be repeated",
    )
    group.add_argument("--min-size", type=int, metavar="N", help="the smallest size of a cluster")
    group.add_argument("--max-size", type=int, metavar="N", help="the largest size of a cluster")


def solver_keywords(args: argparse.Namespace) -> dict[str, Any]:
    """Keyword arguments for `consensus` and `solve_matrix`."""
    return {
        "solver": args.solver,
        "n_init": args.n_init,
        "time_limit": args.time_limit,
        "solver_options": dict(args.option) or None,
        "log": args.log,
        "random_state": args.seed,
        "n_jobs": args.jobs,
    }


def constraint_keywords(args: argparse.Namespace) -> dict[str, Any]:
    """Keyword arguments for `consensus` and `solve_matrix`."""
    return {
        "must_link": args.must_link,
        "cannot_link": args.cannot_link,
        "known": args.known and dict(args.known),
        "min_size": args.min_size,
        "max_size": args.max_size,
    }


def _option(text: str) -> tuple[str, int | float | str]:
    name, _, value = text.partition("=")
    if not name or not value:
        raise argparse.ArgumentTypeError(f"give NAME=VALUE, not {text!r}")
    for number in (int, float):
        with suppress(ValueError):
            return name, number(value)
    return name, value


def _known(text: str) -> tuple[str, int | list[float]]:
    name, _, value = text.rpartition("=")
    with suppress(ValueError):
        if name:
            return name, [float(part) for part in value.split(",")] if "," in value else int(value)
    raise argparse.ArgumentTypeError(f"give ID=CLUSTER or ID=0.7,0.3, not {text!r}")
