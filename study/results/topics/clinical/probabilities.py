"""The held-out probabilities of the recommended trial, and of logistic regression."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.clinical.held_out import HeldOut
from study.data.sensitive import population_shares
from study.results.probabilities import probability_columns
from study.results.snapshot import cached_across_epsilon
from study.results.topics.base import Reason, Topic
from study.results.topics.scores import FRESH, TEST, Scores
from study.storage.class_scores import CLASS_SCORES, on_test_rows, out_of_fold

COLUMNS = ["rows", "round", "fold", "row", "label", "predicted"]


@dataclass(frozen=True)
class Judged:
    """The recommended model on one set of rows, and logistic regression if the study has yardsticks."""

    model: HeldOut
    logistic: HeldOut | None


class Probabilities(Topic):
    """On fresh splits each fold is calibrated by the others. Test rows get the refitted model's calibration."""

    @cached_across_epsilon
    def withheld(self) -> Reason | None:
        """Why there are no probabilities, if there are none."""
        reason = self._study.topic(Scores).why_unconfirmed
        if reason is None and self._table_of("confirm") is None:
            return Reason.NO_CLASS_SCORES
        return reason

    @cached_across_epsilon
    def by_rows(self) -> dict[str, Judged]:
        """By the name of the set of rows: fresh splits, and any test rows."""
        if self.withheld is not None:
            return {}
        model = self._by_rows(self._table_of("confirm"), self._table_of("refit"))
        of_logistic = self._table_of("logistic")
        logistic = self._by_rows(of_logistic, of_logistic)
        return {rows: Judged(held_out, logistic.get(rows)) for rows, held_out in model.items()}

    @cached_across_epsilon
    def table(self) -> pd.DataFrame:
        """One line for each time that a row was held out."""
        data = self._study.folder.data
        classes = np.array(data.classes)
        parts = []
        for rows, judged in self.by_rows.items():
            held_out = judged.model
            first_row = data.n_study_rows if rows == TEST else 0
            for number, probabilities in enumerate(held_out.probabilities):
                part = pd.DataFrame(
                    {
                        "rows": rows,
                        "round": number,
                        "fold": held_out.fold_of[number],
                        "row": first_row + np.arange(len(held_out.labels)),
                        "label": classes[held_out.labels],
                        "predicted": classes[held_out.predicted[number]],
                    }
                )
                parts.append(part.join(pd.DataFrame(probabilities, columns=probability_columns(data.classes))))
        if not parts:
            return pd.DataFrame(columns=[*COLUMNS, *probability_columns(data.classes)])
        return pd.concat(parts, ignore_index=True)

    def _table_of(self, stage: str) -> pd.DataFrame | None:
        study = self._study
        batch = study.batch_of(stage)
        if batch is None:
            return None
        return study.cached((CLASS_SCORES, batch), lambda: study.folder.table(batch, CLASS_SCORES))

    def _by_rows(self, cross_validated: pd.DataFrame | None, refitted: pd.DataFrame | None) -> dict[str, HeldOut]:
        if cross_validated is None:
            return {}
        folder = self._study.folder
        scores = out_of_fold(cross_validated, folder.data, population_shares(folder.data, folder.spec))
        found = {FRESH: scores.cross_fitted}
        if refitted is not None and folder.data.n_test_rows:
            found[TEST] = on_test_rows(scores, refitted, folder.data)
        return found
