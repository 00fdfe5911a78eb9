"""The experiment's records, and the tables that follow from them."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from .._support.arguments import check_choice
from ..baselines.comparison import DEFAULT
from .methods import IPOPT
from .published import SUBSTITUTE, published
from .statistics import Friedman, friedman, over_repeats, over_sets

SCORES = ["nmi", "adjusted_rand", "dunn", "dunn_centroid", "xie_beni"]
COLUMNS = ["set", "repeat", "method", *SCORES, "objective", "status", "seconds", "notes", "error"]


@dataclass(frozen=True, eq=False)
class Results:
    """What `run_experiment` measured.

    IPOPT runs on fewer repeats than the other methods, so it appears only in `solvers`.

    Attributes:
        records: A row per set, repeat and method. A run that failed has an ``error`` and no scores.
    """

    records: pd.DataFrame
    ensembles: str
    random_state: int

    def table(self, score: str = "nmi") -> pd.DataFrame:
        """A row per set and method: the mean, its standard error, and the paper's figure."""
        values = self._values(score)
        means, errors = over_repeats(values)
        parts = {
            "repeats": values.groupby("set", sort=False).count(),
            "mean": means,
            "standard_error": errors,
            "published": published(score).reindex_like(means),
        }
        return pd.DataFrame({name: part.stack(future_stack=True) for name, part in parts.items()})

    def means(self, score: str = "nmi") -> pd.DataFrame:
        """A row per method: its mean over the sets, with and without the substitute halfring.

        ``difference`` is the method's mean minus the default's, paired by ensemble.
        """
        values = self._values(score)
        parts = {"mean": values}
        if DEFAULT in values:
            parts["difference"] = values.sub(values[DEFAULT], axis=0)
        sets = values.index.unique("set")
        if SUBSTITUTE in sets and len(sets) > 1:
            parts[f"mean_without_{SUBSTITUTE}"] = values.drop(index=SUBSTITUTE, level="set")
        table = pd.DataFrame(index=values.columns)
        for name, part in parts.items():
            means, errors = over_repeats(part)
            table[name], table[f"{name}_error"] = over_sets(means, errors)
            if name != "difference":
                table[f"published_{name}"] = published(score).reindex_like(means).mean(skipna=False)
        return table

    def friedman(self, score: str = "nmi", methods: Sequence[str] | None = None) -> Friedman:
        """The Friedman test on the sets' mean scores, among ``methods`` or all."""
        means = over_repeats(self._values(score))[0]
        if methods is not None:
            means = means[[check_choice(method, "method", means.columns) for method in methods]]
        return friedman(-means if score == "xie_beni" else means)

    def solvers(self) -> pd.DataFrame:
        """A row per set: native beside IPOPT, on the repeats that both finished.

        ``objective_ratio`` is native's objective over IPOPT's, so above 1 IPOPT did better.
        """
        done = self.records[self.records["error"] == ""]
        native, ipopt = (done[done["method"] == method] for method in (DEFAULT, IPOPT))
        both = native.merge(ipopt, on=["set", "repeat"], suffixes=("_native", "_ipopt"))
        both["converged"] = both["status_ipopt"].isin(["locally_optimal", "globally_optimal"])
        table = both.groupby("set", sort=False).agg(
            repeats=("repeat", "size"),
            ipopt_converged=("converged", "sum"),
            **{
                f"{name}_{solver}": (f"{name}_{solver}", "mean")
                for name in ("nmi", "objective")
                for solver in ("native", "ipopt")
            },
        )
        return table.assign(objective_ratio=table["objective_native"] / table["objective_ipopt"])

    def failures(self) -> pd.DataFrame:
        """A row per set, method and cause: how many runs failed."""
        failed = self.records[self.records["error"] != ""]
        return failed.groupby(["set", "method", "error"], sort=False).size().to_frame("runs")

    def _values(self, score: str) -> pd.DataFrame:
        """One score, with a row per set and repeat and a column per method."""
        check_choice(score, "score", SCORES)
        records = self.records[self.records["method"] != IPOPT]
        values = records.pivot(index=["set", "repeat"], columns="method", values=score)
        rows = pd.MultiIndex.from_frame(records[["set", "repeat"]].drop_duplicates())
        return values.reindex(index=rows, columns=records["method"].unique()).astype("float64")
