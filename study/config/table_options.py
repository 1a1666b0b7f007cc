"""The spec's sections on tables: how to read one, and how to prepare it. The text under a field is its description."""

import codecs
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from study.config.sections import Location, Many, SpecSection

Limits = Literal["limit", "half", "zero", "missing"]
Factor = Annotated[float, Field(gt=0)]


class Rescale(SpecSection):
    """Brings the values that were written in another unit to that of the rest."""

    under: float | None = None
    """The values under this one are meant."""
    over: float | None = None
    """The values over this one are meant."""
    times: Factor
    """What they are multiplied by."""

    @model_validator(mode="after")
    def _one_side(self) -> Self:
        if (self.under is None) == (self.over is None):
            raise ValueError("needs either `under` or `over`, as in {under: 100, times: 1000}")
        return self


class ColumnOptions(SpecSection):
    """How to read one column. Its lists add to those of the whole table."""

    kind: Literal["number", "category", "code", "ticks"] | None = None
    """What it holds. A `code` is a category whose spelling counts. `ticks` are lists of the boxes that were ticked."""
    missing: Many[str] = ()
    """Cells that stand for a gap."""
    not_missing: Many[str] = ()
    """Cells such as NA that are values."""
    below_limit: Many[str] = ()
    """Cells that count as 0."""
    limits: Limits | None = None
    """How to read cells such as <0.3 and >90."""
    unit: dict[Annotated[str, Field(min_length=1)], Factor] = Field(default_factory=dict)
    """A unit to strip from its numbers; or several, each with what its numbers are multiplied by."""
    rescale: Many[Rescale] = ()
    """Which values to multiply, and by what."""
    plausible: tuple[float, float] | None = None
    """The least and the greatest value that can be true. Others become gaps, and none between them is doubted."""
    fill_down: bool = False
    """Whether an empty cell repeats the one above it."""
    transform: Literal["log", "none"] | None = None
    """`log` takes its logarithm. `none` spares it from `log: all` and from the steps under `preprocess`."""

    @field_validator("unit", mode="before")
    @classmethod
    def _units_without_factors(cls, given: Any) -> Any:
        if isinstance(given, str):
            return {given: 1}
        if isinstance(given, list | tuple):
            return {str(unit): 1 for unit in given}
        return given or {}

    @field_validator("rescale", mode="before")
    @classmethod
    def _one_rule_as_list(cls, given: Any) -> Any:
        return [given] if isinstance(given, Mapping) else given

    @field_validator("plausible")
    @classmethod
    def _rising(cls, ends: tuple[float, float] | None) -> tuple[float, float] | None:
        if ends is not None and ends[0] >= ends[1]:
            raise ValueError(f"needs the least value and then the greatest; got {list(ends)}")
        return ends


NO_SETTINGS = ColumnOptions()


def with_column_sections(table: Any) -> Any:
    """Move the settings of the section `table` that are given by column into its `columns`.

    Examples
    --------
    >>> with_column_sections({"missing": {"stage": [9]}})
    {'columns': {'stage': {'missing': [9]}}}
    """
    if not isinstance(table, Mapping):
        return table
    by_column = [key for key in ColumnOptions.model_fields if isinstance(table.get(key), Mapping)]
    given = table.get("columns") or {}
    if not by_column or not isinstance(given, Mapping):
        return table
    columns = dict(given)
    for key in by_column:
        for name, value in table[key].items():
            section = columns.get(name) or {}
            if isinstance(section, Mapping):  # anything else is refused later
                columns[name] = {**section, key: value}
    others = {key: value for key, value in table.items() if key not in by_column}
    return others | {"columns": columns}


class TableOptions(SpecSection):
    """How to read a table, where looking at it cannot tell."""

    sheet: str | None = None
    """The sheet of a workbook. By default the largest that is not hidden."""
    test_sheet: str | None = None
    """The sheet that holds the test rows."""
    samples_sheet: str | None = None
    """The sheet to read of the workbook `samples`."""
    feature_names: Location | None = None
    """A sheet or a file with a better name for each column; or `labels`, for those of an SPSS, Stata or SAS file."""
    feature_label: str | None = None
    """The column there that has the better names. By default the next column of text."""
    header: bool | None = None
    """Whether the table has a line of column names."""
    header_line: int | None = Field(default=None, ge=1)
    """The number of that line. All above it is skipped."""
    skip_lines: Many[int] = ()
    """The numbers of further lines to skip."""
    names: Many[str] = ()
    """The names of the columns, for a table without such a line."""
    delimiter: str | None = Field(default=None, pattern=r'^([^"\r\n]|tab|space)$')
    """What separates the cells of a text table: one character, `tab` or `space`."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark."""
    encoding: str | None = None
    """The encoding of a text table. By default UTF-8."""
    repeats: Literal["first", "last"] | None = None
    """Makes one row of those that share an `id`, with the first or the last value that each column has."""
    missing: Many[str] = ()
    """Further cells that stand for a gap."""
    not_missing: Many[str] = ()
    """Cells such as NA or null that are values in columns of text, and no gaps."""
    limits: Limits | None = None
    """What <0.3 counts as: the `limit`, `half` of it, `zero`, or `missing`. >90 is 90, unless it is `missing`."""
    below_limit: Many[str] = ()
    """Cells such as <LOD that count as 0."""
    text: Many[str] = ()
    """Columns to read as categories, even if they hold numbers."""
    keep: Many[str] = ()
    """Columns to keep as features, even if they look like IDs or come from the sample sheet."""
    columns: dict[str, ColumnOptions] = Field(default_factory=dict)
    """Settings for single columns. `missing: {stage: 9}` is short for `columns: {stage: {missing: 9}}`."""

    def of_column(self, name: str) -> ColumnOptions:
        """Return all that holds for a column: its own settings, and those of the whole table."""
        column = self.columns.get(name, NO_SETTINGS)
        if not (self.missing or self.not_missing or self.below_limit or self.limits):
            return column
        shared_missing = [cell for cell in self.missing if cell not in (*column.not_missing, *column.below_limit)]
        shared_below_limit = [cell for cell in self.below_limit if cell not in column.missing]
        return column.model_copy(
            update={
                "missing": (*shared_missing, *column.missing),
                "not_missing": (*self.not_missing, *column.not_missing),
                "below_limit": (*shared_below_limit, *column.below_limit),
                "limits": column.limits or self.limits,
            }
        )

    def of_names(self, name: str) -> ColumnOptions:
        """The same for a column of IDs, groups or sites, in which the table's missing codes are ordinary names."""
        column = self.columns.get(name, NO_SETTINGS)
        return column.model_copy(update={"not_missing": (*self.not_missing, *column.not_missing)})

    def with_column(self, name: str, **settings: Any) -> Self:
        """Return these options with further settings for one column."""
        column = self.columns.get(name, NO_SETTINGS).model_copy(update=settings)
        return self.model_copy(update={"columns": {**self.columns, name: column}})

    @classmethod
    def _in_full(cls, given: Any) -> Any:
        given = with_column_sections(given)
        if isinstance(given, Mapping):
            for key in given:
                if key in ColumnOptions.model_fields and key not in cls.model_fields:
                    raise ValueError(f"{key} is set by column, as in {key}: {{COLUMN: VALUE}}")
        return given

    @field_validator("columns", mode="before")
    @classmethod
    def _empty_sections(cls, columns: Any) -> Any:
        """A spec file may list every column, and a section whose lines are all comments is null."""
        if isinstance(columns, Mapping):
            return {str(name): options for name, options in columns.items() if options}
        return columns or {}

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        if not name:
            return name
        try:
            "a".encode(name)  # unlike a look-up, this refuses codecs that are not for text
        except LookupError as error:
            raise ValueError(str(error).split(";")[0]) from None
        return codecs.lookup(name).name

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.header_line is not None and (self.header is False or self.names):
            raise ValueError(
                "header_line is for a table with a header, so neither header: false nor names goes with it"
            )
        if self.feature_label is not None and self.feature_names is None:
            raise ValueError("feature_label needs feature_names")
        return self


class Preprocess(SpecSection):
    """What each fit does first with the features that are numbers. It learns every step from its own training rows."""

    max_gaps: float = Field(default=1, ge=0, le=1)
    """A feature with a larger share of gaps is not used."""
    normalise: Literal["total", "quotient"] | None = None
    """Evens out the samples' concentrations: by each one's `total`, or by its probabilistic `quotient`."""
    impute: Literal["median", "half_minimum", "neighbours"] = "median"
    """What fills a gap: the feature's `median`, `half_minimum`, or the mean of the row's nearest `neighbours`."""
    neighbours: int = Field(default=5, ge=1, le=100)
    """How many of those."""
    scale: Literal["standard", "pareto"] = "standard"
    """What a feature is divided by: its standard deviation, or for `pareto` the root of that."""
