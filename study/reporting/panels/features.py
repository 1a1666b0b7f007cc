"""Panels of which features matter."""

from analysis.explanations.profiles import LABELS
from analysis.explanations.verdicts import ALWAYS, NEVER, SOMETIMES
from analysis.figures.bars import ranges
from analysis.figures.style import AMBER, BLUE, GREY
from study.errors import StudyError
from study.reporting.panels.base import LET_IT_FINISH, NotAvailable, Panel, StudyView
from study.results.topics.features import RANKS, close_ranks
from study.wording import hint

MAX_FEATURES = 25
NO_VERDICT = "no verdict"
VERDICT_COLOURS = {ALWAYS: BLUE, SOMETIMES: AMBER, NEVER: GREY, NO_VERDICT: GREY}


def ranks(view: StudyView, profile: str = "pfi") -> Panel:
    """The range of each feature's rank among the close-to-optimum fits, with its verdict."""
    view.require_trials()
    check_profile(profile)
    solutions = view.snapshot.solutions(profile)
    if not solutions:
        raise NotAvailable(f"No close-to-optimum trial has {LABELS[profile]} yet. {LET_IT_FINISH}")

    verdicts = view.results.verdicts.set_index("feature")[["verdict", "important_share", "cluster"]]
    table = close_ranks(view.snapshot, profile).join(verdicts, on="feature")
    table = table.sort_values(RANKS, kind="stable", ignore_index=True)

    median, low, high = RANKS
    lines = table.head(MAX_FEATURES).rename(columns={"feature": "name", median: "value", low: "low", high: "high"})
    lines = lines.assign(series=lines["verdict"].fillna(NO_VERDICT))
    chart = ranges(lines, f"rank by {LABELS[profile]} (1 is the most important)", VERDICT_COLOURS, ranks=True)

    n_fits = sum(len(profiles.keys) for profiles in solutions.values())
    n_close = len(view.snapshot.close)
    caption = (
        f"The median and the 5 to 95% range over {n_fits} solutions, from {len(solutions)} of the {n_close} "
        "close-to-optimum trials. Verdicts rest on a test of held-out PFI."
    )
    if len(solutions) < n_close:
        caption += " A run with a larger explain_trials or verdict_trials, at this epsilon, adds the others."
    if len(table) > MAX_FEATURES:
        caption += f" The leading {MAX_FEATURES} of {len(table)} features are drawn."
    return Panel(f"ranks-{profile}", "Rank ranges and verdicts", caption, table, chart)


def clusters(view: StudyView) -> Panel:
    """The clusters of correlated features, with their joint verdicts."""
    view.require_trials()
    table = view.results.clusters
    if table.empty:
        raise NotAvailable("There is no cluster of correlated features, or none has been tested yet.")
    caption = "Near-copies hide each other, so each cluster is replaced as a whole and gets a verdict of its own."
    return Panel("clusters", "Correlated clusters", caption, table)


def check_profile(profile: str) -> None:
    """Refuse a name that is no kind of profile."""
    if profile not in LABELS:
        raise StudyError(f"there is no profile {profile!r}. {hint(profile, LABELS)}")
