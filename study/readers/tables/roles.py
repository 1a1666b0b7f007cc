"""Decide what each column of a table is for."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from study.config.spec import Spec, TableOptions
from study.data.schema import Schema
from study.errors import StudyError
from study.readers.limits import MAX_INPUTS
from study.readers.tables.column_types import decimal_mark, holds_numbers, rough_numbers
from study.readers.tables.id_columns import IDS, MANY_CATEGORIES, non_feature_kind
from study.readers.tables.numbers import as_text
from study.readers.tables.table import Table
from study.wording import listed

NAMED = 20  # columns in a note
EMPTY = "empty"  # a reason to leave a column out, beside those of `non_feature_kind`
NOT_NAMED = "not in --features"
PANEL_NOTE = (
    "The features were named beforehand. If they were picked by looking at these same rows, every score is too high "
    "and every p-value too low; only rows that had no part in that can tell how good they are."
)
MIN_MIXED_SHARE = 0.5  # of numbers in a column of text, for a note


@dataclass(frozen=True)
class _GivenRoles:
    """The columns that the spec gives a role, under the table's names for them."""

    features: tuple[str, ...]  # the only ones, if there are any
    dropped: tuple[str, ...]
    sensitive: tuple[str, ...]
    text: frozenset[str]  # categories, even if they look like numbers
    kept: frozenset[str]  # features, even if they look like IDs
    group: str | None
    identifier: str | None
    covariates: tuple[str, ...]
    site: str | None


def assign_roles(table: Table, target: str, spec: Spec, notes: list[str], test_column: str | None = None) -> Schema:
    """Decide which columns are features, which of them hold numbers, and which column names the rows.

    The spec comes first. Any column that it gives no other role is a feature, unless it is empty or looks like IDs,
    dates or free text.

    Parameters
    ----------
    table : Table
        The study's rows.
    target : str
        The column of classes, as the table spells it.
    spec : Spec
    notes : list of str
        What the user should know, such as each column that was left out, is added to it.
    test_column : str, optional
        The column whose values chose the test rows.

    Returns
    -------
    Schema
    """
    given = _find_given_roles(table, target, spec)
    unused = _unused_by_spec(table, given, spec)
    if test_column is not None:
        test_column = table.find_column(test_column, "test")
        unused.setdefault(test_column, "selects the test rows")
    if given.features:
        unused |= _beside_the_panel(table, target, given.features, unused)
        notes.append(PANEL_NOTE)
    candidates = [name for name in table.frame.columns if name != target and name not in unused]
    if len(candidates) > MAX_INPUTS:
        raise StudyError(f"{table.name} has {len(candidates):,} features; the limit is {MAX_INPUTS:,}. --drop some.")

    untyped = {*candidates, *given.sensitive, *given.covariates} - given.text
    if given.site in given.covariates:
        untyped.discard(given.site)  # sites are categories, even if they are numbered
    numeric = {name for name in untyped if holds_numbers(table, name, spec.table)}

    features, left_out = _sort_out_features(table, candidates, numeric, given.kept, spec.table)
    _note_left_out(table, left_out, notes)
    if not features:
        raise StudyError(f"{table.name} has no column left to use as a feature. {' '.join(notes)}".strip())
    guessed_text = [name for name in features if name not in numeric and name not in given.text]
    _note_mixed(table, guessed_text, spec.table, notes)

    numeric_features = [name for name in features if name in numeric]
    read_columns = dict.fromkeys([*features, *given.sensitive, *given.covariates])
    numeric_columns = [name for name in read_columns if name in numeric]
    return Schema(
        columns=tuple(table.frame.columns),
        target=target,
        features=tuple(features),
        numeric=tuple(numeric_columns),
        sensitive=given.sensitive,
        group=given.group,
        identifier=_choose_identifier(table, given, left_out.get(IDS, []), unused, spec),
        headless=table.headless,
        decimal=decimal_mark(table, numeric_columns, spec.table),
        logged=_choose_logged(table, numeric_features, spec, notes),
        unused=unused,
        test_column=test_column,
        covariates=given.covariates,
        site=given.site,
    )


def _find_columns(table: Table, references: Iterable[str], role: str) -> tuple[str, ...]:
    """The columns that the user means, each once."""
    return tuple(dict.fromkeys(table.find_column(reference, role) for reference in references))


def find_confounders(table: Table, target: str, spec: Spec) -> tuple[tuple[str, ...], str | None]:
    """The covariates and the column of sites, under the table's names for them."""
    covariates = _find_columns(table, spec.covariates, "covariates")
    site = None if spec.site is None else table.find_column(spec.site, "site")
    if target in (*covariates, site):
        raise StudyError(f"the target {target!r} cannot also be a covariate or the site")
    return covariates, site


def _find_given_roles(table: Table, target: str, spec: Spec) -> _GivenRoles:
    features = _find_columns(table, spec.features, "features")
    covariates, site = find_confounders(table, target, spec)
    given = _GivenRoles(
        features=features,
        dropped=_find_columns(table, spec.drop, "drop"),
        sensitive=_find_columns(table, spec.sensitive, "sensitive"),
        text=table.categorical.union(_find_columns(table, spec.table.text, "table.text")),
        kept=frozenset(_find_columns(table, spec.table.keep, "table.keep") + features),
        group=None if spec.group is None else table.find_column(spec.group, "group"),
        identifier=None if spec.id is None else table.find_column(spec.id, "id"),
        covariates=covariates,
        site=site,
    )
    if target in (*given.dropped, *given.sensitive, given.group, given.identifier):
        raise StudyError(f"the target {target!r} cannot also be dropped, sensitive, the group or the ID")
    return given


def _unused_by_spec(table: Table, given: _GivenRoles, spec: Spec) -> dict[str, str]:
    """The columns that the spec keeps from the features, and why. Of two reasons, the later one stands."""
    reasons = {}
    for name in _find_columns(table, [*spec.keep_rows, *spec.drop_rows], "keep_rows"):
        has_one_value_left = as_text(table.frame[name], missing=()).nunique(dropna=False) == 1
        if has_one_value_left:
            reasons[name] = "selects the rows"
    for name in given.dropped:
        reasons[name] = "dropped"
    if not spec.sensitive_as_features:
        for name in given.sensitive:
            reasons[name] = "sensitive"
    for name in given.covariates:
        reasons[name] = "covariate"
    if given.site is not None:
        reasons[given.site] = "site"
    if given.identifier is not None:
        reasons[given.identifier] = "ID"
    if given.group is not None:
        reasons[given.group] = "group"
    return reasons


def _beside_the_panel(table: Table, target: str, panel: Sequence[str], unused: Mapping[str, str]) -> dict[str, str]:
    """The further columns that `features` leaves out. A column that it names may have no other role."""
    roles = {**unused, target: "target"}
    for name in panel:
        if name in roles:
            advice = " See sensitive_as_features." if roles[name] == "sensitive" else ""
            raise StudyError(f"features: {name!r} has another role ({roles[name]}).{advice}")
    with_role = {*panel, *roles}
    return {name: NOT_NAMED for name in table.frame.columns if name not in with_role}


def _sort_out_features(
    table: Table, candidates: Sequence[str], numeric: Collection[str], kept: Collection[str], options: TableOptions
) -> tuple[list[str], dict[str, list[str]]]:
    """Split the candidates into the features, and the other columns by the reason to leave them out."""
    features = []
    left_out = defaultdict(list)
    for name in candidates:
        reason = _why_no_feature(table, name, name in numeric, name in kept, options)
        if reason is None:
            features.append(name)
        else:
            left_out[reason].append(name)
    return features, dict(left_out)


def _why_no_feature(table: Table, name: str, is_numeric: bool, is_kept: bool, options: TableOptions) -> str | None:
    column = table.frame[name]
    if not is_numeric:
        column = as_text(column, options.missing)
    if column.isna().all():
        return EMPTY
    if is_kept:
        return None
    return non_feature_kind(table, name, is_numeric, options)


def _note_left_out(table: Table, left_out: Mapping[str, Sequence[str]], notes: list[str]) -> None:
    for reason, names in left_out.items():
        note = f"Left out as {reason}: {listed(names, NAMED)}."
        if reason != EMPTY:
            note += " --set table.keep=COLUMN keeps one."
        if reason in (IDS, MANY_CATEGORIES) and any(_repeats_a_value(table, name) for name in names):
            note += " If it names subjects, give it to --group."
        notes.append(note)


def _repeats_a_value(table: Table, name: str) -> bool:
    return not as_text(table.frame[name], missing=()).dropna().is_unique


def _note_mixed(table: Table, text_columns: Sequence[str], options: TableOptions, notes: list[str]) -> None:
    mixed = [name for name in text_columns if _is_half_numbers(table, name, options)]
    if mixed:
        notes.append(
            f"Read as categories, since they mix numbers with text: {listed(mixed, NAMED)}. If that text stands for a "
            "gap, list it in table.missing."
        )


def _is_half_numbers(table: Table, name: str, options: TableOptions) -> bool:
    """Whether half of a text column's rows, or of its distinct cells, are numbers. Gaps do not count."""
    column = table.numbers(name, options)
    cell_is_number = ~np.isnan(column.likeliest)
    if not cell_is_number.any():
        return False
    row_is_number = cell_is_number[column.codes[column.codes >= 0]]
    return bool(max(cell_is_number.mean(), row_is_number.mean()) >= MIN_MIXED_SHARE)


def _choose_identifier(
    table: Table, given: _GivenRoles, id_columns: Sequence[str], unused: Mapping[str, str], spec: Spec
) -> str | None:
    """The column that names the rows. `id_columns` are those that were left out as IDs."""
    if given.identifier is not None:
        return given.identifier
    if id_columns:
        return max(id_columns, key=lambda name: table.frame[name].nunique())
    not_named = [name for name, reason in unused.items() if reason == NOT_NAMED]
    for name in (*not_named, *given.dropped):  # an ID that the user left out as no feature still names the rows
        if _is_unique_id(table, name, spec.table):
            return name
    if spec.group_pattern:
        return given.group  # only a part of each cell is the group, so the whole cell names the row
    return None


def _is_unique_id(table: Table, name: str, options: TableOptions) -> bool:
    if not table.frame[name].is_unique:
        return False
    is_numeric = holds_numbers(table, name, options)
    return non_feature_kind(table, name, is_numeric, options) == IDS


def _choose_logged(table: Table, numeric_features: Sequence[str], spec: Spec, notes: list[str]) -> tuple[str, ...]:
    """The features whose logarithm is taken, sorted by name."""
    wants_all = spec.log == ("all",) and "all" not in table.frame.columns
    if wants_all:
        signed = [name for name in numeric_features if (rough_numbers(table, name, spec.table) < 0).any()]
        if signed:
            notes.append(f"Columns with negative values got no logarithm: {listed(signed, NAMED)}.")
        return tuple(sorted(set(numeric_features) - set(signed)))

    logged = set(_find_columns(table, spec.log, "log"))
    unfit = logged - set(numeric_features)
    if unfit:
        raise StudyError(f"log: {listed(sorted(unfit))} must be a feature of numbers")
    return tuple(sorted(logged))
