"""Where a table starts in a grid of cells, and whether its first row names the columns."""

import re
import warnings
from collections.abc import Hashable, Sequence
from itertools import pairwise
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..ensemble.columns import is_id_name
from ..errors import FcesqpWarning, InputError
from .cells import MISSING, is_number

Row = Sequence[str]

_HEAD_ROWS, _HEAD_COLUMNS = 500, 60  # the corner of a grid that decides where its header is
_TITLE_ROWS = 20
_TOTAL = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.IGNORECASE)


def cut_table(
    grid: list[pa.ChunkedArray], header: bool | None, source: Path | None
) -> tuple[Sequence[Hashable], list[pa.ChunkedArray]]:
    """The column names and the cells below them, less titles and empty margins."""
    grid = [column for column in grid if _holds_text(column)]
    if not grid:
        raise InputError("the file is empty")
    corner = [column[:_HEAD_ROWS].to_pylist() for column in grid[:_HEAD_COLUMNS]]
    start, header = _find_start(list(zip(*corner, strict=True)), header, source)
    end = len(grid[0])
    while len(grid) > 1 and not any(column[end - 1].as_py() for column in grid):
        end -= 1
    _refuse_totals([column[end - 1].as_py() for column in grid])
    grid = [column[start:end] for column in grid]
    grid = [column for column in grid if _holds_text(column)]
    if not header:
        return pd.RangeIndex(len(grid)), grid
    names = [re.sub(r"\s*[\r\n]\s*", " ", column[0].as_py()) for column in grid]
    names = [name or f"column_{j + 1}" * bool(j) for j, name in enumerate(names)]
    return names, [column[1:] for column in grid]


def _find_start(rows: Sequence[Row], header: bool | None, source: Path | None) -> tuple[int, bool]:
    """The table's first row, below any title, and whether that row is a header.

    Args:
        rows: The grid's first rows.
        header: The user's answer, or None to judge from the cells.
        source: The file to name in a warning if the cells leave room for doubt; None for none.
    """
    filled = [i for i, row in enumerate(rows) if any(row)]
    start = filled[0]
    if header is not False:
        below = next((i for i in filled[:_TITLE_ROWS] if not _is_title(rows, i)), start)
        if below > start:
            named, sure = _judge(rows[below], rows[below + 1 :])
            is_title = sum(map(bool, rows[start])) == 1 and not any(rows[below - 1])
            start = below if sure and (named or (is_title and not header)) else start
    if header is None:
        header, sure = _judge(rows[start], rows[start + 1 :])
        if source and not sure:
            taken, other = ("the header", "no") if header else ("an object", "yes")
            warnings.warn(
                f"{source}: the first row ({', '.join(rows[start][:5])}) is read as {taken}; "
                f"if it is not, pass --header {other} (header={not header} in Python)",
                FcesqpWarning,
                stacklevel=2,
            )
    if header:
        _refuse_second_header(rows[start + 1 :])
    return start, header


def _refuse_totals(last_row: Row) -> None:
    """Refuse a last row that sums up the others."""
    first, *others = [cell for cell in last_row if cell] or [""]
    if _TOTAL.fullmatch(first) and any(map(is_number, others)):
        raise InputError(f"the last row, {first!r}, sums up the others: remove it")


def _holds_text(column: pa.ChunkedArray) -> bool:
    return bool(column[-1].as_py() or pc.max(pc.binary_length(column)).as_py())


def _is_word(cell: str) -> bool:
    return cell not in MISSING and not is_number(cell)


def _is_title(rows: Sequence[Row], i: int) -> bool:
    """Whether a row lies above the header, is too empty to be it, or is a note set off from it."""
    cells = [cell for cell in rows[i] if cell]
    if not any(map(_is_word, cells)):
        return False
    if i + 1 < len(rows) and "id" in map(str.lower, rows[i + 1]) and all(rows[i + 1]):
        return "id" not in map(str.lower, cells)
    set_off = any(not any(row) for row in rows[i + 1 : i + 6]) and cells[0].endswith(":")
    fullest = max(sum(map(bool, row)) for row in rows[i : i + _TITLE_ROWS])
    return set_off or len(cells) < fullest - 1 or (len(cells) == 1 < fullest and bool(rows[i][0]))


def _judge(first: Row, rest: Sequence[Row]) -> tuple[bool, bool]:
    """Whether ``first`` is a header, and whether that is certain."""
    columns = [[row[j] for row in rest if row[j] not in MISSING] for j in range(len(first))]
    numeric = [bool(cells) and 2 * sum(map(is_number, cells)) > len(cells) for cells in columns]
    unique = [len(set(cells)) == len(cells) for cells in columns]
    recurs = [cell in cells for cell, cells in zip(first, columns, strict=True)]
    for cell, is_numeric, again in zip(first, numeric, recurs, strict=True):
        if _is_word(cell) and not again and (is_numeric or is_id_name(cell)):
            return True, True
    if not first[0] and unique[0] and all(first[1:]) and len(first) > 1:  # above row names
        return True, True
    # A word above words that all differ may be a name or an id, so the other columns decide.
    ids = [j for j, cell in enumerate(first[:2]) if unique[j] and _is_word(cell) and not recurs[j]]
    others = [j for j in range(len(first)) if j not in ids] or [len(first) - 1]
    cells, recurs = [first[j] for j in others], [recurs[j] for j in others]
    columns = [columns[j] for j in others]
    if any(map(_is_word, cells)):
        words = [again for cell, again in zip(cells, recurs, strict=True) if _is_word(cell)]
        if not any(words):
            return _judge_new_words(cells, columns, recurs)
        named = 2 * sum(words) < len(words)
        return named, not named and not all(map(_is_whole, cells))  # fractions name no columns
    return _judge_numbers(cells, columns, recurs)


def _judge_new_words(
    cells: Row, columns: Sequence[Row], recurs: Sequence[bool]
) -> tuple[bool, bool]:
    """Words that no other row has are names, or else an object alone in its population."""
    at = [j for j, cell in enumerate(cells) if is_number(cell)]
    fractions = [j for j in at if not all(map(_is_whole, columns[j]))]
    shares = pd.to_numeric(pd.Series([cells[j] for j in fractions], dtype=object), errors="coerce")
    if len(shares) > 1 and abs(shares.sum() - 1) < 0.02:
        return False, True
    if len(at) > 1 and not fractions and all(recurs[j] for j in at):
        labels = _judge_numbers([cells[j] for j in at], [columns[j] for j in at], [True] * len(at))
        return labels != (False, True), True
    return True, all(_is_whole(cells[j]) for j in fractions)


def _judge_numbers(cells: Row, columns: Sequence[Row], recurs: Sequence[bool]) -> tuple[bool, bool]:
    """Numbers name columns too: pandas' 0, 1, 2, or years, or cluster counts."""
    if len(cells) < 2 or not any(columns):
        return False, True
    if not all(re.fullmatch(r"[0-9]+(\.[0-9]+)?", cell) for cell in cells):
        return False, True
    if all(map(_counts_clusters, cells, columns)):
        # An object may well be in the last cluster of members that all have as many.
        return len(set(cells)) > 1 or not any(recurs), False
    if not all(float(a) < float(b) for a, b in pairwise(cells)):
        return False, True
    counter = list(cells) == [str(j) for j in range(len(cells))]
    if any(not _is_whole(cell) for column in columns for cell in column):
        whole = all(cell.isdigit() for cell in cells)
        return whole, not whole or (counter and len(cells) > 2)
    if all(recurs):
        return False, not counter and len(cells) < 3  # few rows of labels rise all the way
    return True, False


def _counts_clusters(cell: str, labels: Row) -> bool:
    """Whether a cell is the number of clusters in a column that numbers them from 0 or 1."""
    numbers = {int(label) for label in labels if label.isdecimal()}
    if not cell.isdecimal() or len(numbers) < 2 or not all(map(_is_whole, labels)):
        return False
    return int(cell) == max(numbers) + (0 in numbers)


def _is_whole(cell: str) -> bool:
    return not is_number(cell) or bool(re.fullmatch(r"-?[0-9]+([.,]0*(e\+00)?)?", cell))


def _refuse_second_header(rows: Sequence[Row]) -> None:
    """Refuse a row of words above columns that otherwise hold numbers."""
    if len(rows) < 3:
        return
    first, *rest = rows
    numeric = [
        cell
        for j, cell in enumerate(first)
        if any(is_number(row[j]) for row in rest) and not any(_is_word(row[j]) for row in rest)
    ]
    words = [cell for cell in numeric if _is_word(cell)]
    if words and not any(map(is_number, numeric)) and (len(words) > 1 or not first[0]):
        raise InputError(
            f"the row below the header holds text ({words[0]!r}) above numbers, like a row of "
            "units or a second header: keep one header row"
        )
