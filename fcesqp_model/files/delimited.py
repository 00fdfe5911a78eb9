"""CSV, TSV and other delimited text, split into cells."""

import csv
import io
import re
from collections import Counter
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ..errors import InputError
from .cells import is_number, trim

_HEAD = 60  # lines that decide the layout
_SEPARATORS = "\t;,|"  # on a tie the first wins: a semicolon file may be full of decimal commas
_PADDING = re.compile(r"\s*(```\w*|sep=.)?\s*")


def split_text(data: bytes, is_csv: bool) -> tuple[list[pa.ChunkedArray], str]:
    """The columns of text, from the first row of the table on, and the separator."""
    stream = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", newline="")
    lines = list(islice(stream, _HEAD))
    separator, width = _layout([line for line in lines if not _is_padding(line)], is_csv)
    first_lines, rows = _records(lines, separator)
    lines = [lines[first] for first in first_lines]
    start = next(
        (i for i, row in enumerate(rows) if len(row) == width and not _is_padding(lines[i])), None
    )
    if start is None:
        raise InputError("the file is empty")
    above = rows[start - 1] if start and width > 1 else []
    for number, row in enumerate(rows[:start], 1):
        data_like = row and all(map(is_number, row)) and len(row) != width - 1
        if len(row) > width or data_like or (number == start and 2 < len(row) < width - 1):
            raise _ragged(number, len(row), width)
    if separator == " ":
        data = re.sub(rb"(?m)^ +| +(?= |\r?$)", b"", data)
    columns = _parse(data, separator, width, first_lines[start])
    if any(blank in data for blank in {b" ", b"\t", b"\xc2\xa0"} - {separator.encode()}):
        columns = list(map(trim, columns))
    # R's write.table leaves the row names out of the header. Above two columns, such a header
    # is one cell, as a title is, and only the row below tells them apart.
    short_header = above and len(above) == width - 1 and not _is_padding(lines[start - 1])
    if short_header and (width > 2 or is_number(rows[start][1]) or is_number(rows[start][0])):
        trailing = not any(row[-1] for row in rows[start:] if row)  # the other way to be one short
        names = [*above, ""] if trailing else ["", *above]
        columns = [
            pa.chunked_array([[name.strip()], *column.chunks], column.type)
            for name, column in zip(names, columns, strict=True)
        ]
    return columns, separator


def _is_padding(line: str) -> bool:
    return bool(_PADDING.fullmatch(line))


def _records(lines: list[str], separator: str) -> tuple[list[int], list[list[str]]]:
    """The line on which each row starts, and the rows. A quoted cell may hold line breaks."""
    if separator == " ":
        lines = [line.strip() + "\n" for line in lines]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    starts, rows = [0], []
    for row in reader:
        rows.append(row)
        starts.append(reader.line_num)
    return starts[:-1], rows


def _layout(lines: list[str], is_csv: bool) -> tuple[str, int]:
    """The separator that splits the most lines evenly, and into how many fields."""
    best, best_count = (",", 1), 0
    spaced = lines and (not is_csv or all(map(is_number, lines[-1].split())))
    for separator in _SEPARATORS + " " * bool(spaced):
        widths = Counter(map(len, reversed(_records(lines, separator)[1])))
        for width, count in widths.most_common(1):
            if width > 1 and count > best_count and not (separator == " " and best_count):
                best, best_count = (separator, width), count
    return best


def _parse(data: bytes, separator: str, width: int, skip: int) -> list[pa.ChunkedArray]:
    ragged = []

    def on_ragged(row: pyarrow.csv.InvalidRow) -> str:
        if _is_padding(row.text.replace(separator, "")):
            return "skip"
        ragged.append(row)
        return "error"

    names, quoted = [str(j) for j in range(width)], b'"' in data
    try:
        columns = pyarrow.csv.read_csv(
            pa.BufferReader(data.rstrip() + b"\n" if width == 1 else data),
            # Only on one thread does a ragged row know its number.
            pyarrow.csv.ReadOptions(
                column_names=names, skip_rows=skip, use_threads=False, block_size=1 << 22
            ),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=quoted,
                ignore_empty_lines=width > 1,  # in a single column, an empty line is a missing cell
                invalid_row_handler=on_ragged,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        ).columns
    except pa.ArrowInvalid:
        if ragged:
            raise _ragged(ragged[0].number, ragged[0].actual_columns, width) from None
        raise
    # A quote left open in the last column swallows whole rows, and yet leaves none ragged.
    swallowed = f"\n([^\n]*[{separator}]){{{min(width - 1, 9)}}}"
    if quoted:
        row = pc.index(pc.match_substring_regex(columns[-1], swallowed), True).as_py()
        if row >= 0:
            raise InputError(f"a quotation mark in row {skip + row + 1} is not closed")
    return columns


def _ragged(number: int, found: int, width: int) -> InputError:
    return InputError(f"row {number} has {found} fields where the other rows have {width}")
