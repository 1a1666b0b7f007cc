"""What a run prints: its opening lines, a progress bar, and a closing summary of one screen."""

import shlex
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table

from analysis.profiles import LABELS
from study.defaults import describe_defaults
from study.errors import listed, printable
from study.image_decoding import describe_images
from study.space import Range, Space, searched, varying
from study.store import PICTURES, SUMMARY, Folder

FRONT_ROWS, WARNINGS = 3, 3
LOG_SECONDS = 20  # between progress lines, where the output is not a terminal
HEADINGS = {
    "prototypes_per_class": "protos",
    "volume_scale": "volume",
    "orthonormality_scale": "ortho",
    "logdet_weight": "logdet",
    "class_weight": "weights",
}


def _console(stderr: bool) -> Console:
    # Column and class names are text, never markup.
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def opening(folder: Folder, workers: int) -> None:
    """Say what was read and what will run, while there is still time to stop it."""
    spec, roles, data = folder.spec, folder.manifest.roles, folder.data
    text = [name for name in roles.features if name not in roles.numeric]
    read = f"rows, {len(roles.features)} features" + (f" (text: {listed(text, 3)})" if text else "")
    if shape := folder.manifest.image_shape:
        read = f"{describe_images(shape)}, in {len(roles.features)} patches"
    lines = [
        f"{Path(spec.data or '').name}: {data.size} {read}, {len(data.classes)} classes in {roles.target!r}"
        + (f"; {len(data.rows) - data.size} more to test on." if len(data.rows) > data.size else "."),
        f"Up to {spec.trials} trials of {spec.fits} fits, {workers} at a time, in {folder.path}.",
        *(f"Searching {model}: {_ranges(space)}." for model, space in folder.manifest.spaces.items() if varying(space)),
        *(describe_defaults(spec) if shape else ()),
        *(f"! {warning}" for warning in folder.manifest.warnings),
    ]
    if workers > spec.window and spec.search != "grid":
        lines.append(f"! window = {spec.window} leaves {workers - spec.window} workers idle during the search.")
    for line in lines:
        _console(stderr=True).print(printable(line), soft_wrap=True)


def _ranges(space: Space) -> str:
    return "; ".join(
        f"{name} " + (f"{d.low:g} to {d.high:g}" if isinstance(d, Range) else " or ".join(map(str, d)))
        for name, d in varying(space).items()
    )


def forecast(seconds: int) -> None:
    minutes = max(1, round(seconds / 60))
    span = f"{minutes} min" if minutes < 120 else f"{minutes / 60:.0f} hours"
    _console(stderr=True).print(f"Judged by a few steps, this will take roughly {span}. Ctrl-C keeps what is done.")


@contextmanager
def progress() -> Iterator[Callable[[int, int], None]]:
    """A function that shows how many batches are done, of how many, and the time left at the pace so far."""
    console = _console(stderr=True)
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


def closing(summary: dict[str, Any], folder: Folder) -> None:
    """Print the findings of a finished study."""
    console, close = _console(stderr=False), summary["close_to_optimum"]
    console.print(
        f"\n{summary['trials']['complete']} trials: {len(close['trials'])} close to optimum (within "
        f"{close['epsilon']:.3f} of the best), {len(summary['pareto'])} on the front."
    )
    console.print(_trials(summary, searched(folder.manifest.spaces)))
    console.print(summary["recommended"]["reason"])
    for place, key in (("fresh splits", "confirmation"), ("test rows", "test")):
        if scores := summary[key]:
            accuracy, balanced = _number(scores["accuracy"], 3), _number(scores["balanced_accuracy"], 3)
            console.print(f"On {place}: accuracy {accuracy}, balanced accuracy {balanced}.")
    console.print()
    console.print(_stability(summary, console.width))
    if (recurrence := summary["prototypes"]["recurrence"]) is not None:
        pictures = f" Pictures: {folder.path / PICTURES}" if folder.manifest.image_shape else ""
        console.print(f"A live prototype recurs in {recurrence:.0%} of the other folds.{pictures}", soft_wrap=True)
    for warning in summary["warnings"][:WARNINGS]:
        console.print(printable(f"! {warning}"), style="yellow")
    if len(summary["warnings"]) > WARNINGS:
        console.print(f"! {len(summary['warnings']) - WARNINGS} more in {SUMMARY} and the dashboard.", style="yellow")
    python = Path(sys.executable)
    python = python.relative_to(Path.cwd()) if python.is_relative_to(Path.cwd()) else python
    console.print("\nNext: " + shlex.join([str(python), "-m", "dashboards", str(folder.path)]), soft_wrap=True)


def _table(*headings: str) -> Table:
    table = Table(box=None, pad_edge=False, padding=(0, 1), collapse_padding=True)
    for place, heading in enumerate(headings):
        table.add_column(heading, justify="right" if place else "left", overflow="fold", no_wrap=not place)
    return table


def _trials(summary: dict[str, Any], names: Sequence[str]) -> Table:
    others = [trial for trial in summary["pareto"] if trial["trial"] != summary["best"]["trial"]]
    # The most diverse end of the front, and points evenly spaced on the way there.
    places = np.unique(np.linspace(len(others) - 1, 0, min(FRONT_ROWS, len(others))).round().astype(int))
    rows = [
        ("best", summary["best"]),
        *(("front", others[place]) for place in places),
        ("recommended", summary["recommended"]),
    ]
    table = _table(
        "",
        "#",
        "model",
        *(HEADINGS.get(name, name) for name in names),
        "accuracy",
        "balanced",
        "diversity",
    )
    for role, trial in rows:
        values = [trial["params"].get(name) for name in names]
        table.add_row(
            role,
            str(trial["trial"]),
            trial["model"],
            *("-" if value is None else f"{value:g}" if isinstance(value, float) else str(value) for value in values),
            *(_number(trial[name], 3) for name in ("accuracy", "balanced_accuracy", "diversity")),
            style="bold" if role == "recommended" else None,
        )
    return table


def _stability(summary: dict[str, Any], width: int) -> Table:
    table = _table("stability", "Spearman", "5-95%", "chance", "close trials")
    table.add_column("top features", no_wrap=True, max_width=max(width - 56, 12))
    for kind, entry in summary["stability"].items():
        spans = [
            "-" if entry[low] is None else f"{entry[low]:.2f}..{entry[high]:.2f}"
            for low, high in (("low", "high"), ("close_low", "close_high"))
        ]
        if entry["close_trials"]:
            spans[1] += f" in {entry['close_trials']}"
        note = entry["reason"] or printable(", ".join(entry["top_features"]))
        table.add_row(
            LABELS[kind], _number(entry["spearman"], 2), spans[0], _number(entry["chance"], 2), spans[1], note
        )
    return table


def _number(value: float | None, digits: int) -> str:
    return "-" if value is None else f"{value:.{digits}f}"
