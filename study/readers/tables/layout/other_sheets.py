"""Open a table that belongs to the data: another sheet of their workbook, or a file."""

import os
from pathlib import Path

import pandas as pd

from study.config.spec import TableOptions
from study.errors import StudyError
from study.readers.tables.formats.files import table_suffix
from study.readers.tables.formats.workbooks import WORKBOOK_SUFFIXES, sheet_names
from study.wording import hint


def locate_other_table(
    given: str | pd.DataFrame, data: str | pd.DataFrame, options: TableOptions, field: str, sheet: str | None = None
) -> tuple[str | pd.DataFrame, TableOptions]:
    """Return the source that the spec's `field` names, and the options to read it with.

    Those that describe the layout of the data's own file do not hold for it.
    """
    shared = {"encoding": options.encoding, "decimal": options.decimal, "header": True}
    if not isinstance(given, str) or os.path.isfile(os.path.expanduser(given)):  # noqa: PTH111, PTH113
        return given, TableOptions.model_validate({**shared, "sheet": sheet})  # unlike Path, os takes any text
    if not isinstance(data, str) or table_suffix(Path(data)) not in WORKBOOK_SUFFIXES:
        raise StudyError(f"{field}: there is no file {given!r}")
    sheets = sheet_names(Path(data).expanduser())
    if given not in sheets:
        raise StudyError(
            f"{field}: {given!r} is neither a file nor a sheet of {Path(data).name}. {hint(given, sheets)}"
        )
    return data, TableOptions.model_validate({**shared, "sheet": given})
