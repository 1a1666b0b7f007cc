"""One class, group or category may be spelled in several ways. Merge what surely is one, and point to what may be."""

import itertools
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

import pandas as pd

from study.data.names import as_name, spelling
from study.readers.remarks import Remark, set_flag
from study.wording import listed

MAX_MERGES_IN_NOTE = 5
MAX_SLIP_SHARE = 0.25  # of the rows of the name that was meant, which a mistyped one has
MIN_WORD_LETTERS = 3  # shorter words that differ in one letter, as in `type A`, are meant to differ
MAX_NAMES_COMPARED = 100
_INNER_PUNCTUATION = re.compile(r"(?<=[^\W\d_])[-_.]+(?=[^\W_])")  # not that of ER- or 1.5
_ROMAN_NUMERAL = re.compile(r"[ivx]+[abc]?")


def unify_spellings(
    names: pd.Series, column: str, kind: str | None, notes: list[str], exact: Collection[str] = ()
) -> pd.Series:
    """Spell names that differ only in case or spaces as the commonest of them, unless two of them are among `exact`.

    The note names them as one `kind`. Without a kind they are IDs, which a note must not show.
    """
    counts = names.value_counts().sort_index()  # so that the alphabet breaks ties
    variants_by_spelling = defaultdict(list)
    for name in counts.sort_values(ascending=False, kind="stable").index:
        variants_by_spelling[spelling(name)].append(name)

    merges = []
    replacements = {}
    for variants in variants_by_spelling.values():
        told_apart = sum(name in exact for name in variants) >= 2
        if len(variants) > 1 and not told_apart:
            merges.append(variants)
            commonest, *rarer = variants
            replacements.update(dict.fromkeys(rarer, commonest))
    if not merges:
        return names
    text = f"Values of {column!r} that differ only in case or spaces {_describe_merges(merges, kind)}."
    notes.append(Remark(text, [column], "note"))
    return names.replace(replacements)


def _describe_merges(merges: Sequence[Sequence[str]], kind: str | None) -> str:
    if kind is None:
        return f"were merged, for {len(merges)} groups"
    return f"are one {kind}, named by the first: {_in_sets(merges)}"


def _in_sets(merges: Sequence[Sequence[str]]) -> str:
    shown = [listed(variants) for variants in merges[:MAX_MERGES_IN_NOTE]]
    if len(merges) > MAX_MERGES_IN_NOTE:
        shown.append(f"and {len(merges) - MAX_MERGES_IN_NOTE} more")
    return "; ".join(shown)


def merged_number_notes(cells: pd.Series, column: str) -> list[Remark]:
    """Say that cells such as 250 and 250.0 were read as one name, since as codes they would differ."""
    if cells.dtype != "str":
        return []
    variants_by_name = defaultdict(list)
    for cell in sorted(cells.dropna().unique()):
        if cell.isascii():
            variants_by_name[as_name(cell)].append(cell)
    merges = [variants for variants in variants_by_name.values() if len(variants) > 1]
    if not merges:
        return []
    text = (
        f"Values of {column!r} that are one number were merged: {_in_sets(merges)}. If they are different codes, "
        f"{set_flag('table.kind', {column: 'code'})} keeps them apart."
    )
    return [Remark(text, [column], remedy={column: {"kind": "code"}})]


def spelled_alike(rows_by_name: Mapping[str, int]) -> list[list[str]]:
    """Find the sets of names that may be one, each with its commonest first.

    They differ only in case, spaces, punctuation or the form of a character; or a rare one is a slip of one key.

    Examples
    --------
    >>> spelled_alike({"control": 40, "contorl": 1, "type A": 30, "type B": 2})
    [['control', 'contorl']]
    """
    by_size = sorted(rows_by_name, key=lambda name: -rows_by_name[name])
    sets: dict[str, list[str]] = {}
    for name in by_size:
        plain = _INNER_PUNCTUATION.sub("", unicodedata.normalize("NFKC", name))
        key = "".join(plain.casefold().split()).rstrip(".")
        if key not in sets and len(by_size) <= MAX_NAMES_COMPARED:
            for other_key, (commoner, *_) in sets.items():
                if rows_by_name[name] <= MAX_SLIP_SHARE * rows_by_name[commoner] and _is_slip(name, commoner):
                    key = other_key
        sets.setdefault(key, []).append(name)
    return [names for names in sets.values() if len(names) > 1]


def _is_slip(name: str, meant: str) -> bool:
    """Whether one word differs, by a letter that is missing, extra, wrong, or swapped with its neighbour."""
    pairs = itertools.zip_longest(re.split(r"[\s_]+", name.casefold()), re.split(r"[\s_]+", meant.casefold()))
    different = [(word, other) for word, other in pairs if word != other]
    if len(different) != 1 or None in different[0]:
        return False
    word, other = different[0]
    if not (word + other).isalpha() or len(other) < MIN_WORD_LETTERS or _ROMAN_NUMERAL.fullmatch(other):
        return False
    if word[:1] != other[:1]:
        return False  # hardly anyone mistypes the first letter, and `other` is not `mother`
    # Two words are one slip apart if a letter less, in one or in each, makes them equal.
    shortened = {word[:position] + word[position + 1 :] for position in range(len(word) + 1)}
    return any(other[:position] + other[position + 1 :] in shortened for position in range(len(other) + 1))
