"""How much worse a trial serves one sensitive group than another."""

import numpy as np

from analysis.fairness.attribute import Outcomes
from study.metrics.base import Estimate, Need, TrialMetric
from study.metrics.evidence import TrialEvidence


def _largest_gap(trial: TrialEvidence) -> Estimate:
    """The largest gap in accuracy between two sizeable groups of any one column."""
    outcomes = Outcomes.from_predictions(trial.predicted, trial.labels, None)
    gaps = []
    for column in trial.sensitive_columns:
        gap = column.solid_gap(outcomes)
        if gap is not None:
            gaps.append(Estimate(*gap))
    return max(gaps, default=Estimate(np.nan, np.nan))


FAIRNESS_GAP = TrialMetric(
    "fairness_gap",
    "fairness gap",
    higher_is_better=False,
    needs=(Need.SENSITIVE_COLUMN, Need.SOLID_GROUPS),
    compute=_largest_gap,
)
