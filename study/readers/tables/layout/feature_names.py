"""Give the columns the names that a sheet of features has for them, such as a metabolite's for `M12`."""

from collections import Counter
from collections.abc import Mapping

from study.config.table_options import NO_SETTINGS
from study.errors import StudyError
from study.readers.tables.cells import is_number
from study.readers.tables.table import Table
from study.wording import counted, listed

VARIABLE_LABELS = "labels"  # in place of a sheet: those that an SPSS, Stata or SAS file has for its variables


def names_from_sheet(table: Table, sheet: Table, label_column: str | None, notes: list[str]) -> dict[str, str]:
    """The better name of each column that the sheet lists."""
    columns = table.frame.columns
    n_matches = {name: int(sheet.text(name, NO_SETTINGS).isin(columns).sum()) for name in sheet.frame.columns}
    key = max(n_matches, key=lambda name: n_matches[name])
    if n_matches[key] == 0:
        raise StudyError(f"table.feature_names: no column of that sheet lists any of {listed(columns)}")
    if label_column is None:
        label_column = _next_text_column(sheet, key)
    label_column = sheet.find_column(label_column, "table.feature_label")

    pairs = zip(sheet.text(key, NO_SETTINGS).fillna(""), sheet.text(label_column, NO_SETTINGS).fillna(""), strict=True)
    labels: dict[str, str] = {}
    for name, label in pairs:
        if name in columns and label and labels.setdefault(name, label) != label:
            raise StudyError(f"table.feature_names: that sheet has two names for {name!r}")
    notes.append(
        f"{counted(len(labels), 'column')} took their names from {label_column!r} of the sheet of features; "
        "table.feature_label picks another."
    )
    return labels


def with_better_names(table: Table, labels: Mapping[str, str]) -> Table:
    """Rename the columns. A name that would occur twice keeps the old one beside it."""
    tidy = {name: " ".join(label.split()) for name, label in labels.items()}
    n_uses = Counter(tidy.get(name, name) for name in table.frame.columns)
    new_names = {}
    for name, label in tidy.items():
        if label != name:
            is_taken = n_uses[label] > 1 or label in table.frame.columns
            new_names[name] = f"{label} ({name})" if is_taken else label
    return table.renamed(new_names)


def _next_text_column(sheet: Table, key: str) -> str:
    names = sheet.frame.columns.tolist()
    position = names.index(key)
    for name in (*names[position + 1 :], *reversed(names[:position])):
        if not all(map(is_number, sheet.text(name, NO_SETTINGS).dropna())):
            return str(name)
    raise StudyError(f"table.feature_names: that sheet has no text beside {key!r}; table.feature_label names a column")
