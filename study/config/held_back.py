"""The spec's `test`, where it names no file but a part of the data to hold back."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from study.errors import StudyError

SHARE = re.compile(r"(-?\d*\.?\d+) ?(%?)")


@dataclass(frozen=True)
class HeldShare:
    """A random share of the people."""

    share: float


@dataclass(frozen=True)
class HeldRows:
    """The rows that have one of some values in a column. `values` has commas between them."""

    column: str
    values: str


def held_back(test: object, folder: Path = Path()) -> HeldShare | HeldRows | None:
    """Return the part that `test` names; or None if it is no text, or a path. What exists in `folder` is a path.

    Examples
    --------
    >>> held_back("25%"), held_back("site=Leeds"), held_back("later.csv")
    (HeldShare(share=0.25), HeldRows(column='site', values='Leeds'), None)
    """
    if not isinstance(test, str) or os.path.exists(folder / os.path.expanduser(test)):  # noqa: PTH110, PTH111
        return None  # unlike those of Path, these functions take any text
    number = SHARE.fullmatch(test.strip())
    if number is not None:
        share = float(number[1]) / (100 if number[2] else 1)
        if not 0 < share < 1:
            raise StudyError(f"test: a share lies between 0 and 1, as in 0.2 or 20%; got {test!r}")
        return HeldShare(share)
    column, equals, values = test.partition("=")
    if equals and column.strip():
        return HeldRows(column.strip(), values.strip())
    return None
