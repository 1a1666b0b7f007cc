"""What a run prints while it goes: its opening lines and a progress bar."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from study.config.address import LOCAL
from study.execution.engines import Engine, local_workers
from study.execution.events import Event, OnEvent
from study.reporting.console.account import account
from study.storage.folder import StudyFolder
from study.wording import counted, printable

LOG_SECONDS = 20  # between progress lines, where the output is not a terminal


def plain_console(stderr: bool) -> Console:
    # Column and class names are text, never markup.
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def opening(folder: StudyFolder, where: str | Path, engine: Engine) -> None:
    """Say what was read and what will run, while there is still time to stop it."""
    spec, lines, workers = folder.spec, list(account(folder.manifest, folder.data)), local_workers(folder.spec)
    how = f"{workers} at a time on this machine" if where == LOCAL else f"on the cluster of {where}"
    trials = counted(spec.trials or 0, "trial")
    lines.append(f"Up to {trials} of {spec.fits} fits, {how} (engine {engine}), in {folder.path}.")
    if where == LOCAL and workers > spec.window and spec.search != "grid":
        lines.append(f"! window = {spec.window} leaves {workers - spec.window} workers idle during the search.")
    for line in lines:
        plain_console(stderr=True).print(printable(line), soft_wrap=True)


@contextmanager
def progress() -> Iterator[OnEvent]:
    """A function that shows events: how many batches are done, of how many, and the time left at the pace so far."""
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

        def report(event: Event) -> None:
            nonlocal logged
            now, done, total = time.monotonic(), event.done, event.total
            if event.text:
                console.print(printable(event.text), soft_wrap=True)
            if done is None or total is None:
                return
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
