"""Cluster Iris ten times, and solve for the consensus with IPOPT."""

import argparse
import sys

from . import common

_SHOWN = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common.add_output_arguments(parser)


def run(args: argparse.Namespace) -> int:
    common.check_outputs(args, ())
    print("Clustering 150 iris flowers ten times, with FCM and k-means ...", file=sys.stderr)
    import pandas as pd
    from sklearn.datasets import load_iris

    from ..clusterers.generate import make_ensemble
    from ..pipeline import consensus

    iris = load_iris()
    species = pd.Series(iris.target_names[iris.target], name="species")
    ensemble = make_ensemble(iris.data, 3, n_members=10, members=["fcm", "kmeans"])
    print("Solving the Pyomo model of their consensus with IPOPT ...\n", file=sys.stderr)
    result = consensus(ensemble, 3, solver="ipopt")
    scores = result.scores(species)
    if args.output or args.json or args.report:
        common.emit(result, args, (), scores)
        return 0

    table = result.to_frame().assign(species=species).round(3)
    order = result.uncertainty.argsort(kind="stable")
    print(result.summary())
    print("\nThe flowers that it is least sure of:")
    print(table.iloc[order[::-1][:_SHOWN]].to_string())
    print("\nClusters against the species, which the method never saw:")
    print(pd.crosstab(species, table["label"]).to_string())
    print(common.describe_scores(scores))
    print("\nNext, on your own clusterings: fcesqp solve FILE -k 3 --report report.html")
    return 0
