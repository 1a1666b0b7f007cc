"""Find the table in a file: its header, its rows, and what surrounds them."""

import io
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import pandas as pd
import pyarrow.parquet

from study.config.spec import TableOptions
from study.data.names import column_name
from study.errors import StudyError
from study.readers.limits import check_extent
from study.readers.tables.files import SAMPLE, WORKBOOKS, Line, read_text, read_workbook, unpacked
from study.readers.tables.numbers import Numbers, cell_text, is_gap, is_number
from study.wording import hint, listed

FOREIGN = (".zip", ".tar", ".tgz", ".bz2", ".xz", ".sav", ".dta", ".sas7bdat", ".rds", ".mat", ".feather", ".pdf")
SAMPLE_CELLS = 20_000
_SUMMARY = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.IGNORECASE)


@dataclass(frozen=True)
class Table:
    """Columns of text, or of numbers where the source typed them. The index locates each row in the source.

    `unit` is what the index counts. `delimiter` is None unless the source is a text file. `expected` is the
    decimal mark to assume where no cell shows one. `omitted` says which rows the spec left out.
    """

    name: str
    frame: pd.DataFrame
    unit: str = "row"
    delimiter: str | None = None
    expected: str | None = None
    categorical: frozenset[str] = frozenset()
    unnamed: frozenset[str] = frozenset()
    headless: bool = False
    omitted: tuple[str, ...] = ()

    @cached_property
    def _numbers(self) -> dict[str, Numbers]:
        return {}

    def numbers(self, name: str, options: TableOptions) -> Numbers:
        """A column of text as numbers. It is read once, with the options that it is first asked with."""
        if name not in self._numbers:
            self._numbers[name] = Numbers.of(self.frame[name], options)
        return self._numbers[name]

    def column(self, reference: str, role: str) -> str:
        """See `column_name`. `role` says in the error what asked for it."""
        names = list(self.frame.columns)
        if (name := column_name(names, reference)) is not None:
            return name
        advice = f"It has {len(names)} columns." if reference.strip().isdecimal() else hint(reference, names)
        raise StudyError(f"{role}: {self.name} has no column {reference!r}. {advice}")

    def rows(self, keep: pd.Series) -> "Table":
        return replace(self, frame=self.frame[keep])

    def named(self, given: Sequence[str], notes: list[str]) -> "Table":
        """With the user's names for the columns of a table that has no header."""
        if not self.headless:
            raise StudyError(
                f"table.names is for a table without a header, but {self.name} has one; see --set table.header=false"
            )
        if len(given) != self.frame.shape[1]:
            raise StudyError(f"table.names has {len(given)} names, but {self.name} has {self.frame.shape[1]} columns")
        return replace(self, frame=self.frame.set_axis(_names(given, notes)[0], axis=1))

    def place(self, label: object, column: object) -> str:
        return f"{self.name}, {self.unit} {label}, column {column!r}"


def read_table(source: str | pd.DataFrame, options: TableOptions, notes: list[str]) -> Table:
    """Read a file or take a DataFrame. What the user should know is added to `notes`."""
    if isinstance(source, pd.DataFrame):
        return from_frame("the DataFrame", source, notes, options.decimal)
    path = Path(source).expanduser()
    if not path.is_file():
        raise StudyError(f"{source!r} is a folder, not a table" if path.is_dir() else f"there is no file {source!r}")
    kind = Path(path.name.lower().removesuffix(".gz")).suffix
    if kind in (".parquet", ".pq"):
        content = io.BytesIO(unpacked(path))
        try:
            stated = pyarrow.parquet.read_metadata(content)
            check_extent(path.name, stated.num_rows, stated.num_columns)
            return from_frame(path.name, pd.read_parquet(content), notes)
        except (ValueError, OSError) as error:
            raise StudyError(f"{path.name} is not a readable Parquet file: {error}") from None
    if kind in FOREIGN:
        raise StudyError(f"{path.name} is of a kind that is not read. Unpack it, or save it as CSV, Excel or Parquet.")
    if kind in WORKBOOKS:
        return _from_lines(path.name, read_workbook(path, options, notes), options, notes)
    lines, delimiter = read_text(path, options)
    return replace(_from_lines(path.name, lines, options, notes), delimiter=delimiter)


def from_frame(name: str, source: pd.DataFrame, notes: list[str], decimal: str | None = None) -> Table:
    check_extent(name, *source.shape)
    if any(level is not None and level not in source.columns for level in source.index.names):
        source = source.reset_index(allow_duplicates=True)
    names, unnamed = _names([str(label) for label in source.columns], notes)
    columns = {}
    for label, (_, column) in zip(names, source.items(), strict=True):
        if pd.api.types.is_any_real_numeric_dtype(column):
            columns[label] = column
        else:
            cells = column.astype(object).map(lambda cell: cell_text(cell, decimal), na_action="ignore")
            columns[label] = cells.astype("str").fillna("")
    frame = pd.DataFrame({label: column.array for label, column in columns.items()}, pd.RangeIndex(1, len(source) + 1))
    kinds = zip(names, source.dtypes, strict=True)
    categorical = frozenset(label for label, kind in kinds if isinstance(kind, pd.CategoricalDtype))
    return Table(name, frame, categorical=categorical, unnamed=unnamed)


def _from_lines(name: str, lines: list[Line], options: TableOptions, notes: list[str]) -> Table:
    if not lines:
        raise StudyError(f"{name} is empty")
    width = max(Counter(len(line.cells) for line in lines).items(), key=lambda pair: pair[::-1])[0]
    first, last = _extent(lines, width)
    if outside := [*lines[:first], *lines[last:]]:
        skipped = ", ".join(str(line.number) for line in outside[:10]) + f" and {len(outside) - 10} more" * (
            len(outside) > 10
        )
        notes.append(f"Lines above or below the table in {name} were skipped: {skipped}.")
    top, *body = lines[first:last]
    if options.header or (options.header is None and _is_header(top.cells, body, sure=bool(options.names))):
        header = top.cells
        if options.header is None and 2 * sum(map(is_number, header)) >= len(header):
            notes.append(f"Line {top.number} of {name} was read as its header; see --set table.header=false.")
        body = [line for line in body if line.cells != header]
    else:
        if options.header is None and not options.names:
            notes.append(f"{name} was read as having no header line; --set table.header=true says that it has one.")
        header, body = [""] * width, [top, *body]
    if not body:
        raise StudyError(f"{name} has a header but no rows")
    for line in body:
        if len(line.cells) < width or any(line.cells[width:]):
            raise StudyError(
                f"{name}, line {line.number} has {len(line.cells)} cells, but most lines have {width}. Mend it, or "
                "name the delimiter, as in --set table.delimiter=tab."
            )
    columns = list(zip(*(line.cells[:width] for line in body), strict=True))
    filled = list(map(any, columns))
    if len(header) == width - 1 and filled[-1]:
        header = ["", *header]  # as R writes it: the row names have no header
    if any(header[width:]) or any(filled[len(header) :]):
        raise StudyError(f"{name}: the header on line {top.number} has {len(header)} cells, but the rows have {width}")
    header = [*header, *[""] * width][:width]
    # Empty margins are no part of a table with a header. Without one, only its position names a column.
    used = [place for place in range(width) if header[place] or filled[place] or not any(header)]
    names, unnamed = _names(header[used[0] : used[-1] + 1], notes)
    arrays = {label: pd.array(cells, "str") for label, cells in zip(names, columns[used[0] :], strict=False)}
    frame = pd.DataFrame(arrays, pd.Index([line.number for line in body]), copy=False)
    return Table(name, frame, "line", unnamed=unnamed if any(header) else frozenset(), headless=not any(header))


def _extent(lines: list[Line], width: int) -> tuple[int, int]:
    """Where the table starts and ends among titles, comments, totals and footnotes."""
    filled = [sum(map(bool, line.cells)) for line in lines]
    usual = sorted(filled)[len(filled) // 2]
    first, last = 0, len(lines)
    while first < last - 1 and (
        2 * filled[first] <= usual
        or (len(lines[first].cells) != width and _is_header(lines[first + 1].cells, lines[first + 2 :], sure=True))
    ):
        if filled[first] > 1 and len(lines[first].cells) == width and any(map(is_number, lines[first].cells)):
            break  # a row of data with many gaps
        first += 1
    while last > first + 1:
        cells = lines[last - 1].cells
        word = next(filter(None, cells))
        total = _SUMMARY.fullmatch(word) and not any(word in line.cells for line in lines[first + 1 : last - 1])
        if not (total or (filled[last - 1] == 1 < usual and not is_number(word)) or word.startswith("# ")):
            break
        last -= 1
    return first, last


def _is_header(cells: list[str], body: Sequence[Line], sure: bool = False) -> bool:
    """Whether a line differs from those below as a header does. If `sure`, only words above numbers count."""
    rows = [line.cells for line in body[: max(10, min(SAMPLE, SAMPLE_CELLS // len(cells)))]]
    shift = int(bool(rows) and len(rows[0]) == len(cells) + 1 and bool(rows[0][-1]))
    numeric, novel = [], []
    for place, cell in enumerate(cells, shift):
        below = [row[place] for row in rows if place < len(row) and not is_gap(row[place])]
        if 2 * sum(map(is_number, below)) > len(below):
            numeric.append(any(map(str.isalpha, cell)) and not is_number(cell) and not is_gap(cell))
        elif below and not is_gap(cell) and 2 * len(set(below)) <= len(below):
            novel.append(not any(line.cells[place : place + 1] == [cell] for line in body))
    if sure:
        return 2 * sum(numeric) > len(numeric)
    if any(numeric) or (novel and all(novel)) or not (numeric or novel):
        return True
    counted = [cell for cell in cells if cell]
    return len(counted) > 2 and counted == [str(number) for number in range(len(counted))]


def _names(header: Sequence[str], notes: list[str]) -> tuple[list[str], frozenset[str]]:
    """Distinct names, and those among them that had to be made up."""
    names: dict[str, None] = {}
    unnamed, repeated = set(), []
    for number, cell in enumerate(header, 1):
        name = " ".join(cell.split())
        if not name or re.fullmatch(r"Unnamed: \d+", name):
            unnamed.add(name := f"column {number}")
        while name in names:
            repeated.append(name := f"{name} (column {number})")
        names[name] = None
    if repeated:
        notes.append(f"Columns that repeat a name were renamed: {listed(repeated)}.")
    return list(names), frozenset(unnamed)
