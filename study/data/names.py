"""Match the names that users type with those in their data."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence

import pandas as pd

from study.errors import StudyError
from study.wording import hint

_WHOLE_NUMBER = re.compile(r"^(-?[0-9]+)[.,]0{1,2}$")


def as_name(cell: str) -> str:
    """`1.0` is `1`, as it would be after a trip through a spreadsheet."""
    return _WHOLE_NUMBER.sub(r"\1", unicodedata.normalize("NFC", cell))


def spelling(name: str) -> str:
    """What names that differ only in case or spaces share."""
    return "".join(as_name(name).casefold().split())


def known_name(value: str, known: Sequence[str], field: str) -> str:
    """A name from that field of the spec, as the study spells it."""
    name = str(respelled(pd.Series([value], dtype="str"), known).iloc[0])
    if name not in known:
        raise StudyError(f"{field}: the data have no {value!r}. {hint(value, known)}")
    return name


def respelled(labels: pd.Series, names: Collection[str]) -> pd.Series:
    """Labels that differ from one of the names only in case, spaces or a closing full stop, as that name."""
    by_spelling = {spelling(name): name for name in names}

    def nearest(label: str) -> str:
        if label in names:
            return label
        key = spelling(label)
        if key in by_spelling:
            return by_spelling[key]
        # Files in the C4.5 tradition end each test row with a full stop.
        return by_spelling.get(key.removesuffix("."), label)

    replacements = {label: nearest(label) for label in labels.dropna().unique()}
    return labels.map(replacements).astype("str")


def column_name(names: Sequence[str], reference: str, aliases: Mapping[str, str] | None = None) -> str | None:
    """The column with that name, or with that alias, or else with that number from 1."""
    wanted = " ".join(reference.split())
    if wanted in names:
        return wanted
    if aliases and aliases.get(wanted) in names:
        return aliases[wanted]
    in_other_case = [name for name in names if name.casefold() == wanted.casefold()]
    if len(in_other_case) == 1:
        return in_other_case[0]
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    return None
