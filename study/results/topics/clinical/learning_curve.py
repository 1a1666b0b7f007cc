"""How the recommended trial's AUC grows with the number of people that it learns from."""

from typing import Any

import numpy as np
import pandas as pd

from analysis.clinical.held_out import Measure
from analysis.clinical.panels import ScoredModel
from study.fitting.jobs import FitPlan, plan_stored_splits
from study.fitting.stages.clinical.learning_curve import SHARES
from study.fitting.stages.registry import STAGES
from study.results.snapshot import cached_across_epsilon
from study.results.topics.base import Topic
from study.results.topics.clinical import further
from study.results.topics.clinical.performance import Performance
from study.results.topics.clinical.probabilities import Probabilities
from study.results.topics.scores import FRESH
from study.seeds import Stream

STAGE = "learning_curve"
HALF = 0.5
ALL = 1.0
COLUMNS = ["share", "people", *further.column_names("auc", "difference")]


class LearningCurve(Topic):
    """Every share of the training people is scored on the same held-out people, those of the fresh splits."""

    @cached_across_epsilon
    def withheld(self) -> str | None:
        """Why there is no curve, if there is none."""
        if not self._study.folder.spec.learning_curve:
            return "the setting learning_curve is off"
        reason = further.why_absent(self._study, STAGE)
        return reason or (None if HALF in self.by_share else further.FAILED)

    @cached_across_epsilon
    def by_share(self) -> dict[float, ScoredModel]:
        """Each against all the training people. A share is missing if some fit to it failed."""
        scores = further.stored_table(self._study, STAGE)
        whole = self._study.topic(Probabilities).by_rows
        found: dict[float, ScoredModel] = {}
        if scores is None or FRESH not in whole:
            return found
        for position, share in enumerate(SHARES):
            held_out = further.held_out_by_rows(self._study.folder, scores[scores["seed"] == position])
            if held_out:
                found[share] = ScoredModel.against(held_out[FRESH], whole[FRESH].model)
        return found

    @property
    def gain(self) -> Measure | None:
        """How much the AUC rose from half of the training people to all of them."""
        if self.withheld is not None:
            return None
        loss = self.by_share[HALF].difference
        return Measure(-loss.value, -loss.high, -loss.low)

    @cached_across_epsilon
    def people(self) -> dict[float, int]:
        """For each share, and for all, how many people a fit learned from on average."""
        folder = self._study.folder
        batch = self._study.batch_of(STAGE)
        assert batch is not None
        fits = STAGES[STAGE].plan(folder, batch)
        by_share = {share: [fit for fit in fits if SHARES[fit.key.seed] == share] for share in SHARES}
        by_share[ALL] = plan_stored_splits(folder, Stream.CONFIRM, seeds=[0])
        return {share: self._mean_people(of_share) for share, of_share in by_share.items()}

    @cached_across_epsilon
    def table(self) -> pd.DataFrame:
        """One row a share of the training people."""
        if self.withheld is not None:
            return pd.DataFrame(columns=COLUMNS)
        records = []
        for share, found in self.by_share.items():
            figures = further.as_columns("auc", found.auc) | further.as_columns("difference", found.difference)
            records.append({"share": share, "people": self.people[share], **figures})
        whole = further.as_columns("auc", self._study.topic(Performance).by_rows[FRESH].auc)
        records.append({"share": ALL, "people": self.people[ALL], **whole})
        return pd.DataFrame(records, columns=COLUMNS)

    def summary(self) -> dict[str, Any]:
        entries = {"reason": self.withheld, **further.as_columns("gain", self.gain)}
        return {"learning_curve": {**entries, "curve": self.table.to_dict("records")}}

    def _mean_people(self, fits: list[FitPlan]) -> int:
        groups = self._study.folder.data.groups
        return round(float(np.mean([len(np.unique(groups[fit.training])) for fit in fits])))
