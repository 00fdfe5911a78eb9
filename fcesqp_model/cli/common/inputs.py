"""Reading what the arguments name: the ensemble or matrix, and its classes and groups."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from ...ensemble import Ensemble


def layout_keywords(args: argparse.Namespace) -> dict[str, Any]:
    """Keyword arguments for the readers in `files`."""
    return {"id_column": args.id, "header": args.header and args.header == "yes"}


def input_paths(args: argparse.Namespace) -> list[str]:
    """Every file and folder that the command reads, which no output may replace."""
    return [path for path in (*args.files, args.matrix, *side_paths(args)) if path]


def side_paths(args: argparse.Namespace) -> list[str]:
    """The files that say more about the objects: classes, groups and attributes."""
    return [path for path in (*label_sources(args), getattr(args, "attributes", None)) if path]


def label_sources(args: argparse.Namespace) -> list[str]:
    """The files or columns that ``--classes`` and ``--groups`` name."""
    return [source for name in ("classes", "groups") if (source := getattr(args, name, None))]


def read_input(args: argparse.Namespace) -> Ensemble | pd.DataFrame:
    """The ensemble, carrying any ``--weights``, or the ``--matrix`` as a DataFrame."""
    if bool(args.files) == bool(args.matrix):
        raise InputError("give either ensemble files or --matrix FILE")
    from ...files import read_ensemble, read_matrix

    if args.matrix:
        if args.n_clusters == "auto" or args.weights is not None or args.target != "matched":
            raise InputError("-k auto, --weights and --target need an ensemble, not --matrix")
        return read_matrix(args.matrix, **layout_keywords(args))
    return read_ensemble(
        args.files,
        members=args.members,
        ignore=[*args.ignore, *_label_names(args)],
        noise=args.noise,
        weights=args.weights,
        **layout_keywords(args),
    )


def fixed_cluster_count(args: argparse.Namespace, data: Any) -> int:
    """``-k`` as a number, for the commands that cannot choose it themselves."""
    if args.n_clusters != "auto":
        return args.n_clusters
    from ...preprocessing import cluster_count_scores

    k = int(cluster_count_scores(data).idxmax())
    print(f"K = {k} (chosen automatically)", file=sys.stderr)
    return k


def read_labels(source: str | None, args: argparse.Namespace, index: pd.Index) -> pd.Series | None:
    """The ``--classes`` or ``--groups`` of the objects in ``index``, if any were asked for."""
    from ...files import read_classes

    if source is None:
        return None
    gaps = source != args.classes
    return read_classes(source, index, args.files, gaps=gaps, **layout_keywords(args))


def _label_names(args: argparse.Namespace) -> Iterator[str]:
    """The classes and groups that lie among the members: as columns, or as files in a folder."""
    folders = [Path(path).resolve() for path in args.files if Path(path).is_dir()]
    for source in label_sources(args):
        if not Path(source).is_file():
            yield source
            continue
        file = Path(source).parent.resolve() / Path(source).name
        yield from (file.relative_to(f).as_posix() for f in folders if file.is_relative_to(f))
