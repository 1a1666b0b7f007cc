"""What a single cell of text means: a number, a name or a gap."""

import re

import pandas as pd

from study.config.table_options import NO_SETTINGS, ColumnOptions
from study.data.names import as_name

FEW_VALUES = 10  # so many distinct values may be codes or categories; more look like IDs or measurements

# Gaps in any column, in lower case.
GAPS = ("", "na", "n/a", "nan", "?", "<na>", "null")
# Gaps in a column of numbers. Among text, the further ones may be real answers.
NUMBER_GAPS = (*GAPS, "none", "missing", "n.a.", "-", "--", "\N{EN DASH}", "\N{EM DASH}", ".")
# What a spreadsheet shows for a formula that failed, in any language: #REF!, #NAME?, #¡VALOR!, #N/A, Err:502.
_SPREADSHEET_ERROR = re.compile(r"(?i)#[¡¿]?[^\W\d][\w/.]*[!?]|#N/?[ABDV]|Err:\d{3}")

_PLAIN_ID = "[A-Za-z0-9_-]*[0-9]"

DECIMAL_MARKS = (".", ",")
OTHER_MARK = {".": ",", ",": "."}  # where one is the decimal mark, the other may mark thousands
THOUSANDS_SPACERS = " \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}'\N{RIGHT SINGLE QUOTATION MARK}"
SYMBOLS = "%$€£"  # the units that need no setting
_MAX_WHOLE_FLOAT = 1e15  # beyond this, a float's last digits may not be those that were typed
# For `str.translate`: the true minus, and the full-width forms that East Asian keyboards give to digits and signs.
_FULL_WIDTH_OFFSET = 0xFEE0
_TO_ASCII = {ord("−"): "-"} | {ord(character) + _FULL_WIDTH_OFFSET: character for character in "0123456789.,+-<>%"}


def _number_pattern(mark: str) -> str:
    """The regular expression for a number with that decimal mark."""
    in_thousands = rf"[1-9][0-9]{{0,2}}(?:[{OTHER_MARK[mark]}{THOUSANDS_SPACERS}][0-9]{{3}})+"
    whole_part = rf"(?:{in_thousands}|[0-9]+)"
    digits = rf"(?:{whole_part}(?:[{mark}][0-9]*)?|[{mark}][0-9]+)"
    exponent = r"(?:[eE][+-]?[0-9]+)?"
    return rf"[+-]?{digits}{exponent}"


NUMBER_BY_MARK = {mark: re.compile(_number_pattern(mark)) for mark in DECIMAL_MARKS}
NUMBER = rf"(?:{_number_pattern('.')}|{_number_pattern(',')})"
_NUMBER_WITH_SYMBOL = re.compile(rf"[{SYMBOLS}]?{NUMBER}\s?[{SYMBOLS}]?")
# The start of a cell that gives a limit in place of a value, such as <0.3 or >= 90.
LIMIT_SIGN = re.compile(r"(?:(?P<below><=?|≤)|>=?|≥)\s*(?=[-+]?[.,]?[0-9])")
BELOW_LIMIT_WORD = re.compile(r"(?i)(<|below )? ?(l?lo[dq]|dl)|b[dq]l|blq|n\.? ?d\.?|not detect(ed|able)|undetect\w+")
ABOVE_LIMIT_WORD = re.compile(r"(?i)(>|above ) ?[a-z]+|uloq|alq")


def cell_text(cell: object, decimal: str | None = None) -> str:
    """Spell a typed cell as text. A whole number gets no decimal mark, and any other gets `decimal` or a point."""
    if not isinstance(cell, float):
        return str(cell).strip()
    if cell.is_integer() and abs(cell) < _MAX_WHOLE_FLOAT:
        return str(int(cell))
    return repr(float(cell)).replace(".", decimal or ".")


def in_ascii(cell: str) -> str:
    """The cell with plain digits and signs."""
    return cell if cell.isascii() else cell.translate(_TO_ASCII)


def is_number(cell: str) -> bool:
    """Tell whether a cell spells a number, with either decimal mark and perhaps a percent or currency sign.

    Examples
    --------
    >>> [is_number(cell) for cell in ("1.5", "1.200,5", "12 %", "4a")]
    [True, True, True, False]
    """
    return _NUMBER_WITH_SYMBOL.fullmatch(in_ascii(cell)) is not None


def gives_limit(cell: str) -> bool:
    """Tell whether a cell is a number after a sign such as < or >."""
    cell = in_ascii(cell)
    sign = LIMIT_SIGN.match(cell)
    return sign is not None and is_number(cell[sign.end() :])


def is_spreadsheet_error(cell: str) -> bool:
    """Tell whether a cell shows that a formula failed."""
    return _SPREADSHEET_ERROR.fullmatch(cell) is not None


def is_gap(cell: str) -> bool:
    """Tell whether a cell would be a gap in a column of numbers."""
    return cell.lower() in NUMBER_GAPS or is_spreadsheet_error(cell)


def as_text(column: pd.Series, rules: ColumnOptions = NO_SETTINGS) -> pd.Series:
    """Read a column's cells as names.

    A categorical column holds names that are no cells, such as those of folders. They stay as they are.

    Parameters
    ----------
    column : Series
        Cells of any type.
    rules : ColumnOptions, optional
        Which cells are gaps beside the usual `GAPS`, which of those are none, and whether 1.0 differs from 1.

    Returns
    -------
    Series of str
        The names, with NaN for gaps.

    Examples
    --------
    >>> as_text(pd.Series(["1.0", "n/a", "left", "-9"]), ColumnOptions(missing=["-9"])).tolist()
    ['1', nan, 'left', nan]
    """
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.astype("str").mask(column == "")
    if column.dtype == "str" and not rules.missing and column.str.fullmatch(_PLAIN_ID).all():
        return column  # which spares reading a million of them one by one
    codes, distinct = pd.factorize(column)
    names = [_name_or_gap(cell_text(cell), rules) for cell in distinct.tolist()]
    names.append(None)  # for the code −1, which pandas gives to its own gaps
    return pd.Series(pd.array(names, "str").take(codes), column.index, name=column.name)


def _name_or_gap(cell: str, rules: ColumnOptions) -> str | None:
    if cell and cell in rules.not_missing:
        return cell
    if cell.lower() in GAPS or cell in rules.missing or is_spreadsheet_error(cell):
        return None
    name = cell if rules.kind == "code" else as_name(cell)
    return None if name in rules.missing else name
