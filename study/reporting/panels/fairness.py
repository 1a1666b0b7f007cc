"""Exhibits of the sensitive groups."""

import numpy as np
import pandas as pd

from analysis.fairness.gaps import DETECTED, SOLID_GROUP, UNDETECTED
from analysis.figures import bars as lists
from analysis.figures.style import BLUE, GREY, ORANGE
from study.errors import StudyError
from study.metrics.registry import label_of
from study.reporting.panels.base import GO_ON, NotAvailable, Opened, Panel
from study.results.sentences import fairness_text
from study.results.topics.fairness import Fairness
from study.wording import hint

MAX_GROUPS = 40


def of_trial(opened: Opened, trial: int | None = None) -> Fairness:
    """From the confirmation, if the trial has one, and else from the search."""
    if not opened.study.folder.manifest.roles.sensitive:
        raise NotAvailable("This study has no sensitive column. Run one with --sensitive COLUMN and another --out.")
    trial = opened.trial(trial)
    confirmed = any(batch.trial == trial for batch in opened.study.batches_of("confirm"))
    if (found := Fairness(opened.study, None if confirmed else trial)).gaps.empty:
        raise NotAvailable(f"Some rows have no held-out prediction. {GO_ON}")
    return found


def finding(opened: Opened, trial: int | None = None) -> str:
    text = fairness_text(of_trial(opened, trial).summary())
    return f"Trial {opened.trial(trial)}: {text}"


def _groups(opened: Opened, trial: int | None, attribute: str | None) -> pd.DataFrame:
    """Of that attribute, or else of the first."""
    table = of_trial(opened, trial).groups
    if attribute is not None and attribute not in set(table["attribute"]):
        raise StudyError(f"there is no attribute {attribute!r}. {hint(attribute, table['attribute'])}")
    return table[table["attribute"] == (attribute or table["attribute"].iloc[0])]


def by_group(opened: Opened, trial: int | None = None, attribute: str | None = None, rate: str = "accuracy") -> Panel:
    table = _groups(opened, trial, attribute).dropna(axis=1, how="all")
    shown = (
        table.nlargest(MAX_GROUPS, "people")
        .sort_index()
        .reindex(columns=["group", "people", rate, f"{rate}_low", f"{rate}_high"])
    )
    lines = shown.set_axis(["group", "people", "value", "low", "high"], axis=1)
    lines["name"] = [
        f"{group} (n = {people:,})" + " not estimable" * missing
        for group, people, missing in zip(lines["group"], lines["people"], lines["value"].isna(), strict=True)
    ]
    caption = "Held-out predictions, with 95% intervals in which each of the n people counts once."
    if len(table) > MAX_GROUPS:
        caption += f" The {MAX_GROUPS} largest of {len(table)} groups are drawn."
    title = f"{label_of(rate).capitalize()} by {table['attribute'].iloc[0]}"
    return Panel("fairness", title, caption, table, lists.ranges(lines, label_of(rate)))


def gaps(opened: Opened, trial: int | None = None) -> Panel:
    table = of_trial(opened, trial).gaps
    lines = table.dropna(subset="gap")
    lines = lines.assign(
        name=lines["attribute"] + ": " + lines["measure"].map(label_of).astype("str"),
        value=lines["gap"],
        low=lines["close_low"],
        high=lines["close_high"],
        series=lines["verdict"],
    )
    caption = (
        "Dots are the largest gaps, and crosses the mean largest gap of shuffled groups. Lines span the "
        "close-to-optimum trials in the search. A gap that is not detected may still exist."
    )
    chart = lists.ranges(lines, "largest gap", {DETECTED: ORANGE, UNDETECTED: BLUE}) if len(lines) else None
    return Panel("gaps", "Gaps against chance", caption, table, chart)


def across_front(opened: Opened) -> Panel:
    of_trial(opened)
    trials = opened.results.trials
    if trials["fairness_gap"].isna().all():
        raise NotAvailable(
            f"The gap across the front needs a sensitive column with two groups of {SOLID_GROUP} people."
        )
    objectives = list(opened.study.folder.spec.objectives)
    table = trials[trials["pareto"] | trials["recommended"]].sort_values(objectives[0], ascending=False, kind="stable")
    gap, error = table["fairness_gap"], table["fairness_gap_error"]
    lines = pd.DataFrame({"value": gap, "low": (gap - error).clip(lower=0), "high": gap + error}).assign(
        name=[
            f"trial {own['trial']}: " + ", ".join(f"{label_of(name)} {own[name]:.3f}" for name in objectives)
            for own in table.to_dict("records")
        ],
        series=table["recommended"].map({True: "recommended", False: "on the front"}),
    )
    lines = lines[table["recommended"] | (np.arange(len(lines)) % -(-len(lines) // MAX_GROUPS) == 0)]
    caption = (
        f"The largest accuracy gap within one sensitive column, among groups of at least {SOLID_GROUP} people, "
        "with one standard error. Some gap arises by chance alone."
    )
    chart = lists.ranges(lines, "fairness gap", {"on the front": BLUE, "recommended": ORANGE})
    table = table[["trial", "model", *dict.fromkeys([*objectives, "fairness_gap"]), "fairness_gap_error"]]
    return Panel("gap-by-trial", "The gap across the front", caption, table, chart)


def representation(opened: Opened, trial: int | None = None, attribute: str | None = None) -> Panel:
    table = _groups(opened, trial, attribute).dropna(subset="prototype_share")
    if table.empty:
        raise NotAvailable(
            "Prototypes are matched to the groups of the sensitive columns and their intersections only."
        )
    shares = table.nlargest(MAX_GROUPS, "people").sort_index().set_index("group")[["prototype_share", "row_share"]]
    caption = (
        f"A live prototype stands for the group of its nearest held-out row. Their entropy is "
        f"{table['group_entropy'].iloc[0]:.2f} nats; as many random rows have {table['random_entropy'].iloc[0]:.2f}."
    )
    chart = lists.bars(shares.set_axis(["prototypes", "rows"], axis=1), "share", colours=(BLUE, GREY))
    table = table[["attribute", "group", "prototype_share", "row_share"]]
    return Panel("representation", "The groups that prototypes represent", caption, table, chart)
