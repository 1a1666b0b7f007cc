"""From a batch's fits to the figures of its trial, and from those to a selection."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from analysis.performance.scores import corrected_error
from analysis.performance.selection import Selection, select
from study.metrics.registry import fit_metrics, metrics_named
from study.storage.folder import StudyFolder
from study.storage.format_1_profiles import STORED_CIP_STABILITY

DIGITS = 12  # equal scores must tie, whatever the order of summation


def all_complete(fits: pd.DataFrame) -> bool:
    """Whether no fit of the table diverged or failed."""
    return bool((fits["status"] == "complete").all())


def mean_scores(fits: pd.DataFrame) -> dict[str, float]:
    """Each fit metric over a whole batch; all NaN if any fit failed."""
    pooled = {metric.name: np.nan for metric in fit_metrics()}
    if not all_complete(fits):
        return pooled
    measured = [metric for metric in fit_metrics() if metric.name in fits]  # the fits may be older than a metric
    means = fits[[metric.name for metric in measured]].mean()
    for metric in measured:
        value = means[metric.name] if metric.pool is None else metric.pool(fits)
        pooled[metric.name] = round(float(value), DIGITS)
    return pooled


def score_error(fits: pd.DataFrame, score: str) -> float:
    """The standard error of a batch's mean score."""
    by_split = fits.groupby(["repeat", "fold"])[score].mean(skipna=False)
    return corrected_error(by_split.to_numpy(), fits["fold"].nunique())


def choose(folder: StudyFolder, rows: Iterable[dict[str, Any]], epsilon: float | None) -> Selection | None:
    """The selection among trial rows, or None if none is complete."""
    complete = pd.DataFrame([row for row in rows if row["status"] == "complete"])
    if complete.empty:
        return None
    if folder.manifest.format_version == 1 and STORED_CIP_STABILITY in complete:
        complete["cip_stability"] = complete[STORED_CIP_STABILITY]
    return select(complete, metrics_named(folder.spec.objectives), epsilon, folder.data.n_study_rows)
