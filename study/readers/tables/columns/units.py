"""Columns whose numbers stand within text: with a unit such as `78 kg`, or as a duration such as `7:13`."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from study.config.spec import TableOptions
from study.readers.remarks import Remark
from study.readers.tables.cells import BELOW_LIMIT_WORD, FEW_VALUES, NUMBER, gives_limit, in_ascii, is_gap, is_number
from study.readers.tables.columns.dates import is_date
from study.readers.tables.numbers import DURATION, HOURS_MINUTES_SECONDS, MINUTES_SECONDS
from study.readers.tables.table import Table
from study.wording import listed

HALF_AN_HOUR = 30
SAMPLE_CELLS = 5000  # of a column's distinct ones
_QUANTITY = re.compile(
    rf"(?:[<>≤≥]=?\s*)?(?P<number>{NUMBER})(?P<space>\s?)(?P<unit>(?:[^\W\d_]|[°/*%])\S*(?: [^\W\d]\S*)?)"
)
# A blood pressure, the weeks and days of a pregnancy, or a span such as 2h 15min.
_PAIR = re.compile(r"\d{2,3} ?/ ?\d{2,3}|\d\d\+[0-6]|\d+ ?[a-z]{1,5} \d+ ?[a-z]{1,5}")
# Glued to a whole number, other letters are more likely part of a code, such as 12A.
_USUAL_UNITS = re.compile(r"(?i)[kmµμun]?g|[kcmµμn]m|[mµμud]l|lbs?|y(rs?|ears?)?|h(rs?)?|min|m?s|bpm|mmhg|°.|.*/.+")


def unit_of(cell: str) -> str | None:
    """What follows the number in a cell such as `78 kg` or `<5 mg/L`, if it is such a cell."""
    quantity = _QUANTITY.fullmatch(in_ascii(cell))
    if quantity is None or is_number(cell) or is_date(cell) or _PAIR.fullmatch(cell):
        return None
    return quantity["unit"]


def is_measurement_in_text(cell: str) -> bool:
    """Tell whether a cell reads like a measurement with its unit, or like two measurements."""
    if _PAIR.fullmatch(cell):
        return True
    quantity = _QUANTITY.fullmatch(in_ascii(cell))
    if quantity is None or unit_of(cell) is None:
        return False
    return bool(quantity["space"] or not quantity["number"].isdecimal() or _USUAL_UNITS.fullmatch(quantity["unit"]))


def mostly_measurements_in_text(distinct: Sequence[str]) -> bool:
    """Whether a column has more such cells than categories would."""
    sample = distinct[:SAMPLE_CELLS]
    return len(distinct) > FEW_VALUES and sum(map(is_measurement_in_text, sample)) > len(sample) / 2


def find_units(table: Table, names: Iterable[str], options: TableOptions, notes: list[str]) -> dict[str, str]:
    """The unit of each of those columns that plainly has one, and for which the user has named none."""
    units = {}
    for name in names:
        if name in table.typed or options.of_column(name).unit:
            continue
        cells = table.text(name, options.of_column(name)).dropna().unique()[:SAMPLE_CELLS].tolist()
        cells = [cell for cell in cells if not is_gap(cell)]
        is_meant_as_numbers = options.of_column(name).kind == "number"
        unit = _clock_unit(cells, is_meant_as_numbers) or _shared_unit(cells, is_meant_as_numbers)
        if unit is not None:
            units[name] = unit
    notes += _describe(units)
    return units


def with_units(options: TableOptions, units: Mapping[str, str]) -> TableOptions:
    """The options with the units that were found, where the user has named none."""
    for name, unit in units.items():
        if not options.of_column(name).unit:
            options = options.with_column(name, unit={unit: 1.0})
    return options


def _clock_unit(cells: Sequence[str], is_meant_as_numbers: bool) -> str | None:
    durations = [parts for parts in map(DURATION.fullmatch, cells) if parts is not None]
    if len(durations) <= len(cells) / 2:
        return None
    if any(parts["third"] is not None for parts in durations):
        return HOURS_MINUTES_SECONDS
    # A few cells such as 1:20 and 1:40 are more likely titres, as are any that all start with 1.
    # And in alleles such as 02:01 the second number stays small.
    is_varied = len(durations) > FEW_VALUES and len({parts["first"] for parts in durations}) > 1
    is_varied = is_varied and max(int(parts["second"]) for parts in durations) >= HALF_AN_HOUR
    return MINUTES_SECONDS if is_varied or is_meant_as_numbers else None


def _shared_unit(cells: Sequence[str], is_meant_as_numbers: bool) -> str | None:
    """The one unit of a column in which most cells have it, and the others have none."""
    if not (is_meant_as_numbers or mostly_measurements_in_text(cells)):
        return None
    cells_by_unit = Counter(unit for unit in map(unit_of, cells) if unit is not None)
    if len(cells_by_unit) != 1:
        return None
    [(unit, count)] = cells_by_unit.items()
    n_others = sum(not (is_number(cell) or gives_limit(cell) or BELOW_LIMIT_WORD.fullmatch(cell)) for cell in cells)
    return unit if count > n_others / 2 and count > len(cells) / 2 else None


def _describe(units: Mapping[str, str]) -> list[Remark]:
    names_by_unit = defaultdict(list)
    for name, unit in units.items():
        names_by_unit[unit].append(name)
    remarks = []
    for unit, names in names_by_unit.items():
        if unit == HOURS_MINUTES_SECONDS:
            text = f"Durations or times of day were read as seconds in {listed(names)}."
        elif unit == MINUTES_SECONDS:
            text = f"Cells such as 7:13 were read as 433 seconds, or minutes if they give hours, in {listed(names)}."
        else:
            text = f"The unit {unit!r} was stripped from the numbers in {listed(names)}."
        remarks.append(Remark(f"{text} The kind `category` for a column keeps its text.", names, "note"))
    return remarks
