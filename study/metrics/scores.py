"""How well a model classifies held-out rows."""

import numpy as np
import pandas as pd

from analysis.performance.scores import balanced_accuracy
from study.metrics.base import FitMetric
from study.metrics.evidence import FitEvidence


def _accuracy(fit: FitEvidence) -> float:
    if not len(fit.labels):
        return np.nan
    return float(np.mean(fit.predicted == fit.labels))


def _balanced_accuracy(fit: FitEvidence) -> float:
    if not len(fit.labels):
        return np.nan
    return balanced_accuracy(fit.recalls[None])


def _pooled_balanced_accuracy(fits: pd.DataFrame) -> float:
    return balanced_accuracy(np.stack(fits["recalls"].tolist()))


ACCURACY = FitMetric("accuracy", "accuracy", compute=_accuracy, is_score=True)
BALANCED_ACCURACY = FitMetric(
    "balanced_accuracy", "balanced accuracy", compute=_balanced_accuracy, pool=_pooled_balanced_accuracy, is_score=True
)
