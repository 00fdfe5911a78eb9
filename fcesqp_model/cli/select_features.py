"""Search for the few features that cluster best, by NSGA-II and fuzzy c-means."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError
from . import common
from .cluster import add_table_arguments, describe_features, read_table, table_paths

if TYPE_CHECKING:
    import pandas as pd

    from ..nsga import NSGAFuzzyCMeans

_PICTURES = (".png", ".svg", ".pdf")
_COUNTS = {
    "n_clusters": (None, "fix the number of clusters (default: search it)"),
    "max_clusters": (10, "the most clusters to try (default: 10)"),
    "min_features": (2, "the fewest features in a solution (default: 2)"),
    "population": (None, "solutions in each generation (default: 100; 200 for Xie-Beni)"),
    "generations": (None, "the length of the search (default: 50; 200 for Xie-Beni)"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_table_arguments(parser)
    group = parser.add_argument_group("search")
    for name, (default, text) in _COUNTS.items():
        flags = ["-k"] * (name == "n_clusters") + [f"--{name.replace('_', '-')}"]
        group.add_argument(*flags, type=int, default=default, metavar="N", help=text)
    group.add_argument(
        "--index-on",
        choices=("relevant", "selected", "all"),
        default="relevant",
        help="judge clusters by the WB index on the features that are not noise (the default), or "
        "by the Xie-Beni index on the selected features (the paper's objective) or on all",
    )
    group.add_argument("--seed", type=int, default=0, help="the random seed (default: 0)")
    group = parser.add_argument_group("output")
    group.add_argument(
        "-o", "--output", metavar="FILE", help="write the Pareto set here, not to standard output"
    )
    group.add_argument(
        "--ensemble",
        metavar="FILE",
        help="write each solution's memberships, as an ensemble for fcesqp solve",
    )
    group.add_argument("--plot", metavar="FILE", help="draw the Pareto set to .png, .svg or .pdf")


def run(args: argparse.Namespace) -> int:
    from ..clusterers.columns import listed
    from ..files import atomic_output
    from ..metrics import adjusted_rand
    from ..nsga import NSGAFuzzyCMeans

    inputs = table_paths(args)
    _check_outputs(args, inputs)
    table, labels = read_table(args)
    classes = labels.get(args.classes)
    counts = {name: getattr(args, name) for name in _COUNTS}
    search = NSGAFuzzyCMeans(**counts, index_on=args.index_on, random_state=args.seed).fit(table)
    describe_features(table[search.features_])
    if search.noise_features_:
        print(f"Left out as noise: {listed(search.noise_features_)}.", file=sys.stderr)
    pareto = search.pareto_table()
    if classes is not None:
        pareto.insert(5, "ari", [adjusted_rand(classes, s.labels) for s in search.pareto_])
    if args.plot:
        with atomic_output(args.plot, inputs) as draft:
            search.plot().savefig(draft, dpi=150)
    if args.ensemble:
        common.emit_table(_as_ensemble_table(search, table.index), args.ensemble, inputs)
    common.emit_table(pareto.reset_index(), args.output, inputs)
    best = search.best_
    print(
        f"Solutions on the Pareto set: {len(pareto)}. Picked: K = {best.n_clusters} with "
        f"{best.n_features} of {len(search.features_)} features.",
        file=sys.stderr,
    )
    return 0


def _check_outputs(args: argparse.Namespace, inputs: list[str]) -> None:
    """Refuse bad paths now, and not after a long search."""
    from ..files import check_output, check_table_output

    for path in filter(None, (args.output, args.ensemble)):
        check_table_output(path, inputs)
    if (
        args.output
        and args.ensemble
        and Path(args.output).resolve() == Path(args.ensemble).resolve()
    ):
        raise InputError("-o and --ensemble name the same file")
    if args.plot:
        check_output(args.plot, inputs)
        if Path(args.plot).suffix.lower() not in _PICTURES:
            raise InputError(f"cannot draw to {args.plot}: use {', '.join(_PICTURES)}")


def _as_ensemble_table(search: NSGAFuzzyCMeans, index: pd.Index) -> pd.DataFrame:
    from ..ensemble import Ensemble

    members = {f"solution_{n}": solution for n, solution in enumerate(search.pareto_)}
    return Ensemble(members, index=index).to_frame()
