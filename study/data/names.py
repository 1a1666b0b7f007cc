"""Match the names that users type with those in their data."""

import re
import unicodedata
from collections.abc import Collection, Sequence

import pandas as pd

from study.errors import StudyError
from study.wording import hint

_WHOLE = re.compile(r"^(-?[0-9]+)[.,]0{1,2}$")


def as_name(cell: str) -> str:
    """`1.0` is `1`, as it would be after a trip through a spreadsheet."""
    return _WHOLE.sub(r"\1", unicodedata.normalize("NFC", cell))


def spelling(name: str) -> str:
    """What names that differ only in case or spaces share."""
    return "".join(as_name(name).casefold().split())


def known_name(value: str, known: Sequence[str], field: str) -> str:
    """A name from the spec as the study spells it."""
    if (name := str(respelled(pd.Series([value], dtype="str"), known).iloc[0])) not in known:
        raise StudyError(f"{field}: the data have no {value!r}. {hint(value, known)}")
    return name


def respelled(labels: pd.Series, names: Collection[str]) -> pd.Series:
    """Labels that differ from one of the names only in case, spaces or a closing full stop, as that name."""
    by_spelling = {spelling(name): name for name in names}

    def nearest(label: str) -> str:
        # Files in the C4.5 tradition end each test row with a full stop.
        key = spelling(label)
        return label if label in names else by_spelling.get(key, by_spelling.get(key.removesuffix("."), label))

    return labels.map({label: nearest(label) for label in labels.dropna().unique()}).astype("str")


def column_name(names: Sequence[str], reference: str) -> str | None:
    """The column with that name, or else with that number from 1."""
    if (name := " ".join(reference.split())) in names:
        return name
    if len(alike := [other for other in names if other.casefold() == name.casefold()]) == 1:
        return alike[0]
    return names[int(name) - 1] if name.isdecimal() and 1 <= int(name) <= len(names) else None
