"""The error that a user can mend, and how commands report it."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from study.wording import printable

GO_ON = "Finished batches are kept, and the same command goes on from them."


class StudyError(Exception):
    """Something is wrong with the spec, the data or the folder. The message says what, and how to mend it.

    Examples
    --------
    >>> import study
    >>> try:
    ...     study.load("nowhere")
    ... except study.StudyError as error:
    ...     print(error)
    'nowhere' holds no study
    """


def is_subcommand() -> bool:
    """Whether this process was started as `protostudy run` or the like, and not by `python -m`."""
    return sys.argv[0].startswith("protostudy ")


def command_name(module_form: str) -> str:
    """What the usage and its errors call the command: as it was typed, be that `protostudy run` or `python -m`."""
    return sys.argv[0] if is_subcommand() else module_form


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
