"""The rows whose prediction depends on which close-to-optimum model is chosen."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from analysis.performance.multiplicity import Multiplicity, multiplicity, votes
from study.results.snapshot import Snapshot, cached_across_epsilon

CURVE = ["epsilon", "trials", "ambiguity", "discrepancy", "rows"]
SOURCE = ["row", "line", "id", "group", "label"]
CASES = [*SOURCE, "predicted", "agreement", "alternative", "epsilon"]
LISTED = 10


class Cases:
    def __init__(self, study: Snapshot) -> None:
        self._study = study

    @cached_property
    def curve(self) -> pd.DataFrame:
        return self._found.curve if self._found else pd.DataFrame(columns=CURVE)

    @cached_property
    def table(self) -> pd.DataFrame:
        """The disputed rows at the study's ε, with those that the models split over most evenly in front."""
        study, data, chosen = self._study, self._study.folder.data, self._study.selection
        if chosen is None or self._found is None:
            return pd.DataFrame(columns=CASES)
        rows = np.flatnonzero(self._found.onset <= chosen.epsilon + 1e-12)
        predicted = study.predicted(dict.fromkeys([chosen.recommended, *chosen.close]))
        shares, classes = votes(predicted, len(data.classes))[rows], np.array(data.classes)
        order = (-shares).argsort(axis=1, kind="stable")
        table = data.rows.iloc[rows][SOURCE].assign(
            predicted=classes[order[:, 0]],
            agreement=shares.max(axis=1),
            alternative=classes[order[:, 1]],
            epsilon=self._found.onset[rows],
        )
        return table.sort_values("agreement", kind="stable", ignore_index=True)

    def summary(self) -> dict[str, Any]:
        if (chosen := self._study.selection) is None:
            return {"multiplicity": None}
        now = self.curve[self.curve["epsilon"] <= chosen.epsilon + 1e-12].to_dict("records")[-1]
        return {
            "multiplicity": {
                **now,
                "epsilon": chosen.epsilon,
                "most_disputed": self.table.head(LISTED)[["line", "id", "agreement"]].to_dict("records"),
                "by_epsilon": self.curve.to_dict("list"),
            }
        }

    @cached_across_epsilon
    def _found(self) -> Multiplicity | None:
        study, chosen = self._study, self._study.selection
        if chosen is None:
            return None
        scores = np.array([study.rows[trial][study.folder.spec.objectives[0]] for trial in study.complete])
        reference, folds = study.complete.index(chosen.recommended), study.folder.folds("search")
        return multiplicity(study.predicted(study.complete), reference, (scores.max() - scores).round(12), folds)
