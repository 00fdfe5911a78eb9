"""Rerun the paper's experiment: every method on repeated ensembles of labelled data sets."""

import argparse
import sys


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "folder",
        nargs="?",
        metavar="FOLDER",
        help="CSV files of numeric features and a class column (default: scikit-learn's sets)",
    )
    add(
        "-o",
        "--output",
        required=True,
        metavar="OUT",
        help="folder for the tables; a run that was interrupted resumes from it",
    )
    add("--methods", type=_names, metavar="A,B", help="methods to compare (default: all)")
    add("--sets", type=_names, metavar="A,B", help="file names without .csv (default: all)")
    add("--repeats", type=int, default=40, metavar="N", help="ensembles per set (default: 40)")
    add(
        "--ipopt-repeats",
        type=int,
        default=5,
        metavar="N",
        help="repeats on which IPOPT runs too, if objects x classes <= 1300 (default: 5)",
    )
    add(
        "--ensembles",
        choices=["mixed", "fcm"],
        default="mixed",
        help="half FCM and half k-means, or all FCM (default: mixed)",
    )
    add("--class-column", default="class", metavar="NAME", help="(default: class)")
    add("--seed", type=int, default=0, metavar="N", help="random seed (default: 0)")
    add("--jobs", type=int, default=-1, metavar="N", help="processes (default: one per core)")


def run(args: argparse.Namespace) -> int:
    from ..experiment import run_experiment
    from ..experiment.report import means_table

    results = run_experiment(
        args.folder,
        args.output,
        methods=args.methods,
        sets=args.sets,
        repeats=args.repeats,
        ipopt_repeats=args.ipopt_repeats,
        ensembles=args.ensembles,
        class_column=args.class_column,
        random_state=args.seed,
        n_jobs=args.jobs,
    )
    print(means_table(results, "nmi"))
    print(f"Above is the mean NMI. All tables are in {args.output}.", file=sys.stderr)
    failures = results.failures()["runs"]
    for (name, method, cause), count in failures.items():
        print(f"{method} failed on {count} of the repeats of {name}: {cause}", file=sys.stderr)
    return 1 if len(failures) else 0


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]
