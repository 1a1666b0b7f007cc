"""Tell the user of wild values: their column, their lines, their values, and the setting that mends them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from analysis.arrays import Floats, Mask
from study.config.spec import TableOptions
from study.readers.remarks import MAX_PLACES, Remark, places, set_flag
from study.readers.tables.cells import cell_text
from study.readers.tables.columns.wild_values import Cause, WildGroup, find_wild_values
from study.readers.tables.table import Table
from study.wording import joined, listed

MAX_WARNINGS = 10  # the further columns share one
MAX_COLUMNS_WITH_LINES = 3
MAX_VALUES_IN_SETTING = 10

_CAUSE_IN_WORDS = {
    Cause.DATE: "That is how a spreadsheet stores a date, which it may have made of an entry such as 1.5 or 3-4.",
    Cause.SLIP: "A decimal or thousands mark may have slipped.",
    Cause.UNIT: "The column may hold two units, unless its people really fall into two such groups.",
    Cause.UNKNOWN: "Look it up at the source.",
}


class _Finding(NamedTuple):
    column: str
    group: WildGroup
    rows: Mask


def wild_value_warnings(table: Table, columns: Mapping[str, Floats], options: TableOptions) -> list[Remark]:
    """Search the columns, except those for which the user has said what is plausible. No value is changed."""
    by_code = defaultdict(list)
    others = []
    for name, values in columns.items():
        if name in options.columns and options.columns[name].plausible is not None:
            continue
        for group in find_wild_values(values, len(columns)):
            finding = _Finding(name, group, (values >= group.low) & (values <= group.high))
            if group.cause is Cause.CODE:
                by_code[group.low].append(finding)
            else:
                others.append(finding)

    # A flag replaces a column's list, so each must name all the codes that any flag names for that column.
    for code, findings in by_code.items():
        for name in dict.fromkeys(finding.column for finding in findings):
            options = options.with_column(name, missing=(*_set_already(options, name, "missing"), cell_text(code)))
    warnings = [_on_code(table, code, findings, columns, options) for code, findings in by_code.items()]
    warnings += [_on_far_values(table, finding, columns[finding.column], options) for finding in others]
    if len(warnings) <= MAX_WARNINGS + 1:
        return warnings
    further = list(dict.fromkeys(name for warning in warnings[MAX_WARNINGS:] for name in warning.columns))
    summary = f"{len(further):,} more columns of {table.name} have values far from the rest: {listed(further, 20)}."
    return [*warnings[:MAX_WARNINGS], Remark(summary, further)]


def _where(table: Table, finding: _Finding) -> str:
    return places(table.unit, table.frame.index[finding.rows])


def _usual(group: WildGroup) -> str:
    return f"{group.usual_low:g} to {group.usual_high:g}"


def _on_code(
    table: Table, code: float, findings: Sequence[_Finding], columns: Mapping[str, Floats], options: TableOptions
) -> Remark:
    spelling = cell_text(code)
    names = [finding.column for finding in findings]
    shown = [
        f"{finding.column!r} ({_where(table, finding)}; its other values are {_usual(finding.group)})"
        for finding in findings[:MAX_COLUMNS_WITH_LINES]
    ]
    if len(findings) > len(shown):
        shown.append(f"{len(findings) - len(shown):,} more columns")

    by_column = {name: list(_set_already(options, name, "missing")) for name in names}
    flag = set_flag("table.missing", by_column)
    if len(names) > MAX_COLUMNS_WITH_LINES and abs(code) > 10:
        # Where it is apart in several columns, it may be a code in the others too, though there it cannot be seen.
        n_holding = sum(bool((values == code).any()) for values in columns.values())
        if n_holding == len(names) or len(names) > MAX_VALUES_IN_SETTING:
            flag = set_flag("table.missing", [*options.missing, spelling])
    text = (
        f"{spelling} may be a code for a missing value, but was read as a measurement in {table.name}, "
        f"{joined(shown)}. {flag} makes it a gap."
    )
    return Remark(text, names, remedy={name: {"missing": cells} for name, cells in by_column.items()})


def _on_far_values(table: Table, finding: _Finding, values: Floats, options: TableOptions) -> Remark:
    name, group, rows = finding
    distinct = np.unique(values[rows])
    if len(distinct) <= MAX_PLACES:
        shown = joined([f"{value:.10g}" for value in distinct])
    else:
        shown = f"{int(rows.sum()):,} values from {group.low:g} to {group.high:g}"
    sentences = [
        f"{table.name}, {_where(table, finding)}: {name!r} has {shown}, far from its other values ({_usual(group)}).",
        _CAUSE_IN_WORDS[group.cause],
    ]
    remedies = list(_remedies(finding, distinct, options))
    sentences += [f"{set_flag(f'table.{key}', {name: setting})} {effect}." for key, setting, effect in remedies]
    if group.cause is Cause.UNIT and group.factor is None:
        side, border = _border(group)
        sentences.append(f"If so, table.rescale converts one, as in {{{name}: {{{side}: {border:g}, times: FACTOR}}}}.")
    remedy = {name: {key: setting for key, setting, _ in remedies[:1]}}
    return Remark(" ".join(sentences), [name], remedy=remedy)


def _remedies(finding: _Finding, distinct: Floats, options: TableOptions) -> Iterator[tuple[str, Any, str]]:
    """Each setting that could mend the values, the likeliest first: its key, its value, and what it does."""
    name, group, rows = finding
    them = "it" if rows.sum() == 1 else "them"
    if group.factor is not None and group.cause is not Cause.DATE:
        side, border = _border(group)
        earlier = [rule.model_dump(exclude_none=True) for rule in _set_already(options, name, "rescale")]
        rule = {side: _plain(border), "times": _plain(group.factor)}
        yield "rescale", [*earlier, rule] if earlier else rule, f"multiplies {them} by {group.factor:g}"
    if group.cause is Cause.UNIT:
        return
    effect = "makes it a gap" if them == "it" else "makes them gaps"
    if len(distinct) <= MAX_VALUES_IN_SETTING:
        yield "missing", [*_set_already(options, name, "missing"), *map(cell_text, distinct.tolist())], effect
    else:
        yield "plausible", [_plain(group.usual_low), _plain(group.usual_high)], effect


def _plain(number: float) -> float:
    """So that JSON writes 1000, and not 1000.0."""
    return int(number) if number.is_integer() else number


def _border(group: WildGroup) -> tuple[str, float]:
    """On which side of what round number the wild values lie."""
    is_above = group.low > group.usual_high
    lower, upper = (group.usual_high, group.low) if is_above else (group.high, group.usual_low)
    middle = np.sqrt(lower * upper) if lower > 0 else (lower + upper) / 2
    for digits in range(1, 16):
        border = float(f"{middle:.{digits}g}")
        if lower < border < upper:
            break
    return "over" if is_above else "under", border


def _set_already(options: TableOptions, name: str, key: str) -> tuple[Any, ...]:
    """What a column's list holds already, which a flag must repeat."""
    return tuple(getattr(options.columns[name], key)) if name in options.columns else ()
