"""The console on which a run prints."""

from rich.console import Console

from study.wording import printable


def plain_console(stderr: bool) -> Console:
    """Return a console that takes the names of columns and classes for text, and never for markup."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, force_jupyter=False)


def in_notebook() -> bool:
    """Whether this process is a notebook's kernel."""
    return Console().is_jupyter


def print_line(console: Console, line: str) -> None:
    """Print one line unbroken, so that a path or a command in it can be copied."""
    console.print(printable(line), soft_wrap=True)
