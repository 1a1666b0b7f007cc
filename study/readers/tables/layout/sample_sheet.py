"""Join a sample sheet, which says of each sample what its class is and what else is known of it."""

import re
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from study.config.table_options import NO_SETTINGS
from study.data.schema import LeftOut
from study.errors import StudyError
from study.readers.remarks import Remark, places
from study.readers.tables.cells import as_text, is_number
from study.readers.tables.table import Table
from study.wording import counted, listed

MIN_UNIQUE_SHARE = 0.5  # of the values of a column that can name samples


def join_samples(table: Table, sheet: Table, identifier: str | None, notes: list[str], test: bool = False) -> Table:
    """Add the sheet's columns to the rows with the same names, in whatever order they stand.

    Parameters
    ----------
    table, sheet : Table
    identifier : str or None
        The column that names the samples, if the user has said which.
    notes : list of str
        What the user should know is added to it.
    test : bool, optional
        Whether these are further rows, for which the sheet need not be whole.

    Returns
    -------
    Table
        Without the rows that the sheet does not have.
    """
    if table.key is not None:
        table = _with_sheet_names(table, table.key, sheet, notes)
    key, sheet_key = _choose_keys(table, sheet, identifier)
    names = _sample_names(table, key)
    sheet_names = _sample_names(sheet, sheet_key).dropna()
    repeated = sheet_names[sheet_names.duplicated(keep=False) & sheet_names.isin(names)]
    if len(repeated):
        where = places(sheet.unit, repeated.index[repeated == repeated.iloc[0]])
        raise StudyError(f"samples: {sheet.name} has one {sheet_key!r} in {where}; a sample needs exactly one")

    sheet_names = sheet_names.drop_duplicates()
    positions = pd.Index(sheet_names).get_indexer(pd.Index(names))
    is_found = positions >= 0
    frame = table.frame[is_found] if not is_found.all() else table.frame
    added = sheet.frame.loc[sheet_names.index[positions[is_found]]].set_axis(frame.index)
    added = _without_shared(added.drop(columns=sheet_key), frame, table, sheet)

    key_in_words = "the names of the columns" if key == table.key else repr(key)
    notes.append(f"The sample sheet was joined by its {sheet_key!r}, which matches {key_in_words} of {table.name}.")
    left_out = table.left_out
    if not is_found.all():
        n_absent = int((~is_found).sum())
        where = places(table.unit, table.frame.index[~is_found])
        if table.key is not None:
            where += ". Columns that describe the features, such as a gene's length, count among them"
        notes.append(
            Remark(f"The sample sheet lacks {counted(n_absent, 'sample')} of {table.name}, left out: {where}.")
        )
        left_out = (*left_out, LeftOut(n_absent, "that the sample sheet lacks", test))
    unused = sheet_names.index[~sheet_names.isin(names)]
    if len(unused) and not test:
        notes.append(f"{table.name} lacks {counted(len(unused), 'sample')} of the sheet: {places(sheet.unit, unused)}.")
    joined = replace(
        table,
        frame=pd.concat([frame, added], axis="columns"),
        categorical=table.categorical | (sheet.categorical & set(added.columns)),
        aliases={**sheet.aliases, **table.aliases, sheet_key: key},
        key=key,
        from_samples=frozenset(added.columns),
        left_out=left_out,
    )
    # The corner of a transposed table names its features, such as `gene`. The sheet has a better name for the samples.
    takes_sheet_name = table.key is not None and not test and sheet_key not in joined.frame.columns
    return joined.renamed({key: sheet_key}) if takes_sheet_name and sheet_key not in sheet.unnamed else joined


def _with_sheet_names(table: Table, key: str, sheet: Table, notes: list[str]) -> Table:
    """Shorten names such as `bam/S01.sorted.bam` to the sheet's `S01`, if no sample has its name as it stands."""
    names = _sample_names(table, key).fillna("")
    columns = [column for column in sheet.frame.columns if _could_name_samples(sheet, column)]
    if not columns or any(names.isin(_sample_names(sheet, column)).any() for column in columns):
        return table
    for column in columns:
        short_names = [name for name in _sample_names(sheet, column).dropna().unique() if not is_number(name)]
        whole_word = "|".join(map(re.escape, sorted(short_names, key=len, reverse=True)))
        found = names.str.extract(rf"(?<![^\W_])({whole_word})(?![^\W_])", expand=False) if short_names else names[:0]
        if found.nunique() <= len(short_names) / 2:
            continue
        repeated = found.dropna()[found.dropna().duplicated(keep=False)]
        if len(repeated):
            alike = names[repeated.index[repeated == repeated.iloc[0]]]
            raise StudyError(
                f"samples: several columns of {table.name} have one sample's name within theirs: {listed(alike, 3)}. "
                "Keep one kind of them, or give their whole names in the sample sheet."
            )
        notes.append(
            f"The names in the sample sheet's {column!r} were found within those of the columns of {table.name}."
        )
        return replace(table, frame=table.frame.assign(**{key: found.fillna(names)}))
    return table


def _sample_names(table: Table, column: str) -> pd.Series:
    return table.text(column, NO_SETTINGS)


def _choose_keys(table: Table, sheet: Table, identifier: str | None) -> tuple[str, str]:
    """The table's column of sample names, and the sheet's. It is an error if that could be done in two ways."""
    named = None if identifier is None else table.column_named(identifier)
    named_in_sheet = None if identifier is None else sheet.column_named(identifier)
    sheet_columns = [name for name in sheet.frame.columns if _could_name_samples(sheet, name)]
    if named is not None or table.key is not None:
        columns = [named or table.key or ""]
    else:
        columns = [name for name in sheet_columns if name in table.frame.columns] or [table.frame.columns[0]]

    pairings = {}
    for column in columns:
        namesake = column if column in sheet_columns else named_in_sheet
        for candidates in ([namesake] if namesake else [], sheet_columns):
            found = _best_matches(table, column, sheet, candidates)
            pairings.update(found)
            if found:
                break
    if not pairings:
        examples = listed(_sample_names(table, columns[0]).dropna().iloc[::-1], 2)  # annotations would come first
        advice = (
            "" if table.key else " --id names the column to match; and if each column is a sample, add --transpose."
        )
        raise StudyError(
            f"samples: no column of {sheet.name} has the names in {columns[0]!r} of {table.name}, such as {examples}."
            + advice
        )
    if len(set(pairings.values())) > 1:
        options = listed(dict.fromkeys(sheet_column for _, sheet_column in pairings))
        raise StudyError(f"samples: {options} would each match the samples in another way. Name the right one by --id.")
    return next(iter(pairings))


def _could_name_samples(sheet: Table, column: str) -> bool:
    return _sample_names(sheet, column).nunique() > MIN_UNIQUE_SHARE * len(sheet.frame)


def _best_matches(
    table: Table, column: str, sheet: Table, candidates: Sequence[str]
) -> dict[tuple[str, str], tuple[object, ...]]:
    """The pairs with the sheet's columns that have the most of the column's names, each with the rows that it pairs."""
    names = _sample_names(table, column).dropna()
    n_matches = {candidate: int(names.isin(_sample_names(sheet, candidate)).sum()) for candidate in candidates}
    pairings = {}
    for candidate, count in n_matches.items():
        if count > 0 and count == max(n_matches.values()):
            sheet_names = _sample_names(sheet, candidate).dropna()
            row_of_name = dict(zip(sheet_names, sheet_names.index, strict=True))
            pairings[column, candidate] = tuple(row_of_name.get(name) for name in names)
    return pairings


def _without_shared(added: pd.DataFrame, frame: pd.DataFrame, table: Table, sheet: Table) -> pd.DataFrame:
    """A column that both have is needed once, and only if both say the same."""
    shared = [name for name in added.columns if name in frame.columns]
    for name in shared:
        differs = as_text(frame[name]).fillna("") != as_text(added[name]).fillna("")
        if differs.any() and name not in table.unnamed:
            raise StudyError(
                f"{table.place(differs.idxmax(), name)}: {sheet.name} has another value for that sample. Mend one of "
                "the two, or rename the column in one."
            )
    return added.drop(columns=shared)
