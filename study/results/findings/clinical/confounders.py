"""Whether the model tells more than the known predictors do, and more than the site does."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from analysis.clinical.held_out import Measure
from analysis.performance.auc import CHANCE
from analysis.performance.selection import Selection
from study.results.findings.clinical.words import with_interval
from study.results.snapshot import Snapshot
from study.results.statements import Finding
from study.results.topics.clinical.covariates import AddedValue, Covariates
from study.results.topics.clinical.performance import Performance
from study.results.topics.clinical.sites import ONE_CLASS_EACH, Sites
from study.results.topics.scores import FRESH, TEST
from study.wording import counted, in_prose


@dataclass(frozen=True)
class CovariatesFinding(Finding):
    """What the features add to the covariates with those `names`, on `fresh` splits and any `test` rows.

    `n_incomplete` of the study's rows have a gap in some covariate.
    """

    code = "covariates"

    names: tuple[str, ...]
    fresh: AddedValue
    test: AddedValue | None
    n_incomplete: int

    @classmethod
    def find(cls, study: Snapshot, chosen: Selection) -> Self | None:
        covariates = study.topic(Covariates)
        if covariates.withheld is not None:
            return None
        data = study.folder.data
        n_incomplete = int(data.covariates.iloc[: data.n_study_rows].isna().any(axis="columns").sum())
        by_rows = covariates.by_rows
        return cls(tuple(data.covariates.columns), by_rows[FRESH], by_rows.get(TEST), n_incomplete)

    @property
    def sentence(self) -> str:
        return " ".join(self._parts())

    def _parts(self) -> Iterator[str]:
        verb = "add" if self.fresh.gain.low > 0 else "were not shown to add"
        yield (
            f"The features {verb} to a logistic regression on {in_prose(self.names)}. On fresh splits they take its "
            f"{_change(self.fresh)}."
        )
        if self.test is not None:
            yield f"On the test rows they take its {_change(self.test)}."
        if self.n_incomplete:
            yield f"A covariate is missing in {counted(self.n_incomplete, 'row')}, which favours the features."


@dataclass(frozen=True)
class SitesFinding(Finding):
    """The `auc` within the sites of a `column`, each left out in turn, or the `reason` why there is none.

    `n_scored` of the `n_sites` have an AUC, from `lowest` to `highest`. `mixed` is that of the fresh splits.
    """

    code = "sites"

    column: str
    n_sites: int
    reason: str | None = None
    n_scored: int = 0
    auc: Measure | None = None
    lowest: float | None = None
    highest: float | None = None
    mixed: float | None = None

    @classmethod
    def find(cls, study: Snapshot, chosen: Selection) -> Self | None:
        column = study.folder.manifest.roles.site
        sites = study.topic(Sites)
        if column is None:
            return None
        if sites.withheld is not None:
            is_final = study.finished or sites.withheld == ONE_CLASS_EACH
            return cls(column, len(sites.table), sites.withheld) if is_final else None
        areas = sites.table["auc"].dropna()
        mixed = study.topic(Performance).by_rows[FRESH].auc.value
        return cls(column, len(sites.table), None, len(areas), sites.auc, float(areas.min()), float(areas.max()), mixed)

    @property
    def sentence(self) -> str:
        if self.auc is None:
            return f"The model could not be tested at an unseen value of {self.column!r}: {self.reason}."
        verb = "tells" if self.auc.low > CHANCE else "was not shown to tell"
        text = (
            f"The model {verb} the classes apart within a value of {self.column!r} that it has not seen. With each "
            f"of the {self.n_sites} left out in turn, the AUC within them is {with_interval(self.auc)}, beside "
            f"{self.mixed:.2f} on fresh splits, which mix them."
        )
        if self.n_scored < self.n_sites:
            text += f" Only {self.n_scored} could be scored."
        if self.n_scored > 1:
            text += f" Singly they have {self.lowest:.2f} to {self.highest:.2f}, and a further one may differ more."
        return text


def _change(found: AddedValue) -> str:
    return (
        f"AUC from {found.alone.value:.2f} to {found.with_features.value:.2f}, a difference of "
        f"{with_interval(found.gain, signed=True)}"
    )
