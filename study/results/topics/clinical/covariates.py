"""What the features add to the known predictors."""

import math
from dataclasses import dataclass
from typing import Any

import pandas as pd

from analysis.clinical import measures
from analysis.clinical.held_out import Measure
from study.results.snapshot import cached_across_epsilon
from study.results.topics.base import Topic
from study.results.topics.clinical import further
from study.results.topics.clinical.performance import Performance
from study.results.topics.scores import FRESH, TEST
from study.storage.folder import StudyFolder

STAGE = "covariates"
COLUMNS = ["rows", "model", *further.column_names("auc", "gain")]


@dataclass(frozen=True)
class AddedValue:
    """The AUC of the covariates `alone`, that `with_features`, and the paired difference between them."""

    alone: Measure
    with_features: Measure
    gain: Measure


class Covariates(Topic):
    """Both models are logistic regressions on the same splits."""

    @cached_across_epsilon
    def withheld(self) -> str | None:
        """Why there is no comparison, if there is none."""
        if not self._study.folder.spec.covariates:
            return "the study names no --covariates"
        reason = further.why_absent(self._study, STAGE)
        return reason or (None if FRESH in self.by_rows else further.FAILED)

    @cached_across_epsilon
    def by_rows(self) -> dict[str, AddedValue]:
        """By the name of the set of rows."""
        scores = further.stored_table(self._study, STAGE)
        return {} if scores is None else added_value(self._study.folder, scores)

    @cached_across_epsilon
    def table(self) -> pd.DataFrame:
        """One row a set of rows and model."""
        of_features = self._study.topic(Performance).by_rows
        records = []
        for rows, found in self.by_rows.items():
            models = {"covariates": (found.alone, None), "covariates and features": (found.with_features, found.gain)}
            if rows in of_features:
                models["features"] = (of_features[rows].auc, None)
            for model, (auc, gain) in models.items():
                figures = further.as_columns("auc", auc) | further.as_columns("gain", gain)
                records.append({"rows": rows, "model": model, **figures})
        return pd.DataFrame(records, columns=COLUMNS)

    def summary(self) -> dict[str, Any]:
        names = self._study.folder.manifest.roles.covariates
        if not names:
            return {"covariates": None}
        entries = {"names": names, "reason": self.withheld, **_entries(self.by_rows.get(FRESH))}
        return {"covariates": {**entries, "test": _entries(self.by_rows[TEST]) if TEST in self.by_rows else None}}


def added_value(folder: StudyFolder, scores: pd.DataFrame) -> dict[str, AddedValue]:
    """From the stage's class scores, for each set of rows that has several classes."""
    alone = further.held_out_by_rows(folder, scores[~scores["with_features"]])
    together = further.held_out_by_rows(folder, scores[scores["with_features"]])
    found = {}
    for rows in (FRESH, TEST):
        if rows in alone and rows in together:
            gain = measures.auc_difference(together[rows], alone[rows])
            if not math.isnan(gain.value):
                areas = [measures.area_under_roc(model[rows]) for model in (alone, together)]
                found[rows] = AddedValue(areas[0], areas[1], gain)
    return found


def _entries(found: AddedValue | None) -> dict[str, float]:
    entries = further.as_columns("auc_alone", None if found is None else found.alone)
    entries |= further.as_columns("auc_with_features", None if found is None else found.with_features)
    return entries | further.as_columns("gain", None if found is None else found.gain)
