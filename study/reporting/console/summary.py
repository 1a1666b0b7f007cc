"""The closing summary of a run: the findings on one screen."""

import shlex
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from rich.table import Table

from analysis.explanations.profiles import LABELS
from analysis.fairness.gaps import DETECTED
from study.config.space import searched
from study.metrics.registry import label_of
from study.reporting.console.progress import plain_console
from study.results.sentences import Summary, always_important, main_source
from study.storage.folder import PICTURES, REPORT, StudyFolder
from study.wording import counted, joined, printable

FRONT_ROWS, WARNINGS = 3, 2
OTHER_LINES = 23  # beside the front's rows, where none wraps
HEADINGS = {
    "prototypes_per_class": "protos",
    "volume_scale": "volume",
    "orthonormality_scale": "ortho",
    "logdet_weight": "logdet",
    "class_weight": "weights",
}


def closing(summary: Summary, folder: StudyFolder) -> None:
    """Print the findings of a finished study."""
    console, close = plain_console(stderr=False), summary["close_to_optimum"]
    console.print(
        f"{counted(summary['trials']['complete'], 'trial')}: {len(close['trials'])} close to optimum (within "
        f"{close['epsilon']:.3f} of the best), {len(summary['pareto'])} on the front."
    )
    front_rows = min(max(console.height - OTHER_LINES, 1), FRONT_ROWS)
    console.print(_trials(summary, searched(folder.manifest.spaces), front_rows))
    console.print(summary["recommended"]["reason"])
    console.print(_stability(summary, console.width))
    grid = Table.grid(padding=(0, 1))
    grid.add_column(style="bold", no_wrap=True)
    grid.add_column(overflow="fold")
    for label, parts in (*_scores(summary), *_explanations(summary), *_people(summary)):
        if parts:
            grid.add_row(label, printable("; ".join(parts)))
    console.print(grid)
    if folder.manifest.image_shape:
        console.print(f"Pictures: {folder.path / PICTURES}", soft_wrap=True)
    for warning in summary["warnings"][:WARNINGS]:
        console.print(printable(f"! {warning}"), style="yellow")
    python, more = Path(sys.executable), len(summary["warnings"]) - WARNINGS
    python = python.relative_to(Path.cwd()) if python.is_relative_to(Path.cwd()) else python
    opening = f"Read {REPORT} in the folder" + f" ({more} more warning{'s' * (more > 1)})" * (more > 0) + ", or run: "
    console.print(opening + shlex.join([str(python), "-m", "dashboards", str(folder.path)]), soft_wrap=True)


def _scores(summary: Summary) -> Iterator[tuple[str, list[str]]]:
    score = summary["objectives"][0]
    places = {"corrected": "best, corrected", "confirmation": "fresh splits", "test": "test rows"}
    label = "Accuracy" if score == "accuracy" else "Balanced"
    found = {place: summary[key] for key, place in places.items()}
    found["those not in the study"] = summary["test"] and summary["test"]["unseen"]
    yield label, [f"{place} {_number(own[score], 3)}" for place, own in found.items() if own]
    yield (
        "Yardsticks",
        [f"{name.removesuffix(' class')} {own[score]:.3f}" for name, own in summary["yardsticks"].items()],
    )


def _explanations(summary: Summary) -> Iterator[tuple[str, list[str]]]:
    found, claims = summary["verdicts"], summary["claims"]
    if found["reason"]:
        yield "Important", [f"no verdict: {found['reason']}"]
    else:
        counts = [f"{name}: {len(found[name])}" for name in ("sometimes", "never")]
        yield "Important", [f"always: {joined(always_important(found), 5) or 'none'}", *counts]
    ccm, recurrence, alike = summary["ccm_similarity"], summary["prototypes"]["recurrence"], []
    if ccm and ccm["cosine"] is not None:
        alike.append(f"CCM cosine {ccm['cosine']:.2f}" + (f" (chance {ccm['chance']:.2f})" if ccm["chance"] else ""))
    if recurrence is not None:
        alike.append(f"prototypes recur in {recurrence:.0%}")
    yield "Folds", alike
    if source := main_source(summary):
        yield "Variation", [f"of {source[0]}: " + ", ".join(f"{name} {part:.0%}" for name, part in source[1].items())]
    questions = {"different_strategies": "different strategies", "cip_stands_in": "CIP for Shapley"}
    questions["relevance_stands_in"] = "relevance"
    yield "Claims", [f"{text}: {claims[key]['answer']}" for key, text in questions.items() if claims[key]["answer"]]


def _people(summary: Summary) -> Iterator[tuple[str, list[str]]]:
    found = summary["multiplicity"]
    yield (
        "Cases",
        [f"{name} {found[name]:.1%}" for name in ("ambiguity", "discrepancy")] + [f"{found['rows']} rows disputed"],
    )
    if fairness := summary["fairness"]:
        detected = [gap for gap in fairness["gaps"] if gap["verdict"] == DETECTED]
        gaps = [f"{label_of(gap['measure'])} by {gap['attribute']} {gap['gap']:.3f}" for gap in detected]
        named = [
            f"accuracy of {own['attribute']} {own['difference']:+.3f} ({own['low']:+.3f} to {own['high']:+.3f})"
            for own in fairness["compared"][:1]
        ]
        yield "Fairness", [f"gaps detected: {joined(gaps, 2)}" if gaps else "no gap detected", *named]
    leaders = {name: own for name in ("stablest", "fairest") if (own := summary[name])}
    yield "Costs", [f"{name} trial ({own['trial']}) {own['cost']:.3f}" for name, own in leaders.items()]


def _table(*headings: str) -> Table:
    table = Table(box=None, pad_edge=False, padding=(0, 1), collapse_padding=True)
    for place, heading in enumerate(headings):
        table.add_column(heading, justify="right" if place else "left", overflow="fold", no_wrap=not place)
    return table


def _trials(summary: Summary, names: Sequence[str], most: int) -> Table:
    others = [trial for trial in summary["pareto"] if trial["trial"] != summary["best"]["trial"]]
    # The most diverse end of the front, and points evenly spaced on the way there.
    places = np.unique(np.linspace(len(others) - 1, 0, min(most, len(others))).round().astype(int))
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


def _stability(summary: Summary, width: int) -> Table:
    table = _table("stability", "Spearman", "5-95%", "chance", f"top {summary['top_k']}", "close trials")
    table.add_column("top features", no_wrap=True, max_width=max(width - 62, 12))
    for kind, entry in summary["stability"].items():
        spans = [
            "-" if entry[low] is None else f"{entry[low]:.2f}..{entry[high]:.2f}"
            for low, high in (("low", "high"), ("close_low", "close_high"))
        ]
        if entry["close_trials"]:
            spans[1] += f" in {entry['close_trials']}"
        note = entry["reason"] or printable(", ".join(entry["top_features"]))
        rho, chance, top = (_number(n, 2) for n in (entry["spearman"], entry["chance"], entry["top_k"]["nogueira"]))
        table.add_row(LABELS[kind], rho, spans[0], chance, top, spans[1], note)
    return table


def _number(value: float | None, digits: int) -> str:
    return "-" if value is None else f"{value:.{digits}f}"
