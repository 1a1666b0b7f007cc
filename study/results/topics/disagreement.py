"""The rows whose prediction depends on which close-to-optimum model is chosen."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from analysis.performance.multiplicity import CURVE_COLUMNS, Multiplicity, multiplicity, votes
from study.results.snapshot import cached_across_epsilon
from study.results.topics.base import ROUNDING, Topic
from study.storage.trial_scores import DIGITS

ROW_COLUMNS = ["row", "line", "id", "group", "label"]
COLUMNS = [*ROW_COLUMNS, "predicted", "agreement", "alternative", "epsilon"]
MAX_LISTED_ROWS = 10  # in the summary


@dataclass(frozen=True)
class CurvePoint:
    """The disagreement at one ε, with the number of close `trials` and of disputed `rows`."""

    epsilon: float
    trials: int
    ambiguity: float
    discrepancy: float
    rows: int


class Disagreement(Topic):
    """Compares the held-out predictions of the search."""

    @cached_property
    def curve(self) -> pd.DataFrame:
        """One row for each ε at which the close-to-optimum set grows."""
        return self._multiplicity.curve if self._multiplicity else pd.DataFrame(columns=CURVE_COLUMNS)

    @cached_property
    def at_epsilon(self) -> CurvePoint | None:
        """The curve at this snapshot's ε."""
        chosen = self._study.selection
        if chosen is None:
            return None
        reached = self.curve[self.curve["epsilon"] <= chosen.epsilon + ROUNDING].iloc[-1]
        return CurvePoint(
            epsilon=chosen.epsilon,
            trials=int(reached["trials"]),
            ambiguity=float(reached["ambiguity"]),
            discrepancy=float(reached["discrepancy"]),
            rows=int(reached["rows"]),
        )

    @cached_property
    def cases(self) -> pd.DataFrame:
        """The disputed rows at this ε, with those that the models split over most evenly in front."""
        study = self._study
        data = study.folder.data
        chosen = study.selection
        if chosen is None or self._multiplicity is None:
            return pd.DataFrame(columns=COLUMNS)
        onset = self._multiplicity.onset
        disputed = np.flatnonzero(onset <= chosen.epsilon + ROUNDING)
        voting_trials = dict.fromkeys([chosen.recommended, *chosen.close])
        share_by_class = votes(study.predicted(voting_trials), len(data.classes))[disputed]
        classes_by_votes = np.array(data.classes)[(-share_by_class).argsort(axis=1, kind="stable")]
        table = data.rows.iloc[disputed][ROW_COLUMNS].assign(
            predicted=classes_by_votes[:, 0],
            agreement=share_by_class.max(axis=1),
            alternative=classes_by_votes[:, 1],
            epsilon=onset[disputed],
        )
        return table.sort_values("agreement", kind="stable", ignore_index=True)

    def summary(self) -> dict[str, Any]:
        if self.at_epsilon is None:
            return {"multiplicity": None}
        most_disputed = self.cases.head(MAX_LISTED_ROWS)[["line", "id", "agreement"]]
        return {
            "multiplicity": {
                **asdict(self.at_epsilon),
                "most_disputed": most_disputed.to_dict("records"),
                "by_epsilon": self.curve.to_dict("list"),
            }
        }

    @cached_across_epsilon
    def _multiplicity(self) -> Multiplicity | None:
        study = self._study
        if study.selection is None:
            return None
        scores = np.array([study.rows[trial][study.score] for trial in study.complete])
        return multiplicity(
            study.predicted(study.complete),
            reference=study.complete.index(study.selection.recommended),
            behind=(scores.max() - scores).round(DIGITS),
            folds=study.folder.folds("search"),
        )
