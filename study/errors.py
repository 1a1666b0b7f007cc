"""The error that a user can mend, and how commands report it."""

import difflib
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class StudyError(Exception):
    """Something is wrong with the spec, the data or the folder. The message says what, and how to mend it."""


@contextmanager
def exit_on_error() -> Iterator[None]:
    """End a command with one message and no traceback: status 2 for what the user can mend, 130 for Ctrl-C."""
    try:
        yield
    except (StudyError, OSError) as error:
        print(f"error: {printable(str(error))}", file=sys.stderr)
        raise SystemExit(2) from None
    except KeyboardInterrupt:
        print("Interrupted. The same command goes on from here.", file=sys.stderr)
        raise SystemExit(130) from None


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
