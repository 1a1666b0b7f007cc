"""Panels of which features matter."""

import pandas as pd

from analysis.explanations.profiles import LABELS
from analysis.explanations.verdicts import DEPENDS, EFFECT, MATTERS, NOT_SHOWN, SIGNIFICANCE_LEVEL
from analysis.figures.bars import ranges
from analysis.figures.style import CHOSEN, NEUTRAL, UNSETTLED
from study.errors import StudyError
from study.reporting.panels.base import LET_IT_FINISH, NotAvailable, Panel, StudyView
from study.results.topics.explanations.features import RANKS, close_ranks
from study.results.topics.explanations.verdicts import Verdicts
from study.wording import hint

MAX_FEATURES = 25
NO_VERDICT = "no verdict"
VERDICT_COLOURS = {MATTERS: CHOSEN, DEPENDS: UNSETTLED, NOT_SHOWN: NEUTRAL, NO_VERDICT: NEUTRAL}
SHOWN_COLUMNS = ["feature", "features", "conclusion", *EFFECT, "p_holm", "q_value", "adds_to_others", "cluster"]


def reliance(view: StudyView) -> Panel:
    """How much the close-to-optimum trials lose without each feature, with its verdict."""
    view.require_features()
    view.require_trials()
    found = view.snapshot.topic(Verdicts).summary()["verdicts"]
    if found["pooled_reason"] is not None:
        raise NotAvailable(f"There are no effects of features: {found['pooled_reason']}.")
    table = view.results.verdicts
    if table["effect"].isna().all():
        raise NotAvailable("There are no effects of features: the close-to-optimum trials do not separate the classes.")

    leading = table.head(MAX_FEATURES)
    lines = 100 * leading[EFFECT].set_axis(["value", "low", "high"], axis="columns")
    lines = lines.assign(name=leading["feature"], series=leading["conclusion"])
    chart = ranges(lines, "separation of the classes that is lost without it (%)", VERDICT_COLOURS)

    caption = (
        "What the models lose when a feature is scrambled, as a share of what they lose when all are, with a 95% "
        "interval for these models on new people. Models of another sample would vary more, so this is no ranking. "
        "Verdicts allow for the number of features, so an interval above 0 is not enough."
    )
    if (table["adds_to_others"] & (table["p_holm"] > SIGNIFICANCE_LEVEL)).any():
        caption += " A feature with little effect of its own can matter by correcting the others."
    if len(table) > MAX_FEATURES:
        caption += f" The leading {MAX_FEATURES} of {len(table)} features are drawn."
    return Panel("reliance", "What the models rely on", caption, _for_reading(table), chart)


def ranks(view: StudyView, profile: str = "pfi") -> Panel:
    """The range of each feature's rank among the close-to-optimum fits, with its verdict."""
    view.require_features()
    view.require_trials()
    check_profile(profile)
    solutions = view.snapshot.solutions(profile)
    if not solutions:
        raise NotAvailable(f"No close-to-optimum trial has {LABELS[profile]} yet. {LET_IT_FINISH}")

    verdicts = view.results.verdicts.set_index("feature")[["conclusion", "cluster"]]
    table = close_ranks(view.snapshot, profile).join(verdicts, on="feature")
    table = table.sort_values(RANKS, kind="stable", ignore_index=True)

    median, low, high = RANKS
    lines = table.head(MAX_FEATURES).rename(columns={"feature": "name", median: "value", low: "low", high: "high"})
    lines = lines.assign(series=lines["conclusion"].fillna(NO_VERDICT))
    chart = ranges(lines, f"rank by {LABELS[profile]} (1 is the most important)", VERDICT_COLOURS, ranks=True)

    n_fits = sum(len(profiles.keys) for profiles in solutions.values())
    n_close = len(view.snapshot.close)
    caption = (
        f"The median and the 5 to 95% range over {n_fits} solutions, from {len(solutions)} of the {n_close} "
        "close-to-optimum trials. Some feature always ranks first, so the verdicts rest on a test and not on ranks."
    )
    if len(solutions) < n_close:
        caption += " A run with a larger explain_trials or verdict_trials, at this epsilon, adds the others."
    if len(table) > MAX_FEATURES:
        caption += f" The leading {MAX_FEATURES} of {len(table)} features are drawn."
    return Panel(f"ranks-{profile}", "Rank ranges and verdicts", caption, table, chart)


def clusters(view: StudyView) -> Panel:
    """The clusters of correlated features, with their joint verdicts."""
    view.require_features()
    view.require_trials()
    table = view.results.clusters
    if table.empty:
        if not view.snapshot.finished:
            raise NotAvailable(f"No cluster of correlated features has been tested yet. {LET_IT_FINISH}")
        raise NotAvailable("This study judged no features together as a cluster of correlated ones.")
    caption = "Near-copies hide each other, so each cluster is replaced as a whole and gets a verdict of its own."
    return Panel("clusters", "Correlated clusters", caption, _for_reading(table))


def _for_reading(table: pd.DataFrame) -> pd.DataFrame:
    """Those of the `SHOWN_COLUMNS` that the table has, and that hold anything."""
    return table.filter(SHOWN_COLUMNS).dropna(axis="columns", how="all")


def check_profile(profile: str) -> None:
    """Refuse a name that is no kind of profile."""
    if profile not in LABELS:
        raise StudyError(f"there is no profile {profile!r}. {hint(profile, LABELS)}")
