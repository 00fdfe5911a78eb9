"""Give new objects their memberships in a saved consensus."""

import argparse
import sys

from . import common


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("fit", metavar="FIT", help="a file that solve --save wrote")
    parser.add_argument(
        "files", nargs="+", metavar="FILE", help="what the same members say of the new objects"
    )
    common.add_layout_arguments(parser)
    parser.add_argument("-o", "--output", metavar="FILE", help="write the table to this file")


def run(args: argparse.Namespace) -> int:
    from .._support.labelling import labels_of, membership_frame
    from ..files import check_table_output, read_new_rows
    from ..result.saved import load

    inputs = [args.fit, *args.files]
    if args.output:
        check_table_output(args.output, inputs, memberships=True)
    fit = load(args.fit)
    rows = read_new_rows(args.files, fit.members, **common.layout_keywords(args))
    membership = fit.predict_proba(rows)
    labels = labels_of(membership)
    table = membership_frame(labels, membership, rows.index)
    common.emit_table(common.with_ids(table), args.output, inputs)
    unplaced = int((labels < 0).sum())
    missed = f"; no member placed {unplaced:,} of them (label -1)" if unplaced else ""
    print(f"{len(labels):,} objects in {fit.n_clusters} clusters{missed}", file=sys.stderr)
    return 0
