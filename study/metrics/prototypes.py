"""How diverse a model's prototypes are. docs/methods.md defines each measure."""

import numpy as np
import pandas as pd

from analysis.prototypes.diversity import coverage, group_entropy
from study.metrics.base import FitMetric, Need
from study.metrics.evidence import FitEvidence

_NEEDS = (Need.PROTOTYPES,)

# The column that says what a `random_coverage` is, with its values. Format 1 stored no such column, and took the hull
# of as many single rows as the prototypes cover, which is larger than what any prototypes drawn at random would get.
BASELINE_COLUMN = "random_baseline"
ROWS_AS_PROTOTYPES = "prototypes"
SINGLE_ROWS = "single rows"
MIXED = "mixed"


def baseline_of_each(fits: pd.DataFrame) -> pd.Series:
    """Say of each fit in a table what its `random_coverage` is."""
    return fits.reindex(columns=[BASELINE_COLUMN])[BASELINE_COLUMN].astype("str").fillna(SINGLE_ROWS)


def baseline_of_mean(fits: pd.DataFrame) -> str:
    """Say the same of the mean over the fits. Those of images are stored one by one, so they can be of both kinds."""
    kinds = baseline_of_each(fits).unique()
    return str(kinds[0]) if len(kinds) == 1 else MIXED


def _group_entropy(fit: FitEvidence) -> float:
    live = np.unique(fit.geometry.winners)
    return group_entropy(fit.geometry.held_out_distances[:, live], fit.groups)


def _held_out_coverage(fit: FitEvidence) -> float:
    geometry = fit.geometry
    kept = geometry.model.kept
    distances = geometry.held_out_distances[:, kept]
    owners = geometry.model.prototype_labels[kept]
    return coverage(fit.coarse_held_out, fit.labels, geometry.held_out_points, distances, owners)


DIVERSITY = FitMetric("diversity", "diversity", needs=_NEEDS, compute=lambda fit: fit.diversity.diversity)
COVERAGE = FitMetric(
    "coverage", "coverage", needs=_NEEDS, compute=lambda fit: fit.diversity.coverage, is_objective=False
)
RANDOM_COVERAGE = FitMetric(
    "random_coverage",
    "random coverage",
    needs=_NEEDS,
    compute=lambda fit: fit.diversity.random_coverage,
    is_objective=False,
)
HELD_OUT_COVERAGE = FitMetric(
    "held_out_coverage", "held-out coverage", needs=_NEEDS, compute=_held_out_coverage, is_objective=False
)
EXPLAINED = FitMetric("explained", "explained", needs=_NEEDS, compute=lambda fit: fit.diversity.explained)
LIVE_PROTOTYPES = FitMetric(
    "live_prototypes", "live prototypes", needs=_NEEDS, compute=lambda fit: fit.diversity.live_prototypes
)
DAVIES_BOULDIN = FitMetric(
    "davies_bouldin",
    "Davies-Bouldin",
    higher_is_better=False,
    needs=_NEEDS,
    compute=lambda fit: fit.diversity.davies_bouldin,
)
LOG_VOLUME = FitMetric("log_volume", "log volume", needs=_NEEDS, compute=lambda fit: fit.diversity.log_volume)
GROUP_ENTROPY = FitMetric(
    "group_entropy", "group entropy", needs=(Need.PROTOTYPES, Need.SENSITIVE_COLUMN), compute=_group_entropy
)
