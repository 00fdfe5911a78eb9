"""The experiment's files: each table as CSV for programs and as Markdown for people."""

import re
from pathlib import Path

import pandas as pd

from ..errors import InputError
from ..files import atomic_output, write_table
from .methods import VARIANTS
from .published import METHODS
from .results import Results

_TITLES = {
    "nmi": "NMI (Eq. 34), beside Table 10",
    "dunn_centroid": "Centroid Dunn index, beside Table 11",
    "dunn": "Dunn index (Eq. 35)",
}


def write_report(results: Results, folder: Path) -> None:
    """Write every file, even an empty one, so that none is left over from an earlier run."""
    write_table(results.records.set_index("set"), folder / "records.csv")
    write_table(results.solvers(), folder / "solvers.csv")
    pages = {"solvers": ["# Native beside IPOPT", _settings(results), _markdown(results.solvers())]}
    for score, title in _TITLES.items():
        write_table(results.table(score).reset_index("method"), folder / f"{score}.csv")
        write_table(results.means(score), folder / f"{score}_means.csv")
        pages[score] = [f"# {title}", _settings(results), *_sections(results, score)]
    if len(results.failures()):
        for page in pages.values():
            page += [
                "## Failed runs",
                _markdown(results.failures().reset_index(["method", "error"])),
            ]
    for name, parts in pages.items():
        with atomic_output(folder / f"{name}.md") as temporary:
            temporary.write_text("\n\n".join(parts) + "\n", "utf-8")


def means_table(results: Results, score: str) -> str:
    """The means over the sets, in Markdown."""
    means = results.means(score).dropna(axis=1, how="all")
    shown = pd.DataFrame(index=means.index)
    for name in means.columns:
        if not name.endswith("_error"):
            shown[name.replace("_", " ")] = _with_errors(means[name], means.get(f"{name}_error"))
    return _markdown(shown.rename(columns={"difference": "minus fcesqp"}))


def _settings(results: Results) -> str:
    records = results.records
    return (
        f"Sets: {records['set'].nunique()}. Repeats: {records['repeat'].nunique()}. Ensembles: "
        f"{results.ensembles}. Seed: {results.random_state}. ± gives one standard error. "
        "fsceoga is a stand-in; berikov, pwec and the voting methods are reconstructions."
    )


def _sections(results: Results, score: str) -> list[str]:
    table = results.table(score)
    methods = list(table.index.unique("method"))
    rows = {}
    for method in methods:
        own = table.xs(method, level="method")
        rows[method] = _with_errors(own["mean"], own["standard_error"])
        if own["published"].notna().any():
            rows[f"{method}, published"] = _with_errors(own["published"], None)
    sections = ["## Means over the sets", means_table(results, score)]
    sections += ["## Each set", _markdown(pd.DataFrame(rows).T.rename_axis("method"))]
    groups = {
        "the paper's methods": [method for method in methods if method in METHODS],
        "all methods but the ablations": [method for method in methods if method not in VARIANTS],
    }
    for title, group in groups.items():
        sections += [f"## Friedman test of {title}", _friedman(results, score, group)]
    return sections


def _friedman(results: Results, score: str, methods: list[str]) -> str:
    try:
        test = results.friedman(score, methods)
    except InputError as error:
        return f"Not run: {error}."
    ranks = test.mean_ranks.sort_values(kind="stable").map("{:.2f}".format)
    return (
        f"χ² = {test.statistic:.2f} with {len(methods) - 1} degrees of freedom on {test.n_sets} "
        f"sets; p = {test.p_value:.3g}.\n\n{_markdown(ranks.to_frame('mean rank (1 is best)'))}"
    )


def _with_errors(values: pd.Series, errors: pd.Series | None) -> pd.Series:
    text = values.map("{:.3f}".format)
    if errors is not None:
        text += errors.map(" ± {:.3f}".format).where(errors.notna(), "")
    return text.where(values.notna(), "")


def _markdown(frame: pd.DataFrame) -> str:
    """A table with its index first. Marks in the names of sets are escaped, to stay text."""

    def cell(value: object) -> str:
        text = f"{value:.6g}" if isinstance(value, float) else " ".join(str(value).split())
        return re.sub(r"([\\`*<>\[\]|&~$]|\b_|_\b)", r"\\\1", text)

    header = [frame.index.name or "", *frame.columns]
    rows = [header, ["---"] * len(header), *frame.itertuples()]
    return "\n".join(f"| {' | '.join(map(cell, row))} |" for row in rows)
