"""The parts of a self-contained HTML page. Users' text is escaped, and long tables are cut."""

from base64 import b64encode
from collections.abc import Callable, Iterable, Mapping, Sequence
from html import escape
from importlib.resources import files
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ..files import atomic_output
from .style import cluster_colour, to_png

MODES = (
    "The runs fall into distinct solutions. Each row is the consensus of one such mode, and the "
    "consensus of all runs may be a blend of them."
)

_TABLE_ROWS = 60
_SENTENCES = 20
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def save_page(path: str | PathLike[str], title: str, parts: Iterable[str], summary: str) -> None:
    """Write the ``parts`` between a title and the summary of the run."""
    lines = [
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{title}</title>",
        f"<style>\n{(files(__package__) / 'page.css').read_text(encoding='utf-8')}</style>",
        f"<h1>{title}</h1>",
        *filter(None, parts),
        heading("Run", "The summary, as the command line prints it."),
        f"<pre>{escape(_clip(summary, 4000))}</pre>\n</html>\n",
    ]
    with atomic_output(path) as draft:
        draft.write_text("\n".join(lines), encoding="utf-8")


def tiles(figures: Mapping[str, str]) -> str:
    items = (f"<div><dt>{escape(k)}</dt><dd>{escape(v)}</dd></div>" for k, v in figures.items())
    return f"<dl>{''.join(items)}</dl>"


def heading(title: str, explanation: str) -> str:
    return f"<h2>{title}</h2>\n<p>{explanation}</p>"


def picture(figure: Figure, description: str) -> str:
    content = b64encode(to_png(figure)).decode()
    return f'<img alt="{escape(description)}" src="data:image/png;base64,{content}">'


def sentences(texts: Sequence[str], kind: str) -> str:
    items = [escape(_clip(sentence, 600)) for sentence in texts[:_SENTENCES]]
    if len(texts) > _SENTENCES:
        items.append(f"And {len(texts) - _SENTENCES:,} more.")
    return f'<ul class="{kind}"><li>{"</li><li>".join(items)}</li></ul>' if items else ""


def _name(name: object) -> str:
    return escape(_clip(str(name), 200))


def cluster_name(cluster: int) -> str:
    return f'<i style="background:{cluster_colour(cluster)}"></i>{cluster}'


def table(frame: pd.DataFrame, noun: str, name_row: Callable[[Any], str] = _name) -> str:
    """A table; of a long one, the two ends."""
    caption, half = "", _TABLE_ROWS // 4
    if len(frame) > _TABLE_ROWS:
        caption = f"<caption>The first and last {half} of {count(len(frame), noun)}.</caption>"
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


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length] + "…"
