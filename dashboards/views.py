"""The six pages. Each opens with its finding, then the picture, then the table."""

import importlib.util
import time
from dataclasses import dataclass
from functools import partial

import streamlit as st

from analysis.explanations.profiles import GAMES, KINDS, LABELS
from analysis.fairness.gaps import RATES
from analysis.figures.prototypes import EPOCH_PANELS
from dashboards import loading as opening
from dashboards.widgets import display, download, say, show
from study.metrics.registry import label_of, objective_names
from study.reporting.panels import disagreement as cases
from study.reporting.panels import fairness, prototypes, search, stability
from study.reporting.panels.base import Opened
from study.reporting.report import report
from study.results.sentences import trial_text

POLL_SECONDS = 5
LISTED_ROWS = 200


@dataclass(frozen=True)
class Page:
    """`whole` is the study at its own ε, for what no ε changes, and `now` at the chosen one."""

    whole: Opened
    now: Opened
    trial: int | None

    def findings(self, *topics: str) -> None:
        say("finding", *(self.now.results.summary["findings"].get(topic) for topic in topics))


def overview(page: Page) -> None:
    if not page.whole.study.finished:
        _progress(page.whole, opening.state(page.whole.study.folder.path), time.monotonic())
    page.findings("features", "accuracy")
    say("warning", *page.now.results.summary["warnings"])
    trial = page.whole.trial(page.trial)
    show(search.scores, page.whole)
    say("title", "Further findings")
    page.findings("search", "stability", "strategies", "stand_in", "cases", "fairness", "costs")
    say("caption", f"Selected: {trial_text(page.whole.study.trials[trial], page.whole.study.folder.manifest)}")
    download("The report, with a methods paragraph", partial(report, page.now), "report.html", "report")


@st.fragment(run_every=POLL_SECONDS)
def _progress(opened: Opened, state: tuple[int, ...], since: float) -> None:
    study, now = opened.study, opening.state(opened.study.folder.path)
    if now != state and time.monotonic() - since > POLL_SECONDS / 2:
        st.rerun()
    wanted, (done, later) = study.folder.spec.trials or 0, study.later_progress
    stage = f"The search has run {len(study.trials)} of {wanted} trials."
    if len(study.trials) == wanted:
        stage = f"The search is done, and {done} of the {later} batches that follow it have run."
    share = done / later if len(study.trials) == wanted and later else len(study.trials) / wanted
    st.progress(share, f"{stage} The folder last changed {_span(time.time() - max(now) / 1e9)} ago.")


def _span(seconds: float) -> str:
    return f"{max(seconds, 0):.0f} s" if seconds < 120 else f"{seconds / 60:,.0f} min"


def search_page(page: Page) -> None:
    page.findings("search", "costs")
    study = page.whole.study
    if not study.complete and study.trials:
        show(search.failed, page.whole)
    trial, trials = page.whole.trial(page.trial), page.whole.results.trials
    measures = [name for name in objective_names() if trials[name].notna().any()]
    objectives = [*study.folder.spec.objectives, "diversity"]
    left, right = st.columns(2)
    axes = tuple(
        column.selectbox(label, measures, measures.index(name) if name in measures else 0, format_func=label_of)
        for column, label, name in zip((left, right), ("Upward", "Across"), objectives, strict=False)
    )
    show(search.front, page.now, axes, trial)
    say(
        "caption",
        f"A click on a point selects its trial on every page. {trial_text(study.trials[trial], study.folder.manifest)}",
    )
    measure = st.selectbox(
        "Measure for the figures below", measures, measures.index(objectives[0]), format_func=label_of
    )
    left, right = st.columns(2)
    with left:
        show(search.space_map, page.whole, measure, table=False)
    with right:
        show(search.history, page.whole, measure, table=False)
    show(search.parameters, page.whole, measure, table=False)
    show(search.failed, page.whole)


def stability_page(page: Page) -> None:
    trial, spec, study = page.whole.trial(page.trial), page.whole.study.folder.spec, page.now.study
    page.findings("stability", "stand_in")
    with st.container(horizontal=True):
        repeat, seed = (
            st.selectbox(name, range(1, count + 1), width=140) - 1 if count > 1 else 0
            for name, count in (("Repeat", spec.repeats), ("Seed", spec.seeds))
        )
    show(stability.folds, page.whole, trial, repeat, seed, table=False)
    page.findings("features")
    kinds = [kind for kind in ("pfi", *KINDS[:-1]) if any(kind in study.search_profiles(n) for n in study.close)]
    show(
        stability.ranks, page.now, st.selectbox("Profile", kinds or ["pfi"], format_func=LABELS.__getitem__, width=280)
    )
    show(stability.clusters, page.now)
    show(stability.against_chance, page.now, table=False)
    page.findings("variation")
    show(stability.variation, page.now, table=False)
    page.findings("strategies")
    show(stability.strategies, page.now, table=False)


def prototypes_page(page: Page) -> None:
    opened, trial = page.whole, page.whole.trial(page.trial)
    say("finding", prototypes.finding(opened, trial))
    with st.container(horizontal=True):
        others = [number for number in opened.study.complete if number != trial]
        other = st.selectbox("Beside it", others, None, format_func="Trial {}".format, placeholder="No second trial")
        extra = None if importlib.util.find_spec("umap") else "UMAP needs `pip install 'protostudy[umap]'`."
        method = st.selectbox("Plane of the map", prototypes.METHODS[: 1 if extra else 2], help=extra)
        panel = st.selectbox("By epoch", EPOCH_PANELS)
    trials = [trial] if other is None else [trial, other]
    say("finding", *(prototypes.finding(opened, number) for number in trials[1:]))
    for make, options in ((prototypes.decoded, ()), (prototypes.latent_map, (method,)), (prototypes.epochs, (panel,))):
        for column, number in zip(st.columns(len(trials)), trials, strict=True):
            with column:
                show(make, opened, number, *options, table=make is prototypes.decoded)


def fairness_page(page: Page) -> None:
    say("finding", fairness.finding(page.now, page.trial))
    groups = fairness.of_trial(page.now, page.trial).groups
    with st.container(horizontal=True):
        attribute = st.selectbox("Groups", groups["attribute"].unique().tolist())
        rate = st.selectbox("Rate", [rate for rate in RATES if groups[rate].notna().any()], format_func=label_of)
    show(fairness.by_group, page.whole, page.trial, attribute, rate)
    show(fairness.gaps, page.now, page.trial)
    show(fairness.across_front, page.whole, table=False)
    if page.whole.results.trials["fairness_gap"].notna().any():
        show(search.front, page.now, (page.whole.score, "fairness_gap"), page.trial, table=False)
    show(fairness.representation, page.whole, page.trial, attribute, table=False)


def cases_page(page: Page) -> None:
    trial, names = page.whole.trial(page.trial), page.whole.study.folder.data.names
    page.findings("cases")
    show(cases.multiplicity, page.now, table=False)
    show(cases.disputed, page.now)
    say("title", "One row")
    with st.container(horizontal=True):
        rows = page.now.results.cases["row"].head(LISTED_ROWS).tolist()
        shown = {row: f"{place}. {names[row]}" for place, row in enumerate(rows or [0], 1)}
        row = st.selectbox("The most disputed" if rows else "Row", shown, format_func=shown.__getitem__)
        typed = st.text_input("Or any row, by its ID or line")
        kind = st.selectbox("Shapley game", GAMES[::-1], format_func=LABELS.__getitem__)
    row = cases.find_row(page.whole, typed) if typed.strip() else row
    show(cases.resembled, page.whole, trial, row)
    try:
        display(opening.exhibit(cases.shapley, page.whole, trial, row, kind))
    except cases.Unexplained as absent:
        say("absent", str(absent))
        if st.button("Compute them now"):
            with st.spinner():
                show(cases.shapley, page.whole, trial, row, kind, True)


PAGES = {
    "Overview": overview,
    "Search": search_page,
    "Stability": stability_page,
    "Prototypes": prototypes_page,
    "Fairness": fairness_page,
    "Cases": cases_page,
}
