"""Show the package's logged warnings while a command runs."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from study.wording import printable


class _OneLineHandler(logging.Handler):
    """Prints a record's message alone, marked as the study's other warnings are."""

    def emit(self, record: logging.LogRecord) -> None:
        # `sys.stderr` is looked up each time, since the progress bar replaces it in order to print above itself.
        print(f"! {printable(record.getMessage())}", file=sys.stderr)


@contextmanager
def warnings_on_stderr() -> Iterator[None]:
    """Print each warning as one line. This is for commands: a library leaves logging to the program that uses it."""
    logger = logging.getLogger("study")
    handler = _OneLineHandler(logging.WARNING)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
