"""Small pieces of the sentences that users read."""

import difflib
from collections.abc import Iterable, Sequence


def printable(text: str) -> str:
    """Text that cannot steer a terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


def counted(count: int, noun: str) -> str:
    """`1 trial`, or `2 trials`."""
    return f"1 {noun}" if count == 1 else f"{count} {noun}s"


def joined(names: Sequence[str], most: int = 8) -> str:
    """`a, b and 3 more`."""
    text = ", ".join(names[:most])
    if len(names) > most:
        text += f" and {len(names) - most} more"
    return text


def in_prose(parts: Sequence[str]) -> str:
    """`a, b and c`."""
    if len(parts) < 2:
        return "".join(parts)
    return f"{', '.join(parts[:-1])} and {parts[-1]}"


def listed(names: Iterable[object], most: int = 5) -> str:
    """`'a', 'b' and 3 more`."""
    return joined([repr(str(name)) for name in names], most)


def hint(name: str, known: Iterable[str]) -> str:
    """A sentence that names the nearest known name, or else lists them."""
    by_lower_case = {option.casefold(): option for option in known}
    nearest = difflib.get_close_matches(name.casefold(), by_lower_case, 1)
    if nearest:
        return f"Did you mean {by_lower_case[nearest[0]]!r}?"
    return f"Known: {listed(by_lower_case.values(), 12)}."


def describe_images(shape: Sequence[int]) -> str:
    """`grey images of 28 × 28`, from (height, width, channels)."""
    height, width, channels = shape
    kind = {1: "grey", 3: "colour"}.get(channels, f"{channels}-channel")
    return f"{kind} images of {width} × {height}"
