"""One self-contained HTML page about a consensus, whose size does not grow with the input."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from html import escape
from importlib.resources import files
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from ..files import atomic_output
from .plots import cluster_colour, plot, to_png
from .subject import Subject

_TABLE_ROWS = 60
_UNSURE_OBJECTS = 15
_SENTENCES = 20
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def save_report(
    result: Subject, path: str | PathLike[str], scores: Mapping[str, float] | None = None
) -> None:
    """Write the page, with any ``scores`` against the true classes."""
    with atomic_output(path) as draft:
        draft.write_text(_page(result, scores or {}), encoding="utf-8")


def _page(result: Subject, scores: Mapping[str, float]) -> str:
    title = f"Consensus of {_count(len(result.ensemble), 'clustering')}"
    parts = [
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{title}</title>",
        f"<style>\n{(files(__package__) / 'page.css').read_text(encoding='utf-8')}</style>",
        f"<h1>{title}</h1>",
        _key_figures(result, scores),
        _sentences(result.violations, "violations"),
        _sentences(result.notes, "notes"),
        _heading(
            "Clusters",
            "Each thin bar is an object. Its solid part is its membership in its own cluster, and "
            "the pale parts belong to the other clusters. Stability, from 0 to 1, is how firmly "
            "the members keep a cluster's objects together.",
        ),
        _picture(result, "membership", "Memberships of the objects, stacked"),
        _table(result.cluster_table(), "cluster", _cluster_name),
        _heading(
            "Fit",
            "The consensus P is chosen to make the right picture match the left one. Dark blocks "
            "on a pale ground mean clear clusters.",
        ),
        _picture(result, "coassociation", "The co-association matrix beside the fitted one"),
    ]
    if result.k_scores is not None:
        parts += [
            _heading("Number of clusters", "A higher score means more support in the ensemble."),
            _picture(result, "k", "The score of each number of clusters"),
        ]
    members = result.member_table()
    parts += [
        _heading(
            "Members",
            "Reliability is how much a member agrees with the other members. Weight is its share "
            "in the matrix that was fitted. Agreement is 1 if its labels are the consensus's.",
        ),
        _picture(result, "reliability", "Reliability, weight and agreement of each member"),
        _table(members.iloc[np.argsort(-np.asarray(result.reliability), kind="stable")], "member"),
        _heading(
            "Least certain objects",
            "Uncertainty runs from 0, for an object in one cluster only, to 1, for an object "
            "spread evenly over all.",
        ),
        _table(_least_certain(result), "object"),
        _heading("Run", "The summary, as the command line prints it."),
        f"<pre>{escape(_clip(result.summary(), 4000))}</pre>\n</html>\n",
    ]
    return "\n".join(filter(None, parts))


def _key_figures(result: Subject, scores: Mapping[str, float]) -> str:
    unplaced = int((result.labels < 0).sum())
    error = "" if result.objective_error is None else f" (estimate, ± {result.objective_error:.2g})"
    figures = {
        "Objects": f"{len(result.labels):,}",
        **({"Not placed": f"{unplaced:,}"} if unplaced else {}),
        "Clusters": f"{result.n_clusters:,}",
        f"Objective{error}": f"{result.objective:.4g}",
        f"Solver: {result.solver}": result.status.replace("_", " "),
        **({} if result.feasible else {"Constraints": "not met"}),
        **{f"Against the classes: {name}": f"{score:.3f}" for name, score in scores.items()},
    }
    tiles = (f"<div><dt>{escape(k)}</dt><dd>{escape(v)}</dd></div>" for k, v in figures.items())
    return f"<dl>{''.join(tiles)}</dl>"


def _least_certain(result: Subject) -> pd.DataFrame:
    placed = np.flatnonzero(result.labels >= 0)
    uncertainty = np.asarray(result.uncertainty)
    rows = placed[np.argsort(-uncertainty[placed], kind="stable")[:_UNSURE_OBJECTS]]
    membership, labels, each = result.membership[rows], result.labels[rows], np.arange(len(rows))
    columns = {"cluster": labels, "membership": membership[each, labels]}
    if result.n_clusters > 1:
        membership[each, labels] = -1
        columns |= {"next cluster": membership.argmax(1), "next membership": membership.max(1)}
    return pd.DataFrame(columns | {"uncertainty": uncertainty[rows]}, index=result.index[rows])


def _heading(title: str, explanation: str) -> str:
    return f"<h2>{title}</h2>\n<p>{explanation}</p>"


def _picture(result: Subject, kind: str, description: str) -> str:
    content = b64encode(to_png(plot(result, kind))).decode()
    return f'<img alt="{description}" src="data:image/png;base64,{content}">'


def _sentences(sentences: Sequence[str], kind: str) -> str:
    items = [escape(_clip(sentence, 600)) for sentence in sentences[:_SENTENCES]]
    if len(sentences) > _SENTENCES:
        items.append(f"And {len(sentences) - _SENTENCES:,} more.")
    return f'<ul class="{kind}"><li>{"</li><li>".join(items)}</li></ul>' if items else ""


def _name(name: object) -> str:
    return escape(_clip(str(name), 200))


def _cluster_name(cluster: int) -> str:
    return f'<i style="background:{cluster_colour(cluster)}"></i>{cluster}'


def _table(frame: pd.DataFrame, noun: str, name_row: Callable[[Any], str] = _name) -> str:
    """A table; of a long one, the two ends."""
    caption, half = "", _TABLE_ROWS // 4
    if len(frame) > _TABLE_ROWS:
        caption = f"<caption>The first and last {half} of {_count(len(frame), noun)}.</caption>"
        frame = frame.iloc[np.r_[:half, -half:0]]
    head = "".join(f"<th>{_name(name).replace('_', ' ')}</th>" for name in (noun, *frame.columns))
    rows = [
        f"<tr><th>{name_row(name)}</th>{''.join(f'<td>{_cell(v)}</td>' for v in values)}</tr>"
        for name, *values in frame.itertuples(name=None)
    ]
    if caption:
        rows.insert(half, f'<tr><th colspan="{frame.shape[1] + 1}">⋮</th></tr>')
    body = "\n".join(rows)
    return (
        f'<div class="scroll"><table>{caption}<thead><tr>{head}</tr></thead>\n'
        f"<tbody>\n{body}\n</tbody></table></div>"
    )


def _cell(value: object) -> str:
    if pd.isna(value):
        return "–"
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:,.1f}" if value >= 100 else f"{value:.{4 if 5e-5 < value < 0.01 else 3}f}"
    return f"{value:,}" if isinstance(value, int) else _name(value)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length] + "…"
