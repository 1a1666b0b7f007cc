"""Readers collect sentences for the user. A `Remark` is one that also says how grave it is, and what it is about."""

import json
import shlex
from collections.abc import Iterable, Mapping
from typing import Any, Self

from study.storage.manifest import WarningKind
from study.wording import joined

MAX_PLACES = 6


class Remark(str):
    """A sentence about some columns. A plain `str` among the notes counts as a note about none.

    Attributes
    ----------
    kind
        How grave it is.
    columns
        All the columns that it is about, of which its text may name only the first.
    remedy
        By column, the settings that would mend the fault.
    """

    kind: WarningKind
    columns: tuple[str, ...]
    remedy: Mapping[str, Mapping[str, Any]]

    def __new__(
        cls,
        text: str,
        columns: Iterable[str] = (),
        kind: WarningKind = "doubt",
        remedy: Mapping[str, Mapping[str, Any]] | None = None,
    ) -> Self:
        remark = super().__new__(cls, text)
        remark.kind = kind
        remark.columns = tuple(columns)
        remark.remedy = remedy or {}
        return remark


def as_remark(text: str, kind: WarningKind) -> Remark:
    """The text as a remark of that kind, unless it is one already."""
    return text if isinstance(text, Remark) else Remark(text, kind=kind)


def set_flag(field: str, value: object) -> str:
    """Return the flag that sets a field to a list or a mapping, quoted so that it can be pasted into a shell.

    Examples
    --------
    >>> print(set_flag("table.missing", {"hb": ["-999"]}))
    --set 'table.missing={"hb": ["-999"]}'
    """
    return "--set " + shlex.quote(f"{field}={json.dumps(value, ensure_ascii=False)}")


def places(unit: str, numbers: Iterable[object]) -> str:
    """`line 5`, or `lines 5, 9`."""
    texts = [str(number) for number in numbers]
    noun = unit if len(texts) == 1 else f"{unit}s"
    return f"{noun} {joined(texts, MAX_PLACES)}"
