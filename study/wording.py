"""Small pieces of the sentences that users read."""

import difflib
from collections.abc import Iterable, Sequence


def printable(text: str) -> str:
    """Text that cannot steer a terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def listed(names: Iterable[object], most: int = 5) -> str:
    """`'a', 'b' and 3 more`."""
    quoted = [repr(str(name)) for name in names]
    return ", ".join(quoted[:most]) + (f" and {len(quoted) - most} more" if len(quoted) > most else "")


def hint(name: str, known: Iterable[str]) -> str:
    """A sentence that names the nearest known name, or else lists them."""
    by_fold = {option.casefold(): option for option in known}
    nearest = difflib.get_close_matches(name.casefold(), by_fold, 1)
    return f"Did you mean {by_fold[nearest[0]]!r}?" if nearest else f"Known: {listed(by_fold.values(), 12)}."


def joined(names: Sequence[str], most: int = 8) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def describe_images(shape: Sequence[int]) -> str:
    kind = {1: "grey", 3: "colour"}.get(shape[2], f"{shape[2]}-channel")
    return f"{kind} images of {shape[1]} × {shape[0]}"
