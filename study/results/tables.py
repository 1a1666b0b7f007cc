"""A stored study as DataFrames. docs/results.md describes every column."""

import math
import os
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from study.results.model import Model, refitted
from study.results.sentences import sentences
from study.results.snapshot import Snapshot
from study.results.topics import warnings as doubts
from study.results.topics.disagreement import Cases
from study.results.topics.fairness import Fairness
from study.results.topics.features import Features
from study.results.topics.paper_claims import Claims
from study.results.topics.prototypes import prototype_table
from study.results.topics.scores import Scores
from study.results.topics.stability import Stability
from study.results.topics.trials import Choices
from study.storage.folder import StudyFolder
from study.storage.manifest import FORMAT_VERSION

if TYPE_CHECKING:
    import shap


def load(path: str | os.PathLike[str]) -> "Results":
    """Open a study folder, finished or still running."""
    return Results(Snapshot(StudyFolder(path)))


class Results:
    """The results of a study, as they were when it was opened."""

    def __init__(self, study: Snapshot) -> None:
        self._study = study
        self._choices, self._scores, self._stability = Choices(study), Scores(study), Stability(study)
        self._features = Features(study, self._scores.beats_chance)
        self._claims = Claims(study, self._stability, self._scores.beats_chance)
        self._cases, self._fairness = Cases(study), Fairness(study)

    def at(self, epsilon: float) -> "Results":
        """The results for the close-to-optimum set of another ε. The recommended trial stays the same."""
        return Results(self._study.at(epsilon))

    def front(self, *axes: str) -> pd.DataFrame:
        """The trials on the front of any objectives, from the best in the first. By default those of the search."""
        return self._choices.front(axes or self._study.folder.spec.objectives)

    def model(self, trial: int | None = None) -> Model:
        """A trial refitted on all rows, by default the recommended one. Any other is trained now."""
        return refitted(self._study, trial)

    def explanation(self, profile: str = "shap_out", trial: int | None = None) -> "shap.Explanation":
        """The Shapley values of that model, for a sample of the study's rows."""
        return self.model(trial).explain(profile=profile)

    @property
    def finished(self) -> bool:
        """Whether every batch had run."""
        return self._study.finished

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What `summary.json` holds."""
        study, data = self._study, self._study.folder.data
        confirmed = study.cached("recurrence", lambda: prototype_table(study, study.batches_of("confirm")))
        summary: dict[str, Any] = _plain(
            {
                "format_version": FORMAT_VERSION,
                "finished": study.finished,
                "findings": None,
                "warnings": None,
                "data": {"rows": data.n_study_rows, "features": study.features, "classes": data.class_sizes},
                "objectives": study.folder.spec.objectives,
                **self._choices.summary(),
                **self._scores.summary(),
                **self._stability.summary(),
                "prototypes": {name: confirmed[name].astype(float).mean() for name in ("recurrence", "overlap")},
                **self._features.summary(),
                **self._claims.summary(),
                **self._cases.summary(),
                **self._fairness.summary(),
            }
        )
        warnings = list(doubts.warnings(study, self._scores.confirmation, summary))
        return summary | {"findings": sentences(summary), "warnings": warnings}

    @property
    def trials(self) -> pd.DataFrame:
        """One row a trial."""
        return self._choices.trials

    @cached_property
    def pareto(self) -> pd.DataFrame:
        """The trials on the front of the objectives, best score first."""
        return self.front()

    @property
    def scores(self) -> pd.DataFrame:
        """One row a model and set of rows: the study's models beside the yardsticks."""
        return self._scores.table

    @cached_property
    def fits(self) -> pd.DataFrame:
        """One row a fit."""
        fits = self._study.gather("fits", self._study.batches, ["status", "recalls", "coding"])
        return fits.drop(columns=["recalls", "coding"])

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """One row for each row that a fit held out."""
        table = self._study.gather("predictions", self._study.batches, ["row", "label", "predicted"])
        return table.join(self._study.folder.data.rows[["line", "id"]], on="row")

    @cached_property
    def profiles(self) -> pd.DataFrame:
        """One row a fit, profile kind and feature."""
        table = self._study.gather("profiles", self._study.batches, ["profile", "feature", "value", "error"])
        return table.replace({"purpose": {"explain": "search", "pfi": "search"}})  # these add to the search's fits

    @property
    def stability(self) -> pd.DataFrame:
        """One row a trial, set of splits and profile kind; the confirmation comes first, with its chance level."""
        return self._stability.table

    @property
    def agreement(self) -> pd.DataFrame:
        """One row a trial, set of splits and pair of profile kinds."""
        return self._stability.agreement

    @property
    def variation(self) -> pd.DataFrame:
        """One row a profile kind: the shares of its variance that come from split, seed, settings and sampling."""
        return self._stability.variation

    @property
    def features(self) -> pd.DataFrame:
        """One row a feature and profile kind: its ranks in the confirmation, and among all close-to-optimum fits."""
        return self._features.ranks

    @property
    def verdicts(self) -> pd.DataFrame:
        """One row a feature: whether it is important always, in some solutions or never."""
        return self._features.verdicts

    @cached_property
    def clusters(self) -> pd.DataFrame:
        """One row a cluster of correlated features, with their joint importance."""
        return self._features.clusters.assign(features=lambda table: table["features"].map(" + ".join).astype("str"))

    @property
    def orderings(self) -> pd.DataFrame:
        """One row a profile kind and pair of features: how often one outranks the other."""
        return self._features.orderings

    @property
    def strategies(self) -> pd.DataFrame:
        """One row a profile kind and feature: its share in each of the two most dissimilar solutions."""
        return self._claims.strategies

    @property
    def multiplicity(self) -> pd.DataFrame:
        """One row for each ε at which the close-to-optimum set grows: its ambiguity and discrepancy."""
        return self._cases.curve

    @property
    def cases(self) -> pd.DataFrame:
        """The rows whose prediction depends on which close-to-optimum model is chosen."""
        return self._cases.table

    @property
    def fairness(self) -> pd.DataFrame:
        """One row a sensitive group: its held-out rates in the confirmation."""
        return self._fairness.groups

    @property
    def gaps(self) -> pd.DataFrame:
        """One row a sensitive attribute and fairness measure: the largest gap, and its test."""
        return self._fairness.gaps

    @property
    def group_pairs(self) -> pd.DataFrame:
        """One row a rate and pair of groups: the signed gap, with its interval."""
        return self._fairness.pairs

    @cached_property
    def prototypes(self) -> pd.DataFrame:
        """One row a fit and prototype, with how often it recurs in other fits."""
        return prototype_table(self._study, self._study.batches_of("search", "confirm", "refit"))

    @cached_property
    def epochs(self) -> pd.DataFrame:
        """One row a fit and recorded epoch."""
        return self._study.gather("epochs", self._study.batches, ["epoch", "loss"])


def _plain(value: Any) -> Any:
    """As JSON's values, with None for what is undefined."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, np.generic):
        value = value.item()
    return None if isinstance(value, float) and math.isnan(value) else value
