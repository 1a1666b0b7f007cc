"""The progress of a run: a bar on a terminal or in a notebook, and elsewhere a line now and then."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from importlib import import_module

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from study.execution.events import Event, OnEvent
from study.reporting.console.terminal import in_notebook, plain_console, print_line

SECONDS_BETWEEN_LINES = 20
MIN_TIMED_BATCHES = 3  # for an estimate of the time left


@contextmanager
def progress(clock: Callable[[], float] = time.monotonic) -> Iterator[OnEvent]:
    """Give a function that shows a run's events on standard error. The `clock` counts seconds."""
    console = plain_console(stderr=True)
    bar = Progress(
        BarColumn(),
        MofNCompleteColumn(),
        TextColumn("{task.fields[units]}"),
        TimeElapsedColumn(),
        TextColumn("{task.description}"),
        console=console,
        transient=True,
        redirect_stderr=True,  # so that a logged warning appears above the bar, and not within it
        disable=not console.is_terminal or in_notebook(),
    )
    with bar:
        yield _Display(bar, clock, _NotebookBar() if in_notebook() else None).show


class _NotebookBar:
    """A plain HTML element, which needs no widgets to be installed."""

    def __init__(self) -> None:
        self._ipython = import_module("IPython.display")
        self._handle = self._ipython.display(self._ipython.HTML("<progress></progress> starting"), display_id=True)

    def update(self, n_done: int, n_total: int, words: str) -> None:
        element = f'<progress value="{n_done}" max="{n_total}"></progress> {words}'
        self._handle.update(self._ipython.HTML(element))


class Pace:
    """Estimates the time left from the moments at which batches ended.

    The wait for the first batch does not count, since an engine starts only once.
    """

    def __init__(self) -> None:
        self._counts_seen: set[int] = set()
        self._ends: list[float] = []
        self._counts: list[int] = []  # at those moments

    def note(self, n_done: int, now: float) -> None:
        """Take note of how many batches are done. The first count is of those from earlier runs."""
        if self._counts_seen and n_done not in self._counts_seen:
            self._ends.append(now)
            self._counts.append(n_done)
        self._counts_seen.add(n_done)

    def time_left(self, n_remaining: int) -> timedelta | None:
        """Return the time that so many more batches take, once enough have been timed."""
        if len(self._ends) < MIN_TIMED_BATCHES:
            return None
        seconds_a_batch = (self._ends[-1] - self._ends[0]) / max(
            self._counts[-1] - self._counts[0], len(self._ends) - 1
        )
        return timedelta(seconds=round(seconds_a_batch * n_remaining))


class _Display:
    def __init__(self, bar: Progress, clock: Callable[[], float], notebook_bar: _NotebookBar | None) -> None:
        self._bar = bar
        self._notebook_bar = notebook_bar
        self._task = bar.add_task("starting", total=None, units=Event.units)
        self._clock = clock
        self._units = Event.units
        self._pace = Pace()
        self._last_line_at: float | None = None

    def show(self, event: Event) -> None:
        if event.text:
            print_line(self._bar.console, event.text)
        if event.done is not None and event.total is not None:
            if event.units != self._units:  # the images are embedded first, at a pace of their own
                self._units = event.units
                self._pace = Pace()
                self._bar.reset(self._task, units=event.units)
            self._show_count(event.done, event.total)

    def _show_count(self, n_done: int, n_total: int) -> None:
        now = self._clock()
        self._pace.note(n_done, now)
        time_left = self._pace.time_left(n_total - n_done)
        outlook = "starting" if time_left is None else f"about {time_left} left"
        self._bar.update(self._task, completed=n_done, total=n_total, description=outlook)

        if self._notebook_bar is not None:
            words = f"{n_done}/{n_total} {self._units}"
            self._notebook_bar.update(n_done, n_total, words if n_done == n_total else f"{words}, {outlook}")
            return
        if self._bar.console.is_terminal or time_left is None:
            return
        if self._last_line_at is None or now - self._last_line_at > SECONDS_BETWEEN_LINES:
            self._bar.console.print(f"{n_done}/{n_total} {self._units}, {outlook}")
            self._last_line_at = now
