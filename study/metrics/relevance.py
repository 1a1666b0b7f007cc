"""How many directions a model's relevance matrix uses, and how alike its profiles are from fold to fold."""

from functools import partial

import numpy as np

from analysis.explanations import stability
from study.metrics.base import Estimate, FitMetric, Need, TrialMetric
from study.metrics.evidence import TrialEvidence

_NEEDS = (Need.RELEVANCE_MATRIX,)


def _stability(kind: str, trial: TrialEvidence) -> Estimate:
    if kind not in trial.profiles:
        return Estimate(np.nan, np.nan)
    profiles = trial.profiles[kind]
    similarity = stability.between_folds(stability.spearman(profiles.values), profiles.keys)
    return Estimate(similarity.mean, similarity.deviation)


EFFECTIVE_RANK = FitMetric(
    "effective_rank", "effective rank", needs=_NEEDS, compute=lambda fit: fit.effective_rank, is_objective=False
)
RANK_SHARE = FitMetric(
    "rank_share", "rank share", needs=_NEEDS, compute=lambda fit: fit.effective_rank / fit.span, is_objective=False
)
CIP_STABILITY = TrialMetric("cip_stability", "CIP stability", needs=_NEEDS, compute=partial(_stability, "cip"))
RELEVANCE_STABILITY = TrialMetric(
    "relevance_stability",
    "relevance stability",
    needs=_NEEDS,
    compute=partial(_stability, "relevance"),
    is_objective=False,
)
