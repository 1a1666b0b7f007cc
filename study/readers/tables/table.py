"""A table whose columns have names but no roles yet."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.arrays import Floats
from study.config.table_options import ColumnOptions, TableOptions
from study.data.names import column_name
from study.data.schema import LeftOut
from study.errors import StudyError
from study.readers.tables.absent_column import advice_on_absent_column
from study.readers.tables.cells import as_text
from study.readers.tables.lines import Line
from study.readers.tables.numbers import NumberColumn

TRANSPOSED_UNIT = "column"  # what the rows of a transposed table are in its file


@dataclass(frozen=True)
class Table:
    """Named columns, and what is known of their source.

    Attributes
    ----------
    name : str
        What messages call the source.
    frame : DataFrame
        Columns of text, and of numbers where their type or their cells left no doubt. The index locates each row in
        the source.
    unit : str
        What the index counts, such as "line".
    delimiter : str or None
        None unless the source is a text file.
    expected_mark : str or None
        The decimal mark to assume where no cell shows one.
    shown_marks : mapping of str to str
        The decimal mark of each column that is numbers already, if its cells showed one.
    categorical : frozenset of str
        The columns that the source typed as categories.
    unnamed : frozenset of str
        The columns that the header left without a name.
    headless : bool
        Whether the source has no header at all.
    has_long_header : bool
        Whether its header has several lines.
    skipped : tuple of Line
        The lines next to the header that were skipped, in which a user may have seen a name.
    aliases : mapping of str to str
        Other names for columns, such as those that they had in the file.
    variable_labels : mapping of str to str
        What the file of a statistics program says that its columns are.
    key : str or None
        The column that names the samples, in a table that was transposed or joined to a sample sheet.
    from_samples : frozenset of str
        The columns that came from the sample sheet.
    left_out : tuple of LeftOut
        The rows that it no longer has.
    """

    name: str
    frame: pd.DataFrame
    unit: str = "row"
    delimiter: str | None = None
    expected_mark: str | None = None
    shown_marks: Mapping[str, str] = field(default_factory=dict)
    categorical: frozenset[str] = frozenset()
    unnamed: frozenset[str] = frozenset()
    headless: bool = False
    has_long_header: bool = False
    skipped: tuple[Line, ...] = ()
    aliases: Mapping[str, str] = field(default_factory=dict)
    variable_labels: Mapping[str, str] = field(default_factory=dict)
    key: str | None = None
    from_samples: frozenset[str] = frozenset()
    left_out: tuple[LeftOut, ...] = ()

    # The caches are no fields, so that `replace` does not hand them on to a table with other rows.

    @cached_property
    def typed(self) -> dict[str, Floats]:
        """The values of the columns that are numbers already. Asking pandas for each of thousands would be slow."""
        is_typed = [pd.api.types.is_numeric_dtype(dtype) for dtype in self.frame.dtypes]
        typed = self.frame.loc[:, is_typed]
        if (typed.dtypes == np.float64).all():
            values = typed.to_numpy()  # which is no copy
        else:
            values = typed.to_numpy(np.float64, na_value=np.nan)
        return dict(zip(typed.columns.tolist(), values.T, strict=True))

    @cached_property
    def _number_columns(self) -> dict[str, tuple[ColumnOptions, NumberColumn]]:
        return {}

    @cached_property
    def _text_columns(self) -> dict[str, tuple[ColumnOptions, pd.Series]]:
        return {}

    def numbers(self, name: str, options: TableOptions) -> NumberColumn:
        """Read a column of text as numbers."""
        rules = options.of_column(name)
        if name not in self._number_columns or self._number_columns[name][0] != rules:
            self._number_columns[name] = rules, NumberColumn.parse(self.frame[name], rules, options.decimal)
        return self._number_columns[name][1]

    def text(self, name: str, rules: ColumnOptions) -> pd.Series:
        """Read any column as names, with NaN for gaps."""
        if name not in self._text_columns or self._text_columns[name][0] != rules:
            self._text_columns[name] = rules, as_text(self.frame[name], rules)
        return self._text_columns[name][1]

    def column_named(self, reference: str) -> str | None:
        """The column that a user means by a name, an alias or a number from 1, if there is one."""
        return column_name(self.frame.columns.tolist(), reference, self.aliases)

    def find_column(self, reference: str, role: str) -> str:
        """Find the column that a user means.

        Parameters
        ----------
        reference : str
            The column's name, or its number from 1.
        role : str
            The setting that asks for the column. The error names it, if there is no such column.

        Returns
        -------
        str
            The column's name as the table spells it.
        """
        name = self.column_named(reference)
        if name is not None:
            return name
        advice = advice_on_absent_column(reference, role, self.frame, self.skipped, is_joined=self.key is not None)
        raise StudyError(f"{role}: {self.name} has no column {reference!r}. {advice}")

    def keep_rows(self, keep: pd.Series) -> "Table":
        """Keep only the rows for which `keep` is true."""
        return replace(self, frame=self.frame[keep])

    def renamed(self, new_names: Mapping[str, str]) -> "Table":
        """Give some columns other names. Their old names become aliases."""

        def now(name: str) -> str:
            return new_names.get(name, name)

        return replace(
            self,
            frame=self.frame.rename(columns=new_names),
            shown_marks={now(name): mark for name, mark in self.shown_marks.items()},
            categorical=frozenset(map(now, self.categorical)),
            aliases={**{alias: now(name) for alias, name in self.aliases.items()}, **new_names},
            key=None if self.key is None else now(self.key),
        )

    def place(self, label: object, column: object) -> str:
        """Say for a message where the cell with that index label and column stands in the source."""
        across = "the line of" if self.unit == TRANSPOSED_UNIT else "column"
        return f"{self.name}, {self.unit} {label}, {across} {column!r}"
