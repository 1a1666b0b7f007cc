"""The closing summary of a run: the four answers, on one screen."""

import math
import shlex
import sys
import textwrap
from collections.abc import Sequence
from pathlib import Path

from rich.console import Console

from study.errors import is_subcommand
from study.reporting.console.terminal import plain_console, print_line
from study.results.answers.base import Answer
from study.results.statements import Severity, StudyWarning
from study.results.tables import Results
from study.storage.folder import REPORT, StudyFolder
from study.wording import counted, printable

MAX_WIDTH = 100  # characters; longer lines are hard to read
LINES_FOR_THE_END = 3  # where to read on, and the shell's prompt


def print_summary(results: Results, folder: StudyFolder, details: bool = False) -> None:
    """Print the answers of a finished study on standard output, with the warnings that there is room for.

    With `details`, every finding and every warning follows, however many screens that takes.
    """
    console = plain_console(stderr=False)
    width = min(console.width, MAX_WIDTH)
    answers = results.answers
    warnings = results.warnings

    bodies = [_wrapped(f"{answer.text} {answer.trust}", width) for answer in answers]
    free_lines = console.height - LINES_FOR_THE_END - sum(1 + len(body) for body in bodies)
    shown = _fitting_warnings(warnings, width, math.inf if details else free_lines)
    warning_lines = [line for lines in shown for line in lines]
    is_spaced = details or free_lines - len(warning_lines) >= len(answers)

    _print_answers(console, answers, bodies, is_spaced)
    if details:
        for finding in results.findings.values():
            _print_lines(console, [*_wrapped(finding.sentence, width), ""])
    _print_lines(console, warning_lines, style="yellow")
    for line in _where_to_read_on(folder, n_unshown_warnings=len(warnings) - len(shown)):
        print_line(console, line)


def _wrapped(text: str, width: int, max_lines: int | None = None) -> list[str]:
    return textwrap.wrap(printable(text), width, break_on_hyphens=False, max_lines=max_lines, placeholder=" …")


def _fitting_warnings(warnings: Sequence[StudyWarning], width: int, free_lines: float) -> list[list[str]]:
    """The lines of the gravest ones. A critical one needs no room, and of the first any other at least begins."""
    shown: list[list[str]] = []
    for warning in warnings:
        lines = _wrapped(f"! {warning}", width)
        if len(lines) > free_lines and warning.severity is not Severity.CRITICAL:
            if not shown and warning.severity is Severity.MAJOR:
                shown.append(_wrapped(f"! {warning}", width, max_lines=max(int(free_lines), 1)))
            break
        shown.append(lines)
        free_lines -= len(lines)
    return shown


def _print_answers(console: Console, answers: Sequence[Answer], bodies: Sequence[list[str]], is_spaced: bool) -> None:
    for number, (answer, body) in enumerate(zip(answers, bodies, strict=True), start=1):
        _print_lines(console, [f"{number}. {answer.question}"], style="bold")
        _print_lines(console, [*body, ""] if is_spaced else body)


def _print_lines(console: Console, lines: Sequence[str], style: str | None = None) -> None:
    for line in lines:
        console.print(line, style=style, soft_wrap=True)


def _where_to_read_on(folder: StudyFolder, n_unshown_warnings: int) -> list[str]:
    python = Path(sys.executable)
    if python.is_relative_to(Path.cwd()):
        python = python.relative_to(Path.cwd())
    contents = f"Figures and {counted(n_unshown_warnings, 'more warning')}" if n_unshown_warnings else "Figures"
    program = ["protostudy", "dashboard"] if is_subcommand() else [str(python), "-m", "dashboards"]
    command = shlex.join([*program, str(folder.path)])
    return [f"{contents}: {folder.path / REPORT}", f"Or run: {command}"]
