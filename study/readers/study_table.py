"""Open the study's own table, and bring it into shape: a row for each case, and every column under its final name."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from study.config.held_back import HeldRows, held_back
from study.config.named_data import BUILTIN, IMAGE_SETS
from study.config.spec import Spec, TableOptions
from study.data.names import column_name
from study.errors import StudyError
from study.readers.builtin import builtin_frame
from study.readers.tables.columns.ticks import with_boxes
from study.readers.tables.formats.frames import from_frame
from study.readers.tables.layout.feature_names import VARIABLE_LABELS, names_from_sheet, with_better_names
from study.readers.tables.layout.other_sheets import locate_other_table
from study.readers.tables.layout.repeats import filled_down, one_row_each
from study.readers.tables.layout.sample_sheet import join_samples
from study.readers.tables.opening import read_table
from study.readers.tables.table import Table
from study.wording import hint


@dataclass(frozen=True)
class StudyTable:
    """The `table`, with any `sample_sheet` that was joined to it and the boxes of its `ticked` columns.

    In its `spec`, the settings for single columns stand under the table's own names for them.
    """

    table: Table
    spec: Spec
    sample_sheet: Table | None
    ticked: dict[str, tuple[str, ...]]


def is_builtin(data: str | pd.DataFrame) -> bool:
    """Whether the data are one of scikit-learn's tables."""
    return isinstance(data, str) and data in BUILTIN


def open_study_table(
    spec: Spec, data: str | pd.DataFrame, samples: str | pd.DataFrame | None, notes: list[str]
) -> StudyTable:
    """Read the data, and apply all that the spec says about their layout."""
    table = _read(spec, data, notes)
    _check_given_names(table, spec.table.names)
    if spec.table.feature_names is not None:
        table = with_better_names(table, _better_names(table, data, spec.table, notes))
    sample_sheet = read_sample_sheet(samples, data, spec.table, notes)
    if sample_sheet is not None:
        table = join_samples(table, sample_sheet, spec.id, notes)

    options = with_columns_named(spec.table, lambda reference: table.find_column(reference, "table.columns"))
    table = filled_down(table, options)
    if options.repeats is not None and spec.id is not None:
        table = one_row_each(table, table.find_column(spec.id, "id"), options)
    table, ticked = with_boxes(table, options, None, notes)
    return StudyTable(table, spec.model_copy(update={"table": options}), sample_sheet, ticked)


def read_sample_sheet(
    samples: str | pd.DataFrame | None, data: str | pd.DataFrame, options: TableOptions, notes: list[str]
) -> Table | None:
    """Read the sheet that belongs to those data, if there is one."""
    if samples is None:
        return None
    return read_table(*locate_other_table(samples, data, options, "samples", options.samples_sheet), notes)


def with_columns_named(options: TableOptions, find: Callable[[str], str]) -> TableOptions:
    """The options with their settings for single columns under the names that `find` gives."""
    columns = {}
    for reference, settings in options.columns.items():
        name = find(reference)
        if name in columns:
            raise StudyError(f"table.columns: {name!r} has settings under two names; use one for all")
        columns[name] = settings
    return options.model_copy(update={"columns": columns})


def columns_with_a_role(spec: Spec, names: Sequence[str]) -> list[str]:
    """Those of a table's columns whose cells the spec may need as they are spelled, even if they are numbers."""
    filter_ = held_back(spec.test)
    references = [
        *(spec.target, spec.id, spec.group, spec.site, spec.images.column),
        *(*spec.keep_rows, *spec.drop_rows, *spec.table.text, *spec.table.columns),
        filter_.column if isinstance(filter_, HeldRows) else None,
    ]
    found = [column_name(names, reference) for reference in references if reference is not None]
    return [name for name in found if name is not None]


def _read(spec: Spec, data: str | pd.DataFrame, notes: list[str]) -> Table:
    if isinstance(data, str) and is_builtin(data):
        if spec.transpose:
            raise StudyError(f"transpose: {data} has a row for each sample already")
        return from_frame(data, builtin_frame(data), notes)
    if isinstance(data, str) and data.isidentifier() and not Path(data).exists():
        raise StudyError(f"there is no file or built-in data set {data!r}. {hint(data, BUILTIN + IMAGE_SETS)}")
    return read_table(data, spec.table, notes, spec.transpose, lambda names: columns_with_a_role(spec, names))


def _check_given_names(table: Table, given: Sequence[str]) -> None:
    """The reader has used the user's names, unless one of these faults kept it from that."""
    if not given:
        return
    if not table.headless:
        raise StudyError(
            f"table.names is for a table without a header, but {table.name} has one; see --set table.header=false"
        )
    width = table.frame.shape[1]
    if len(given) != width:
        raise StudyError(f"table.names has {len(given)} names, but {table.name} has {width} columns")


def _better_names(table: Table, data: str | pd.DataFrame, options: TableOptions, notes: list[str]) -> dict[str, str]:
    assert options.feature_names is not None
    if options.feature_names == VARIABLE_LABELS and table.variable_labels:
        return dict(table.variable_labels)
    sheet = read_table(*locate_other_table(options.feature_names, data, options, "table.feature_names"), notes)
    return names_from_sheet(table, sheet, options.feature_label, notes)
