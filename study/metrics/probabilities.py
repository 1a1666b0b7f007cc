"""How good a trial's calibrated probabilities are."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from analysis.clinical.held_out import HeldOut
from analysis.clinical.probability_scores import RowScores, auc_of_rows, likelihood_of_rows
from study.metrics.base import Estimate, Need, TrialMetric
from study.metrics.evidence import TrialEvidence

_NEEDS = (Need.PROBABILITIES,)


@dataclass(frozen=True, kw_only=True)
class ProbabilityScore(TrialMetric):
    """One that may be a study's first objective. `of_rows` gives it on any held-out rows."""

    of_rows: Callable[[HeldOut], RowScores]


def _estimate(of_rows: Callable[[HeldOut], RowScores], trial: TrialEvidence) -> Estimate:
    assert trial.held_out is not None
    interval = of_rows(trial.held_out).interval(trial.held_out.folds)
    return Estimate(interval.score, interval.error)


def _log_loss(trial: TrialEvidence) -> Estimate:
    likelihood = _estimate(likelihood_of_rows, trial)
    return Estimate(float(-np.log(likelihood.value)), likelihood.error / likelihood.value)


AUC = ProbabilityScore("auc", "AUC", needs=_NEEDS, compute=partial(_estimate, auc_of_rows), of_rows=auc_of_rows)
LIKELIHOOD = ProbabilityScore(
    "likelihood", "likelihood", needs=_NEEDS, compute=partial(_estimate, likelihood_of_rows), of_rows=likelihood_of_rows
)
LOG_LOSS = TrialMetric("log_loss", "log loss", higher_is_better=False, needs=_NEEDS, compute=_log_loss)
