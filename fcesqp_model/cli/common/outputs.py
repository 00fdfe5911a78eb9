"""Writing a result: its table, JSON, report, summary and exit status."""

from __future__ import annotations

import argparse
import json
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...errors import InputError

if TYPE_CHECKING:
    import pandas as pd


Paths = Iterable[str | Path]


_JSON_FIELDS = (
    "n_clusters",
    "solver",
    "status",
    "feasible",
    "objective",
    "objective_error",
    "route",
    "notes",
    "violations",
    "sizes",
    "stability",
    "reliability",
    "weights",
    "agreement",
    "labels",
    "membership",
)


def check_outputs(args: argparse.Namespace, inputs: Paths) -> None:
    """Refuse ``-o`` and ``--report`` paths now, and not after a long solve."""
    from ...files import check_output, check_table_output

    if args.output:
        check_table_output(args.output, inputs, memberships=True)
    if args.report:
        check_output(args.report, inputs)
        if args.output and Path(args.output).resolve() == Path(args.report).resolve():
            raise InputError("-o and --report name the same file")


def emit(
    result: Any,
    args: argparse.Namespace,
    inputs: Paths,
    scores: Mapping[str, float] | None = None,
    groups: pd.Series | None = None,
) -> None:
    """Write a result's table, JSON and report as asked, and its summary to standard error."""
    check_outputs(args, inputs)
    if args.report:
        from ...report.page import save_report

        save_report(result, args.report, scores, groups)
    if args.output or not args.json:
        emit_table(with_ids(result.to_frame()), args.output, inputs)
    if args.json:
        print(json.dumps(json_fields(result, scores), default=str), flush=True)
    print(result.summary(), file=sys.stderr)
    if scores:
        print(describe_scores(scores), file=sys.stderr)


def exit_status(result: Any) -> int:
    """1 if the result breaks a constraint or its solver failed, and otherwise 0."""
    if getattr(result, "status", None) == "error":
        return 1
    return int(not getattr(result, "feasible", True) or bool(getattr(result, "violations", None)))


def describe_scores(scores: Mapping[str, float]) -> str:
    """One line for the scores against the true classes."""
    listed = ", ".join(f"{name} {value:.3f}" for name, value in scores.items())
    return f"Against the true classes: {listed}"


def emit_table(frame: pd.DataFrame, output: str | Path | None, inputs: Paths) -> None:
    """Write a table to ``output``, or as CSV to standard output."""
    from ...files import write_table

    write_table(frame, output, inputs)


def with_ids(frame: pd.DataFrame) -> pd.DataFrame:
    """A table of objects whose index is written as the column ``id``."""
    return frame.rename_axis("id") if frame.index.nlevels == 1 else frame


def json_fields(result: Any, scores: Mapping[str, float] | None) -> dict[str, Any]:
    """The fields that this kind of result has, with null for numbers that JSON lacks."""
    import numpy as np

    fields = {name: getattr(result, name) for name in _JSON_FIELDS if hasattr(result, name)}
    fields["ids"] = result.index
    if hasattr(result, "ensemble"):
        fields["members"] = result.ensemble.names
    if getattr(result, "k_scores", None) is not None:
        fields["k_scores"] = result.k_scores.to_dict()
    if scores:
        fields["scores"] = dict(scores)

    def plain(value: Any) -> Any:
        if isinstance(value, dict):
            return {str(key): plain(item) for key, item in value.items()}
        array = np.asarray(value)
        if array.dtype.kind == "f" and not np.isfinite(array).all():
            array = np.where(np.isfinite(array), array, np.array(None))
        return array.tolist()

    modes = {"modes": [mode.members for mode in result.modes]} if hasattr(result, "modes") else {}
    return plain(fields) | modes
