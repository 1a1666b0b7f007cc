"""What a run prints while it goes: its opening lines and a progress bar."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

import numpy as np
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from study.account import account
from study.errors import printable
from study.store import Folder

LOG_SECONDS = 20  # between progress lines, where the output is not a terminal


def plain_console(stderr: bool) -> Console:
    # Column and class names are text, never markup.
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def opening(folder: Folder, workers: int) -> None:
    """Say what was read and what will run, while there is still time to stop it."""
    spec, lines = folder.spec, list(account(folder.manifest, folder.data))
    lines.append(f"Up to {spec.trials} trials of {spec.fits} fits, {workers} at a time, in {folder.path}.")
    if workers > spec.window and spec.search != "grid":
        lines.append(f"! window = {spec.window} leaves {workers - spec.window} workers idle during the search.")
    for line in lines:
        plain_console(stderr=True).print(printable(line), soft_wrap=True)


def forecast(seconds: int) -> None:
    minutes = max(1, round(seconds / 60))
    span = f"{minutes} min" if minutes < 120 else f"{minutes / 60:.0f} hours"
    plain_console(stderr=True).print(
        f"Judged by a few steps, this will take roughly {span}. Ctrl-C keeps what is done."
    )


@contextmanager
def progress() -> Iterator[Callable[[int, int], None]]:
    """A function that shows how many batches are done, of how many, and the time left at the pace so far."""
    console = plain_console(stderr=True)
    columns = (
        BarColumn(),
        MofNCompleteColumn(),
        TextColumn("batches"),
        TimeElapsedColumn(),
        TextColumn("{task.description}"),
    )
    ends: list[float] = []
    logged = time.monotonic()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task, counts = bar.add_task("starting", total=None), set[int]()

        def report(done: int, total: int) -> None:
            nonlocal logged
            now = time.monotonic()
            if counts and done not in counts:
                ends.append(now)  # timed from the first batch's end, since the start of Ray comes only once
            counts.add(done)
            left = "starting"
            if len(ends) > 2:
                left = f"about {timedelta(seconds=round(np.diff(ends).mean() * (total - done)))} left"
                if not console.is_terminal and (now - logged > LOG_SECONDS or len(ends) == 3):
                    console.print(f"{done}/{total} batches, {left}")
                    logged = now
            bar.update(task, completed=done, total=total, description=left)

        yield report
