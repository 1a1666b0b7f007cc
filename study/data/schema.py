"""What each column of a study's data is for."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class LeftOut:
    """So many rows that were left out for one `reason`, which follows the word "rows". They may be `test` rows."""

    rows: int
    reason: str
    test: bool = False

    def __str__(self) -> str:
        text = f"{self.rows:,} {self.reason}"
        return f"of the test rows, {text}" if self.test else text


@dataclass(frozen=True)
class Schema:
    """Column names, and how the table was written: without a header, and with which decimal mark, if any shows."""

    columns: tuple[str, ...]
    target: str
    features: tuple[str, ...]
    numeric: tuple[str, ...]
    sensitive: tuple[str, ...]
    group: str | None
    identifier: str | None
    headless: bool
    decimal: str | None
    levels: dict[str, tuple[float, float]] = field(default_factory=dict)  # black and white, by type of image array
    logged: tuple[str, ...] = ()
    unused: dict[str, str] = field(default_factory=dict)  # the columns that the spec keeps from the features, and why
    test_column: str | None = None  # the one whose values chose the test rows
    test_share: float | None = None  # of the people, if the test rows were drawn at random
    covariates: tuple[str, ...] = ()
    site: str | None = None
    omitted: tuple[str, ...] = ()  # the rows that it leaves out, in words
    left_out: tuple[LeftOut, ...] | None = None  # the same as counts; None in format 1, and for images
    units: dict[str, str] = field(default_factory=dict)  # by column, what all its cells had beside their numbers
    aliases: dict[str, str] = field(default_factory=dict)  # other names of columns, such as those in the file
    ticked: dict[str, tuple[str, ...]] = field(default_factory=dict)  # the boxes of each column of ticks
    assayed: tuple[str, ...] = ()  # the features that the spec's `preprocess` acts on
    not_features: dict[str, str] = field(default_factory=dict)  # the columns that the reader left out, and why
    has_long_header: bool = False  # of several lines
