"""Text cells become numbers, labels or missing values."""

import math
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..ensemble.labels import EXACT_FLOATS
from ..errors import InputError

MISSING = ("", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "NULL", "null", "None")
FORMULA_START = r"[=+\-@\t\r]"

_SPREADSHEET_ERRORS = ("#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#SPILL!", "#VALUE!")
_GAP = "[\u00a0\u202f]"  # the no-break spaces that group thousands
_NUMBER = re.compile(
    rf"[-+−]?((\d+({_GAP}\d\d\d)*[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?\s?%?|[Ii]nf(inity)?)"
)
_THOUSANDS = r"^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$"
_SAMPLE = 50


def is_number(cell: str) -> bool:
    """Whether a cell is a number as people and programs write them."""
    return bool(_NUMBER.fullmatch(cell))


def trim(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Cells without the spaces around them, or the quotes that such spaces hid."""
    column = pc.utf8_trim_whitespace(column)
    if pc.any(pc.starts_with(column, '"')).as_py():
        column = pc.replace_substring_regex(column, r'^"([^"]*)"$', r"\1")
    return column


def mark_missing(column: pa.ChunkedArray, words: Sequence[str] = MISSING) -> pa.ChunkedArray:
    """Nulls in place of the cells that mean "missing"."""
    missing = pc.is_in(column, pa.array(words))
    if not pc.any(missing).as_py():
        return column
    # Not if_else, which garbles sliced text in some of the pyarrow versions that are supported.
    return column.take(pa.array(np.arange(len(column)), mask=missing.to_numpy()))


def to_values(column: pa.ChunkedArray, name: object, decimal_comma: bool) -> pd.Series:
    """The column as integers or floats if every cell is one, and otherwise as text.

    Integers with leading zeros, or with too many digits for 64 bits, are codes and stay text.
    """
    plain, numbers = column, _cast(column)  # the usual case: nothing but plain numbers
    if numbers is None:
        column = mark_missing(column)
        plain, numbers = column, _cast(column)
    if numbers is None and _starts_with_numbers(column):
        plain = _plain_numbers(column, name, decimal_comma)
        numbers = _cast(plain)
    if numbers is not None and not _are_codes(plain, numbers):
        return to_series(numbers)
    row = pc.index(pc.is_in(column, pa.array(_SPREADSHEET_ERRORS, column.type)), True).as_py()
    if row >= 0:
        raise InputError(
            f"column {name!r} holds the spreadsheet error {column[row]} in data row {row + 1}"
        )
    return column.to_pandas()


def are_subclusters(column: pa.ChunkedArray, decimal_comma: bool) -> bool:
    """Whether cells are labels such as "1,0" and "1,1", as Scanpy numbers a cluster's parts."""
    if not pc.any(pc.ends_with(column, ",0")).as_py():
        return False
    cells = pc.unique(mark_missing(column)).drop_null().to_pylist()
    if not all(re.fullmatch(r"\d+(,(0|[1-9]\d*))?|-1", cell) for cell in cells):
        return False
    if not all("," in cell for cell in cells):  # as decimals, 1,0 would stand beside 2,0, not 2
        return True
    whole = all(cell.endswith(",0") for cell in cells)  # integers that passed through floats
    return not (decimal_comma or whole) and len(cells) <= max(20, 2 * math.isqrt(len(column)))


def to_series(numbers: pa.ChunkedArray) -> pd.Series:
    """Numbers in pandas, where integers beside a gap become floats unless that loses digits."""
    if not has_long_integers(numbers):
        return numbers.to_pandas()
    exact = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}
    return pd.Series(exact[numbers.type].__from_arrow__(numbers))


def has_long_integers(column: pa.ChunkedArray) -> bool:
    """Whether a column has gaps, and integers that would lose digits as floats."""
    return pa.types.is_integer(column.type) and column.null_count > 0 and _is_long(column)


def to_ids(column: pa.ChunkedArray) -> pd.Index:
    """Ids exactly as written: integers only if that loses nothing, and ``NA`` is a name."""
    column = mark_missing(column, [""])
    if _starts_with_numbers(column):
        whole = column
        if pc.any(pc.ends_with(column, ".0")).as_py():  # integers that passed through floats
            whole = pc.replace_substring_regex(column, r"\.0$", "")
        numbers = _cast(whole)
        exact = numbers is not None and pa.types.is_integer(numbers.type)
        if exact and pc.cast(numbers, column.type).equals(whole):
            return pd.Index(numbers.to_pandas())  # type: ignore[union-attr]
    if pc.any(pc.starts_with(column, "'")).as_py():  # undo the guard that our own CSV files have
        column = pc.replace_substring_regex(column, f"^'({FORMULA_START})", r"\1")
    return pd.Index(column.to_pandas())


def _is_long(numbers: pa.ChunkedArray) -> bool:
    return any(abs(end or 0) >= EXACT_FLOATS for end in pc.min_max(numbers).as_py().values())


def _starts_with_numbers(column: pa.ChunkedArray) -> bool:
    return all(map(is_number, column.drop_null()[:_SAMPLE].to_pylist()))


def _cast(column: pa.ChunkedArray) -> pa.ChunkedArray | None:
    for kind in (pa.int64(), pa.float64()):
        try:
            pc.cast(column[:_SAMPLE], kind)  # a cast that fails is slow, so fail on a few cells
            return pc.cast(column, kind)
        except pa.ArrowInvalid:
            continue
    return None


def _plain_numbers(column: pa.ChunkedArray, name: object, decimal_comma: bool) -> pa.ChunkedArray:
    """Cells without percent signs, gaps, typographic minus signs and decimal commas."""
    commas = column.filter(pc.match_substring(column, ","))
    if not decimal_comma and pc.all(pc.match_substring_regex(commas, _THOUSANDS)).as_py():
        raise InputError(
            f"in column {name!r}, the comma in {commas[0]} could mark thousands or decimals: "
            "save the numbers with a decimal point and no thousands separator"
        )
    column = pc.replace_substring_regex(column, _GAP, "")
    column = pc.replace_substring(pc.utf8_rtrim(column, "% "), "−", "-")
    return pc.replace_substring(column, ",", ".")


def _are_codes(column: pa.ChunkedArray, numbers: pa.ChunkedArray) -> bool:
    if not pa.types.is_integer(numbers.type):
        return _is_long(numbers) and pc.all(pc.match_substring_regex(column, r"^-?\d+$")).as_py()
    several_digits = pc.greater(pc.binary_length(column), 1)
    if not pc.any(several_digits).as_py():
        return False
    return bool(pc.any(pc.and_(several_digits, pc.starts_with(column, "0"))).as_py())
