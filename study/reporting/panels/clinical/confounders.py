"""Panels of the covariates and of the sites, and their sentences of the methods text."""

from collections.abc import Iterator

import pandas as pd

from analysis.figures.bars import ranges
from analysis.figures.style import CHOSEN, ON_TEST_ROWS, SKY
from analysis.performance.auc import CHANCE
from study.fitting.stages.clinical.covariates import INNER_FOLDS
from study.fitting.stages.clinical.sites import MAX_FITS
from study.reporting.panels.base import NotAvailable, Panel, StudyView
from study.results.topics.clinical.covariates import Covariates
from study.results.topics.clinical.sites import Sites
from study.results.topics.scores import FRESH, TEST
from study.wording import joined

MAX_DRAWN_SITES = 30
MAX_NAMED_COVARIATES = 20
AS_RANGE = {"auc": "value", "auc_low": "low", "auc_high": "high"}
ONE_SITE = "one site"
ALL_SITES = "mean over the sites"


def covariates(view: StudyView) -> Panel:
    """The AUC of the covariates, of the features, and of both."""
    view.require_trials()
    found = view.snapshot.topic(Covariates)
    if found.withheld is not None:
        raise NotAvailable(f"The features are not compared with covariates: {found.withheld}.")
    table = found.table
    lines = table.rename(columns=AS_RANGE).assign(name=table["model"])
    if TEST in found.by_rows:
        lines = lines.assign(name=table["model"] + ", " + table["rows"], series=table["rows"])
    chart = ranges(
        lines, "AUC", {FRESH: CHOSEN, TEST: ON_TEST_ROWS} if "series" in lines else None, limits=_limits(lines)
    )
    caption = (
        f"The covariates are {joined(list(view.data.covariates.columns), MAX_NAMED_COVARIATES)}, and the lines are 95% "
        "intervals. Judge the gain by its own interval in the table: it is paired, so lines that overlap can differ."
    )
    return Panel("covariates", "What the features add to the covariates", caption, table, chart)


def sites(view: StudyView) -> Panel:
    """Each site's classes, and the scores of the model that the other sites trained."""
    view.require_trials()
    found = view.snapshot.topic(Sites)
    if found.withheld is not None:
        raise NotAvailable(f"There are no scores at unseen sites: {found.withheld}.")
    table = found.table
    largest = table.dropna(subset="auc").nlargest(MAX_DRAWN_SITES, "people").sort_index()
    of_sites = largest.rename(columns={**AS_RANGE, "site": "name"}).assign(series=ONE_SITE)
    of_all = pd.DataFrame([{"name": "all", "series": ALL_SITES, **vars(found.auc)}])
    lines = pd.concat([of_sites, of_all], ignore_index=True)
    chart = ranges(lines, "AUC within the site", {ONE_SITE: SKY, ALL_SITES: CHOSEN}, limits=_limits(lines))
    caption = (
        f"A site is a value of {view.folder.manifest.roles.site!r}. Each is scored by a model of the others, with a "
        "95% interval; one of a single class has no AUC. A shift of a whole site's scores leaves its AUC as it is, "
        "but lowers its accuracy, which is in the table."
    )
    return Panel("sites", "Leaving one site out", caption, table, chart)


def confounders_methods(view: StudyView) -> Iterator[str]:
    """Yield the sentences about those of the two that the study has."""
    roles = view.folder.manifest.roles
    if view.snapshot.topic(Covariates).withheld is None:
        yield (
            f"A logistic regression on {joined(roles.covariates, MAX_NAMED_COVARIATES)} was compared, by the paired "
            "difference in AUC, with one that also had the model's class scores; within each training fold those "
            f"scores were cross-validated in {INNER_FOLDS} folds."
        )
    found = view.snapshot.topic(Sites)
    if found.withheld is None:
        turns = "in turn" if len(found.table) <= MAX_FITS else f"in one of {MAX_FITS} fits"
        yield (
            f"Each of the {len(found.table)} values of {roles.site} was left out {turns}, and the AUCs within them "
            "were averaged with weights for their sizes. The settings had been chosen on all of them."
        )


def _limits(lines: pd.DataFrame) -> tuple[float, float]:
    return min(CHANCE, float(lines["low"].min())), 1.0
