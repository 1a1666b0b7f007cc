"""What a user should know of the roles and kinds that the reader gave to columns."""

from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np

from study.config.spec import TableOptions
from study.readers.remarks import Remark, set_flag
from study.readers.tables.cells import as_text, gives_limit
from study.readers.tables.columns.id_columns import IDS, MANY_CATEGORIES, NUMBERS_IN_TEXT
from study.readers.tables.columns.ticks import tick_lists, ticks_warning
from study.readers.tables.columns.units import mostly_measurements_in_text
from study.readers.tables.table import Table
from study.wording import listed

NAMED = 20  # columns in a note
EMPTY = "empty"  # a reason to leave a column out, beside those of `non_feature_kind`
MAX_CODE_LETTERS = 5
MIN_MIXED_SHARE = 0.5  # of numbers in a column of text, for a note
_ON_NUMBERS_IN_TEXT = "table.unit strips or converts units; a cell with two numbers must be split into two columns."


def left_out_notes(table: Table, left_out: Mapping[str, Sequence[str]]) -> Iterator[Remark]:
    """Name the columns that were left out, by the reason."""
    for reason, names in left_out.items():
        text = f"Left out as {reason}: {listed(names, NAMED)}."
        if reason == NUMBERS_IN_TEXT:
            yield Remark(f"{text} {_ON_NUMBERS_IN_TEXT}", names)
            continue
        if reason != EMPTY:
            text += " --set table.keep=COLUMN keeps one."
        if reason in (IDS, MANY_CATEGORIES) and any(_repeats_a_value(table, name) for name in names):
            text += " If it names subjects, give it to --group."
        yield Remark(text, names, "note")


def _repeats_a_value(table: Table, name: str) -> bool:
    return not table.frame[name].is_unique and not as_text(table.frame[name]).dropna().is_unique


def doubts_about_kinds(
    table: Table, guessed: Sequence[str], numeric: Collection[str], options: TableOptions
) -> Iterator[Remark]:
    """Warn of features whose kind the reader has `guessed`, and may have guessed wrong."""
    mixed = []
    for name in guessed:
        if name in table.typed or options.of_column(name).kind is not None:
            continue
        cells = table.numbers(name, options).cells
        ticks = tick_lists(cells) if name not in numeric or not options.decimal else []
        if name not in numeric:
            yield from _note_code_read_as_gap(table, name, cells, options)
        if ticks:
            yield ticks_warning(name, ticks[0], name in numeric)
        elif name not in numeric and mostly_measurements_in_text(cells):
            text = f"{name!r} was read as {len(cells)} categories, though cells such as {cells[0]!r} hold numbers."
            yield Remark(f"{text} {_ON_NUMBERS_IN_TEXT}", [name])
        elif name not in numeric and _is_half_numbers(table, name, options):
            mixed.append(name)
    if mixed:
        text = (
            f"Read as categories, since they mix numbers with text: {listed(mixed, NAMED)}. If that text stands for a "
            f"gap, list it in table.missing. {set_flag('table.kind', {mixed[0]: 'number'})} asks for numbers."
        )
        yield Remark(text, mixed)


def _note_code_read_as_gap(table: Table, name: str, cells: Sequence[str], options: TableOptions) -> Iterator[Remark]:
    """Among codes such as EU and AS, NA may be one more."""
    rules = options.of_column(name)
    if cells and all(cell.isupper() and 1 < len(cell) <= MAX_CODE_LETTERS for cell in cells):
        is_lost = table.frame[name] == "NA"
        if is_lost.any() and "NA" not in (*rules.missing, *rules.not_missing):
            flag = set_flag("table.not_missing", {name: ["NA"]})
            yield Remark(
                f"'NA' counts as a gap in {is_lost.sum():,} rows of {name!r}; if it is a name, {flag} keeps it.", [name]
            )


def _is_half_numbers(table: Table, name: str, options: TableOptions) -> bool:
    """Whether half of a text column's rows, or of its distinct cells, are numbers. Gaps do not count."""
    column = table.numbers(name, options)
    cell_is_number = ~np.isnan(column.likeliest) & ~np.array([gives_limit(cell) for cell in column.cells], bool)
    if not cell_is_number.any():
        return False
    row_is_number = cell_is_number[column.codes[column.codes >= 0]]
    return bool(max(cell_is_number.mean(), row_is_number.mean()) >= MIN_MIXED_SHARE)
