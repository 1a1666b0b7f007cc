"""Read the files of SPSS, Stata and SAS, with their value labels and the values that they declare missing."""

import io
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from study.config.spec import TableOptions
from study.errors import StudyError
from study.readers.limits import check_extent, check_memory
from study.readers.remarks import Remark
from study.readers.tables.cells import GAPS, cell_text
from study.readers.tables.formats.files import read_bytes, table_suffix
from study.wording import listed

# The program behind each suffix, and pyreadstat's function for it.
STATISTICAL_FORMATS = {
    ".sav": ("SPSS", "read_sav"),
    ".zsav": ("SPSS", "read_sav"),
    ".por": ("SPSS", "read_por"),
    ".dta": ("Stata", "read_dta"),
    ".sas7bdat": ("SAS", "read_sas7bdat"),
    ".xpt": ("SAS", "read_xport"),
}


def read_statistical(path: Path, options: TableOptions, notes: list[str]) -> tuple[pd.DataFrame, dict[str, str]]:
    """Read a file's variables, and the label that describes each of those that have one.

    What the file declares missing is a gap. A variable in which every value has a label becomes those labels.
    """
    import pyreadstat  # few tables need it

    program, function_name = STATISTICAL_FORMATS[table_suffix(path)]
    read = getattr(pyreadstat, function_name)
    content = read_bytes(path)
    arguments = {"encoding": options.encoding} if options.encoding and function_name != "read_por" else {}
    try:
        _, metadata = read(io.BytesIO(content), metadataonly=True, **arguments)
        n_rows = max(0, metadata.number_rows or 0)  # not every format tells it
        check_extent(path.name, n_rows, metadata.number_columns)
        check_memory(path.name, n_cells=n_rows * metadata.number_columns, n_bytes=len(content))
        frame, metadata = read(io.BytesIO(content), **arguments)
        value_labels = metadata.variable_value_labels or _catalogue_labels(path, metadata)
    except UnicodeError:
        raise StudyError(f"the text in {path.name} has another encoding. Name it, as in --encoding cp1252.") from None
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise StudyError(f"{path.name} is not a readable {program} file: {error}") from None

    _apply_value_labels(frame, value_labels, options, notes)
    variable_labels = {name: label for name, label in metadata.column_names_to_labels.items() if label}
    return frame, variable_labels


def _catalogue_labels(path: Path, metadata: Any) -> dict[str, Mapping[Any, str]]:
    """SAS keeps value labels in a catalogue beside the data."""
    import pyreadstat

    for catalogue in (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")):
        if table_suffix(path) == ".sas7bdat" and catalogue.is_file():
            labels_by_format = pyreadstat.read_sas7bcat(str(catalogue))[1].value_labels
            formats = metadata.variable_to_label.items()
            return {name: labels_by_format[format_] for name, format_ in formats if format_ in labels_by_format}
    return {}


def _apply_value_labels(
    frame: pd.DataFrame, value_labels: Mapping[str, Mapping[Any, str]], options: TableOptions, notes: list[str]
) -> None:
    labelled = []
    partly_labelled = {}
    for name, labels in value_labels.items():
        rules = options.of_column(name)
        values = [value for value in frame[name].dropna().unique() if cell_text(value) not in ("", *rules.missing)]
        with_label = {value: labels[value] for value in values if value in labels}
        if rules.kind == "number" or not with_label:
            continue
        if len(with_label) == len(values):
            frame[name] = frame[name].map(_distinct(with_label)).astype("category")
            labelled.append(name)
        else:
            partly_labelled[name] = with_label

    if labelled:
        text = f"Read as their value labels: {listed(labelled)}. --set table.kind.COLUMN=number keeps the codes of one."
        notes.append(Remark(text, labelled, "note"))
    for name, labels in partly_labelled.items():
        examples = listed(f"{cell_text(value)} = {label}" for value, label in labels.items())
        text = f"Only some values of {name!r} have labels ({examples}), so it was read as its values."
        notes.append(Remark(f"{text} If a label means a gap, list its value in table.missing.", [name], "note"))


def _distinct(labels: Mapping[Any, str]) -> dict[Any, str]:
    """Two codes with one label stay two categories, and a label such as NA does not become a gap."""
    n_uses = Counter(labels.values())
    distinct = {}
    for value, label in labels.items():
        is_plain = n_uses[label] == 1 and label.strip().lower() not in GAPS
        distinct[value] = label if is_plain else f"{label} ({cell_text(value)})"
    return distinct
