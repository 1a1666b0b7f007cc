"""The closing summary of a run: the findings on one screen."""

import shlex
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from rich.table import Table

from analysis.explanations.profiles import LABELS
from study.config.space import Space, searched, varying
from study.metrics.registry import METRICS
from study.reporting.console.brief import brief_findings, figure_text, short_name
from study.reporting.console.terminal import plain_console, print_line
from study.results.findings.reproducibility import agreement_text
from study.storage.folder import PICTURES, REPORT, StudyFolder
from study.wording import counted, printable
from trainables.adapters.user.family import is_import_path

MAX_FRONT_ROWS = 3
MAX_WARNINGS = 2
MAX_PARAMETER_COLUMNS = 4  # with more, as of several families, each trial's settings share one column
SETTINGS_ROOM = 55  # characters that a line needs beside that column
OTHER_LINES = 23  # of the summary beside the front's rows, where none wraps
STABILITY_FIGURES_WIDTH = 59  # characters, before the column of top features
MIN_TOP_FEATURES_WIDTH = 12


def print_summary(summary: dict[str, Any], folder: StudyFolder) -> None:
    """Print the findings of a finished study on standard output."""
    console = plain_console(stderr=False)
    n_front_rows = min(max(console.height - OTHER_LINES, 1), MAX_FRONT_ROWS)

    console.print(_headline(summary))
    console.print(_trials_table(summary, folder.manifest.spaces, n_front_rows, console.width))
    console.print(summary["recommended"]["reason"])
    if folder.manifest.kind.has_features:
        console.print(_stability_table(summary, console.width))
    console.print(_findings_grid(summary))
    if (folder.path / PICTURES).is_dir():
        print_line(console, f"Pictures: {folder.path / PICTURES}")
    for warning in summary["warnings"][:MAX_WARNINGS]:
        console.print(printable(f"! {warning}"), style="yellow")
    n_unshown_warnings = len(summary["warnings"][MAX_WARNINGS:])
    print_line(console, _where_to_read_on(folder, n_unshown_warnings))


def _headline(summary: dict[str, Any]) -> str:
    close = summary["close_to_optimum"]
    counts = summary["trials"]
    trials = counted(counts["complete"], "trial")
    if counts.get("stopped"):
        trials = f"{counts['complete']} complete, {counts['stopped']} stopped"
    return (
        f"{trials}: {len(close['trials'])} close to optimum "
        f"(within {close['epsilon']:.3f} of the best), {len(summary['pareto'])} on the front."
    )


def _empty_table(first_heading: str, headings: Sequence[str]) -> Table:
    """Make a tight table with a column of names, and then columns of figures."""
    table = Table(box=None, pad_edge=False, padding=(0, 1), collapse_padding=True)
    table.add_column(first_heading, overflow="fold", no_wrap=True)
    for heading in headings:
        table.add_column(heading, justify="right", overflow="fold")
    return table


def leading_trials(summary: dict[str, Any], n_front_rows: int) -> list[tuple[str, dict[str, Any]]]:
    """Return the trials to list, each with its role.

    Of the front these are the most diverse close trial, the far end, and trials evenly spaced on the way there.
    """
    best = summary["best"]
    last_rows = [("recommended", summary["recommended"])]
    listed = {best["trial"]}
    diverse = summary["most_diverse"]
    if diverse is not None and diverse["trial"] != summary["recommended"]["trial"]:
        last_rows.insert(0, ("most diverse", diverse))
        listed.add(diverse["trial"])
        n_front_rows -= 1

    front = [trial for trial in summary["pareto"] if trial["trial"] not in listed]
    from_far_end = np.linspace(len(front) - 1, 0, min(n_front_rows, len(front)))
    positions = np.unique(from_far_end.round().astype(int))
    return [("best", best), *(("front", front[position]) for position in positions), *last_rows]


def _trials_table(summary: dict[str, Any], spaces: Mapping[str, Space], n_front_rows: int, width: int) -> Table:
    metrics = [name for name in METRICS if name in summary["best"]]
    parameters = searched(spaces)
    is_crowded = len(parameters) > MAX_PARAMETER_COLUMNS or any(map(is_import_path, spaces))
    columns = [] if is_crowded else parameters
    table = _empty_table("", ["#", "model", *map(short_name, columns), *map(short_name, metrics)])
    if is_crowded:
        table.add_column("settings", overflow="fold", max_width=max(width - SETTINGS_ROOM, MIN_TOP_FEATURES_WIDTH))
    for role, trial in leading_trials(summary, n_front_rows):
        params = trial["params"]
        cells = [_setting_text(params.get(name)) for name in columns]
        cells += [figure_text(trial[name], digits=3) for name in metrics]
        if is_crowded:
            varied = varying(spaces[trial["model"]])
            cells.append(printable(", ".join(f"{short_name(name)} {_setting_text(params[name])}" for name in varied)))
        style = "bold" if role == "recommended" else None
        table.add_row(role, str(trial["trial"]), trial["model"].rpartition(":")[2], *cells, style=style)
    return table


def _setting_text(value: object) -> str:
    if value is None:
        return "-"
    return f"{value:g}" if isinstance(value, float) else str(value)


def _stability_table(summary: dict[str, Any], console_width: int) -> Table:
    table = _empty_table("agreement", ["new sample", "folds", "chance", f"top {summary['top_k']}", "close trials"])
    features_width = max(console_width - STABILITY_FIGURES_WIDTH, MIN_TOP_FEATURES_WIDTH)
    table.add_column("top features", no_wrap=True, max_width=features_width)
    for kind, entry in summary["stability"].items():
        expected = summary["reproducibility"][kind]
        among_close_trials = _range_text(entry["close_low"], entry["close_high"])
        if entry["close_trials"]:
            among_close_trials += f" in {entry['close_trials']}"
        table.add_row(
            LABELS[kind],
            "-" if expected["reason"] else agreement_text(expected["halves"], expected["full"]),
            figure_text(entry["spearman"], digits=2),
            figure_text(entry["chance"], digits=2),
            figure_text(entry["top_k"]["nogueira"], digits=2),
            among_close_trials,
            entry["reason"] or printable(", ".join(entry["top_features"])),
        )
    return table


def _range_text(low: float | None, high: float | None) -> str:
    return "-" if low is None else f"{low:.2f}..{high:.2f}"


def _findings_grid(summary: dict[str, Any]) -> Table:
    grid = Table.grid(padding=(0, 1))
    grid.add_column(style="bold", no_wrap=True)
    grid.add_column(overflow="fold")
    for label, phrases in brief_findings(summary).items():
        grid.add_row(label, printable("; ".join(phrases)))
    return grid


def _where_to_read_on(folder: StudyFolder, n_unshown_warnings: int) -> str:
    python = Path(sys.executable)
    if python.is_relative_to(Path.cwd()):
        python = python.relative_to(Path.cwd())
    command = shlex.join([str(python), "-m", "dashboards", str(folder.path)])

    report = f"{REPORT} in the folder"
    if n_unshown_warnings:
        report += f" ({counted(n_unshown_warnings, 'more warning')})"
    return f"Read {report}, or run: {command}"
