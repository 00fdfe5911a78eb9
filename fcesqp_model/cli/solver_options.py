"""The options that steer the solver and state side constraints."""

import argparse
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ..errors import InputError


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
    for option, end in (("--min-size", "smallest"), ("--max-size", "largest")):
        meaning = f"the {end} size of a cluster, or N,N,... for each"
        group.add_argument(option, type=_sizes, metavar="N", help=meaning)
    for option, kind in (("--capacity", "total"), ("--share", "mean")):
        group.add_argument(
            option,
            type=_limits,
            action="append",
            metavar="COLUMN=LOW:HIGH",
            help=f"limits on each cluster's {kind} of a column of --attributes; either may be "
            "left out, or be N,N,... for each cluster; may be repeated",
        )
    group.add_argument(
        "--attributes", metavar="FILE", help="a table with a row for each object, joined on the ids"
    )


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


def constraint_keywords(args: argparse.Namespace, index: Any = None) -> dict[str, Any]:
    """Keyword arguments for `consensus` and `solve_matrix`, on the objects in ``index``."""
    return {
        "must_link": args.must_link,
        "cannot_link": args.cannot_link,
        "known": args.known and dict(args.known),
        "min_size": args.min_size,
        "max_size": args.max_size,
        "constraints": _totals(args, index),
    }


def _totals(args: argparse.Namespace, index: Any) -> list[Any] | None:
    if bool(args.attributes) != bool(args.capacity or args.share):
        raise InputError(
            "--attributes FILE goes with --capacity or --share, which name its columns"
        )
    if not args.attributes:
        return None
    from ..files.attributes import read_attributes
    from ..formulation.totals import Capacity, Share

    kinds = ((Capacity, args.capacity), (Share, args.share))
    asked: list[Any] = [(kind, *limits) for kind, given in kinds for limits in given or ()]
    columns = read_attributes(args.attributes, [name for _, name, _, _ in asked], index, args.id)
    return [kind(columns[name], low, high, name) for kind, name, low, high in asked]


def _each(text: str, number: Callable[[str], float]) -> Any:
    """One limit, or a list with one for each cluster. An empty one is None."""
    limits = [number(part) if part.strip() else None for part in text.split(",")]
    return limits if len(limits) > 1 else limits[0]


def _sizes(text: str) -> Any:
    with suppress(ValueError):
        return _each(text, int)
    raise argparse.ArgumentTypeError(f"give a whole number, or one for each cluster, not {text!r}")


def _limits(text: str) -> tuple[str, Any, Any]:
    name, _, span = text.rpartition("=")
    with suppress(ValueError):
        low, high = span.split(":")
        if name:
            return name, _each(low, float), _each(high, float)
    raise argparse.ArgumentTypeError(
        f"give COLUMN=LOW:HIGH, COLUMN=LOW: or COLUMN=:HIGH, not {text!r}"
    )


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
