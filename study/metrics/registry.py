"""Every metric, by name. A metric that is listed here is measured, stored, and offered as an objective."""

from collections.abc import Iterable

from study.metrics import fairness, maps, probabilities, prototypes, relevance, scores
from study.metrics.base import FitMetric, Metric, TrialMetric

# In the order of their columns.
_ALL: tuple[Metric, ...] = (
    scores.ACCURACY,
    scores.BALANCED_ACCURACY,
    prototypes.DIVERSITY,
    prototypes.COVERAGE,
    prototypes.RANDOM_COVERAGE,
    prototypes.HELD_OUT_COVERAGE,
    prototypes.EXPLAINED,
    prototypes.LIVE_PROTOTYPES,
    prototypes.DAVIES_BOULDIN,
    prototypes.LOG_VOLUME,
    prototypes.GROUP_ENTROPY,
    relevance.EFFECTIVE_RANK,
    relevance.RANK_SHARE,
    relevance.CIP_STABILITY,
    relevance.RELEVANCE_STABILITY,
    fairness.FAIRNESS_GAP,
    probabilities.AUC,
    probabilities.LOG_LOSS,
    probabilities.LIKELIHOOD,
    maps.MAP_HALVES,
)
METRICS = {metric.name: metric for metric in _ALL}

# Users' programs may count on the order of the released `_error` columns, which differs from that above.
_FIRST_OBJECTIVES = ("accuracy", "balanced_accuracy", "diversity", "explained", "davies_bouldin", "log_volume")


def metrics_named(names: Iterable[str]) -> list[Metric]:
    """The metrics of those names, in that order."""
    return [METRICS[name] for name in names]


def fit_metrics() -> list[FitMetric]:
    """Those that are stored with each fit."""
    return [metric for metric in METRICS.values() if isinstance(metric, FitMetric)]


def trial_metrics() -> list[TrialMetric]:
    """Those that take a whole trial."""
    return [metric for metric in METRICS.values() if isinstance(metric, TrialMetric)]


def score_names() -> list[str]:
    """The scores that every study reports. Each can be its first objective."""
    return [metric.name for metric in fit_metrics() if metric.is_score]


def probability_scores() -> dict[str, probabilities.ProbabilityScore]:
    """The other metrics that can be a study's first objective, by name."""
    return {name: metric for name, metric in METRICS.items() if isinstance(metric, probabilities.ProbabilityScore)}


def reported_scores(score: str) -> list[str]:
    """Those of a study whose first objective is `score`."""
    return list(dict.fromkeys([*score_names(), score]))


def accuracy_beside(score: str) -> str:
    """The score itself if it counts correct decisions, and else the one that does in its place."""
    return scores.BALANCED_ACCURACY.name if score in probability_scores() else score


def objective_names() -> list[str]:
    """The metrics that a search can pursue."""
    names = [metric.name for metric in METRICS.values() if metric.is_objective]
    return list(dict.fromkeys([*_FIRST_OBJECTIVES, *names]))


def label_of(name: str) -> str:
    """A column's name as it reads in a title or a sentence, also for a column that is no metric."""
    if name in METRICS:
        return METRICS[name].label
    return name.replace("_", " ").replace("pfi", "PFI")
