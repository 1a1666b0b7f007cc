"""Decide what each column of a table is for."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from study.config.spec import Spec, TableOptions
from study.config.table_options import Preprocess
from study.data.schema import Schema
from study.errors import StudyError
from study.readers.limits import MAX_INPUTS
from study.readers.remarks import Remark
from study.readers.tables.cells import as_text
from study.readers.tables.columns.column_types import decimal_mark, holds_numbers, rough_numbers
from study.readers.tables.columns.id_columns import IDS, doubts_about_features, non_feature_kind
from study.readers.tables.columns.role_notes import EMPTY, NAMED, doubts_about_kinds, left_out_notes
from study.readers.tables.columns.units import find_units, with_units
from study.readers.tables.table import Table
from study.wording import listed

NOT_NAMED = "not in --features"
PANEL_NOTE = (
    "The features were named beforehand. If they were picked by looking at these same rows, every score is too high "
    "and every p-value too low; only rows that had no part in that can tell how good they are."
)
FROM_SAMPLES = "from the sample sheet"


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
    unused = _unused_by_spec(table, target, given, spec)
    if test_column is not None:
        test_column = table.find_column(test_column, "test")
        unused.setdefault(test_column, "selects the test rows")
    if given.features:
        unused |= _beside_the_panel(table, target, given.features, unused)
        notes.append(PANEL_NOTE)
    candidates = [name for name in table.frame.columns.tolist() if name != target and name not in unused]
    if len(candidates) > MAX_INPUTS:
        raise StudyError(f"{table.name} has {len(candidates):,} features; the limit is {MAX_INPUTS:,}. --drop some.")

    untyped = {*candidates, *given.sensitive, *given.covariates} - given.text
    if given.site in given.covariates:
        untyped.discard(given.site)  # sites are categories, even if they are numbered
    units = find_units(table, [name for name in table.frame.columns.tolist() if name in untyped], spec.table, notes)
    options = with_units(spec.table, units)
    numeric = {name for name in untyped if holds_numbers(table, name, options)}

    features, left_out = _sort_out_features(table, candidates, numeric, given.kept, options)
    notes += left_out_notes(table, left_out)
    if not features:
        raise StudyError(f"{table.name} has no column left to use as a feature. {' '.join(notes)}".strip())
    notes += doubts_about_kinds(table, [name for name in features if name not in given.text], numeric, options)
    notes += doubts_about_features(table, [name for name in features if name not in given.kept], numeric, options)

    numeric_features = [name for name in features if name in numeric]
    adjustable = [name for name in numeric_features if options.of_column(name).transform != "none"]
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
        decimal=decimal_mark(table, numeric_columns, options),
        logged=_choose_logged(table, numeric_features, spec.log, options, notes),
        unused=unused,
        test_column=test_column,
        covariates=given.covariates,
        site=given.site,
        units=units,
        has_long_header=table.has_long_header,
        aliases=dict(table.aliases),
        assayed=() if spec.preprocess == Preprocess() else tuple(adjustable),
        not_features={name: reason for reason, names in left_out.items() for name in names},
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
    kinds = {name: column.kind for name, column in spec.table.columns.items() if column.kind}
    categories = [name for name, kind in kinds.items() if kind != "number"]
    given = _GivenRoles(
        features=features,
        dropped=_find_columns(table, spec.drop, "drop"),
        sensitive=_find_columns(table, spec.sensitive, "sensitive"),
        text=table.categorical.union(_find_columns(table, spec.table.text, "table.text"), categories),
        kept=frozenset(_find_columns(table, spec.table.keep, "table.keep") + features).union(kinds),
        group=None if spec.group is None else table.find_column(spec.group, "group"),
        identifier=None if spec.id is None else table.find_column(spec.id, "id"),
        covariates=covariates,
        site=site,
    )
    if target in (*given.dropped, *given.sensitive, given.group, given.identifier):
        raise StudyError(f"the target {target!r} cannot also be dropped, sensitive, the group or the ID")
    return given


def _unused_by_spec(table: Table, target: str, given: _GivenRoles, spec: Spec) -> dict[str, str]:
    """The columns that the spec keeps from the features, and why. Of two reasons, the later one stands."""
    reasons = {}
    for name in table.frame.columns.tolist():
        if name in table.from_samples and name not in given.kept and name != target:
            reasons[name] = FROM_SAMPLES
    if spec.sensitive_as_features:
        reasons = {name: reason for name, reason in reasons.items() if name not in given.sensitive}
    for name, column in spec.table.columns.items():
        if column.kind == "ticks":
            reasons[name] = "split into its boxes"
    if table.key not in (None, target, *given.kept):
        reasons[str(table.key)] = "ID"
    for name in _find_columns(table, [*spec.keep_rows, *spec.drop_rows], "keep_rows"):
        has_one_value_left = as_text(table.frame[name]).nunique(dropna=False) == 1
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
    if name in table.typed:
        is_empty = bool(np.isnan(table.typed[name]).all())
    elif is_numeric:
        is_empty = not table.numbers(name, options).cells
    else:
        is_empty = table.text(name, options.of_column(name)).count() == 0
    if is_empty:
        return EMPTY
    if is_kept:
        return None
    return non_feature_kind(table, name, is_numeric, options)


def _choose_identifier(
    table: Table, given: _GivenRoles, id_columns: Sequence[str], unused: Mapping[str, str], spec: Spec
) -> str | None:
    """The column that names the rows. `id_columns` are those that were left out as IDs."""
    if given.identifier is not None:
        return given.identifier
    if table.key is not None and unused.get(table.key) == "ID":
        return table.key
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


def _choose_logged(
    table: Table, numeric_features: Sequence[str], asked: Sequence[str], options: TableOptions, notes: list[str]
) -> tuple[str, ...]:
    """The features whose logarithm is taken, sorted by name. `asked` is the spec's `log`."""
    logged = {name for name, column in options.columns.items() if column.transform == "log"}
    if tuple(asked) == ("all",) and "all" not in table.frame.columns:
        others = [name for name in numeric_features if options.of_column(name).transform is None]
        signed = [name for name in others if (rough_numbers(table, name, options) < 0).any()]
        if signed:
            text = f"Columns with negative values got no logarithm: {listed(signed, NAMED)}."
            notes.append(Remark(text, signed, "note"))
        logged |= set(others) - set(signed)
    else:
        logged.update(_find_columns(table, asked, "log"))
    unfit = logged - set(numeric_features)
    if unfit:
        raise StudyError(f"log: {listed(sorted(unfit))} must be a feature of numbers")
    return tuple(sorted(logged))
