"""Panels of the sensitive groups."""

import math
import re

import altair as alt
import numpy as np
import pandas as pd

from analysis.fairness.attribute import FALSE_POSITIVE_RATE, POSITIVE_RATES, RECALL, SOLID_GROUP, TRUE_POSITIVE_RATE
from analysis.fairness.gaps import DETECTED, UNDETECTED
from analysis.figures.bars import bars, ranges
from analysis.figures.search import directed
from analysis.figures.style import ALARMING, CHOSEN, NEUTRAL, ON_TEST_ROWS, ON_THE_FRONT, SKY, UNSETTLED
from study.errors import StudyError
from study.metrics.fairness import FAIRNESS_GAP
from study.metrics.registry import label_of
from study.reporting.panels.base import LET_IT_FINISH, NotAvailable, Panel, StudyView
from study.results.findings.fairness import FairnessFinding, measure_in_words
from study.results.topics.fairness import HELD_OUT_ROWS, TEST_ROWS, Fairness
from study.results.topics.trials import Trials
from study.wording import hint

MAX_LINES = 40  # of groups or trials in one chart
CASE_MIX = "may be case mix"  # in a legend, for a detected gap that is not shown to be more
GAPS_CAPTION = (
    "Dots are the largest gaps, and crosses the mean largest gap of shuffled groups. Tiny groups can set both, so the "
    "test looks at all groups, and may detect a gap that lies below its cross. Case mix is a gap that comes from the "
    "groups' shares of the classes. A gap that is not detected may still exist."
)


def of_trial(view: StudyView, trial: int | None = None) -> Fairness:
    """Return a trial's rates and gaps: from the confirmation, if it has one, and else from the search."""
    if not view.folder.manifest.roles.sensitive:
        raise NotAvailable("This study has no sensitive column. Run one with --sensitive COLUMN and another --out.")
    trial = view.trial(trial)
    if view.confirmation_of(trial) is None:
        fairness = Fairness(view.snapshot, trial)
    else:
        fairness = view.snapshot.topic(Fairness)
    if fairness.gaps.empty:
        raise NotAvailable(f"Some rows have no held-out prediction. {LET_IT_FINISH}")
    return fairness


def finding(view: StudyView, trial: int | None = None) -> str:
    """Say which gaps were detected in a trial."""
    text = FairnessFinding.from_topic(of_trial(view, trial)).sentence
    return f"{_basis(view, trial)}: {text}"


def _basis(view: StudyView, trial: int | None) -> str:
    """The trial, and the splits on which its figures were measured."""
    trial = view.trial(trial)
    splits = "the search's splits" if view.confirmation_of(trial) is None else "fresh splits"
    return f"Trial {trial}, on {splits}"


def within_classes(view: StudyView, trial: int | None = None, attribute: str | None = None) -> Panel:
    """The recall of each class in each group of one attribute, by default the first."""
    attribute = _groups(view, trial, attribute)["attribute"].iloc[0]
    rates = of_trial(view, trial).rates
    recalls = rates[(rates["attribute"] == attribute) & (rates["rate"] == RECALL) & (rates["people"] > 0)]
    table = _in_natural_order(recalls)[["rows", "label", "group", "people", "value", "low", "high"]]
    table = table.assign(trial=view.trial(trial))

    # A group's test rows follow its held-out rows, and each class's groups stay together.
    drawn = _largest(table)
    class_order = drawn["label"].map(view.data.classes.index)
    group_order, _ = pd.factorize(drawn["group"])
    drawn = drawn.iloc[np.lexsort((group_order, class_order))]
    names = []
    for line in drawn.to_dict("records"):
        people = f"test n = {line['people']:,}" if line["rows"] == TEST_ROWS else f"n = {line['people']:,}"
        names.append(f"{line['label']}: {line['group']} ({people})")
    lines = drawn.assign(name=names, series=drawn["rows"])
    chart = ranges(lines, "share of the class that is recognised", {HELD_OUT_ROWS: CHOSEN, TEST_ROWS: ON_TEST_ROWS})

    caption = (
        f"{_basis(view, trial)}. Each line is one class within one group, so case mix plays no part. "
        "In the 95% intervals each of the n people counts once."
    )
    if len(table) > MAX_LINES:
        caption += f" The {MAX_LINES} largest of {len(table)} are drawn."
    return Panel("recalls", f"Recall of each class by {attribute}", caption, table, chart)


def by_group(view: StudyView, trial: int | None = None, attribute: str | None = None, rate: str = "accuracy") -> Panel:
    """A rate in each group of one attribute, by default the first."""
    table = _groups(view, trial, attribute).dropna(axis=1, how="all")
    columns = {"group": "group", "people": "people", rate: "value", f"{rate}_low": "low", f"{rate}_high": "high"}
    lines = _largest(table).reindex(columns=list(columns)).rename(columns=columns)
    if rate in (TRUE_POSITIVE_RATE, FALSE_POSITIVE_RATE):
        of_class = _people_of_one_class(of_trial(view, trial), table["attribute"].iloc[0], rate == TRUE_POSITIVE_RATE)
        lines["people"] = lines["group"].map(of_class)
    lines["name"] = list(map(_group_name, lines["group"], lines["people"], lines["value"]))

    caption = f"{_basis(view, trial)}. In the 95% intervals each of the n people behind a rate counts once."
    if rate in POSITIVE_RATES and "positive" in table:
        caption += f" The positive class is {table['positive'].iloc[0]!r}."
    if len(table) > MAX_LINES:
        caption += f" The {MAX_LINES} largest of {len(table)} groups are drawn."
    title = f"{label_of(rate).capitalize()} by {table['attribute'].iloc[0]}"
    return Panel("fairness", title, caption, table.assign(trial=view.trial(trial)), ranges(lines, label_of(rate)))


def _people_of_one_class(fairness: Fairness, attribute: str, is_positive: bool) -> pd.Series:
    """By group, its people of the positive class, or of the other."""
    rates = fairness.rates
    recalls = rates[(rates["rows"] == HELD_OUT_ROWS) & (rates["attribute"] == attribute) & (rates["rate"] == RECALL)]
    return recalls[(recalls["label"] == fairness.positive) == is_positive].set_index("group")["people"]


def _group_name(group: str, n_people: int, rate: float) -> str:
    name = f"{group} (n = {n_people:,})"
    return f"{name} not estimable" if pd.isna(rate) else name


def gaps(view: StudyView, trial: int | None = None) -> Panel:
    """The largest gap of each attribute and measure, beside the gap that chance gives."""
    table = of_trial(view, trial).gaps
    caption = (
        f"{_basis(view, trial)}. {GAPS_CAPTION} Lines span the close-to-optimum trials on the search's splits, so a "
        "dot from fresh splits can lie outside its line."
    )
    return Panel("gaps", "Gaps against chance", caption, table.assign(trial=view.trial(trial)), _gaps_chart(table))


def gaps_on_test_rows(view: StudyView) -> Panel:
    """The same for the refitted model on the test rows."""
    table = of_trial(view).test_gaps
    if table.empty:
        raise NotAvailable("This needs --test rows with a sensitive column, and the refitted model's predictions.")
    return Panel("test-gaps", "Gaps on the test rows", GAPS_CAPTION, table, _gaps_chart(table))


def _gaps_chart(table: pd.DataFrame) -> alt.LayerChart | None:
    estimable = table.dropna(subset="gap")
    if estimable.empty:
        return None
    lines = []
    for gap in estimable.to_dict("records"):
        is_case_mix = gap["verdict"] == DETECTED and not gap["beyond_case_mix"]
        line = {
            "name": f"{gap['attribute']}: {measure_in_words(gap['measure'], gap['positive'])}",
            "value": gap["gap"],
            "chance": gap["chance"],
            "low": gap.get("close_low", np.nan),
            "high": gap.get("close_high", np.nan),
            "series": CASE_MIX if is_case_mix else gap["verdict"],
        }
        lines.append(line)
    return ranges(pd.DataFrame(lines), "largest gap", {DETECTED: ALARMING, CASE_MIX: UNSETTLED, UNDETECTED: NEUTRAL})


def across_front(view: StudyView) -> Panel:
    """The fairness gap of each trial on the front, of the recommended one, and of the fairest."""
    of_trial(view)  # it says why a study has nothing to show
    gap = FAIRNESS_GAP.name
    error = f"{gap}_error"
    trials = view.results.trials
    if trials[gap].isna().all():
        raise NotAvailable(
            f"The gap across the front needs a sensitive column with two groups of {SOLID_GROUP} people."
        )
    fairest = view.snapshot.topic(Trials).fairest
    assert fairest is not None
    is_fairest = trials["trial"] == fairest.trial
    trials = trials.assign(fairest=is_fairest)[trials["pareto"] | trials["recommended"] | is_fairest]
    trials = trials.sort_values(view.score, ascending=False, kind="stable")

    # Of a long front, evenly spaced trials are drawn.
    step = math.ceil(len(trials) / MAX_LINES)
    drawn = trials[trials["recommended"] | trials["fairest"] | (np.arange(len(trials)) % step == 0)]
    lines = pd.DataFrame(
        {
            "name": _trial_names(drawn, view.spec.objectives),
            "value": drawn[gap],
            "low": (drawn[gap] - drawn[error]).clip(lower=0),
            "high": drawn[gap] + drawn[error],
            "series": np.select([drawn["recommended"], drawn["fairest"]], ["recommended", "fairest"], "on the front"),
        }
    )
    chart = ranges(lines, directed(FAIRNESS_GAP), {"recommended": CHOSEN, "fairest": SKY, "on the front": ON_THE_FRONT})

    measures = dict.fromkeys([*view.spec.objectives, gap])
    table = trials[["trial", "model", *measures, error]]
    caption = (
        f"The largest accuracy gap within one sensitive column, among groups of at least {SOLID_GROUP} people, "
        "with one standard error. Some gap arises by chance alone. All trials are measured on the search's splits "
        "here, so compare them by this figure."
    )
    return Panel("gap-by-trial", "The gap across the front", caption, table, chart)


def _trial_names(trials: pd.DataFrame, objectives: tuple[str, ...]) -> list[str]:
    names = []
    for trial in trials.to_dict("records"):
        figures = ", ".join(f"{label_of(objective)} {trial[objective]:.3f}" for objective in objectives)
        names.append(f"trial {trial['trial']}: {figures}")
    return names


def representation(view: StudyView, trial: int | None = None, attribute: str | None = None) -> Panel:
    """Each group's share of the prototypes, beside its share of the rows."""
    groups = _groups(view, trial, attribute).dropna(subset="prototype_share")
    if groups.empty:
        raise NotAvailable(
            "Prototypes are matched to the groups of the sensitive columns and their intersections only."
        )
    shares = groups.set_index("group")[["prototype_share", "row_share"]]
    # A small group with many prototypes is what the reader looks for.
    shares = shares[shares.max(axis=1).rank(method="first", ascending=False) <= MAX_LINES]
    chart = bars(shares.set_axis(["prototypes", "rows"], axis=1), "share", colours=(CHOSEN, NEUTRAL))

    entropies = groups.iloc[0]  # they belong to the attribute, so every row has the same
    caption = (
        "A live prototype stands for the group of its nearest held-out row. Their entropy is "
        f"{entropies['group_entropy']:.2f} nats; as many random rows have {entropies['random_entropy']:.2f}."
    )
    if len(groups) > MAX_LINES:
        caption += f" Of {len(groups)} groups, the {MAX_LINES} with the largest shares are drawn."
    table = groups[["attribute", "group", "prototype_share", "row_share"]]
    return Panel("representation", "The groups that prototypes represent", caption, table, chart)


def _groups(view: StudyView, trial: int | None, attribute: str | None) -> pd.DataFrame:
    """Return the groups of that attribute, or else of the first."""
    groups = of_trial(view, trial).groups
    if attribute is None:
        attribute = groups["attribute"].iloc[0]
    elif attribute not in set(groups["attribute"]):
        raise StudyError(f"there is no attribute {attribute!r}. {hint(attribute, groups['attribute'])}")
    return _in_natural_order(groups[groups["attribute"] == attribute])


def _in_natural_order(groups: pd.DataFrame) -> pd.DataFrame:
    """Put `3-9` before `10-19`. Groups that the study has put in an order of its own, such as bands, keep that."""
    names = list(groups["group"].unique())
    if names == sorted(names):
        names.sort(key=lambda name: re.sub(r"\d+", lambda digits: digits.group().zfill(20), name))
    places = {name: place for place, name in enumerate(names)}
    return groups.sort_values("group", key=lambda column: column.map(places), kind="stable", ignore_index=True)


def _largest(groups: pd.DataFrame) -> pd.DataFrame:
    """Return as many of the largest groups as a chart has room for, in their order."""
    return groups.nlargest(MAX_LINES, "people").sort_index()
