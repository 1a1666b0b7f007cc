"""From a batch's fits to the figures of its trial."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from analysis.performance import scores
from analysis.performance.selection import Selection, select
from study.storage.folder import StudyFolder
from study.storage.keys import FitKey

KEY = list(FitKey._fields)
MEANS = (
    "diversity",
    "coverage",
    "random_coverage",
    "explained",
    "live_prototypes",
    "davies_bouldin",
    "log_volume",
    "group_entropy",
    "effective_rank",
    "rank_share",
)
MEASURES = ("accuracy", "balanced_accuracy", *MEANS)
DIGITS = 12  # equal scores must tie, whatever the order of summation


def mean_scores(fits: pd.DataFrame) -> dict[str, float]:
    """Accuracy, balanced accuracy and the other measures over a batch; all NaN if any fit failed."""
    if (fits["status"] != "complete").any():
        return dict.fromkeys(MEASURES, np.nan)
    means = {
        "accuracy": fits["accuracy"].mean(),
        "balanced_accuracy": scores.balanced_accuracy(np.stack(fits["recalls"].tolist())),
        **fits.reindex(columns=list(MEANS)).mean(),  # a stored fit may lack a measure
    }
    return {str(name): round(float(value), DIGITS) for name, value in means.items()}


def score_error(fits: pd.DataFrame, score: str) -> float:
    by_split = fits.groupby(["repeat", "fold"])[score].mean(skipna=False)
    return scores.corrected_error(by_split.to_numpy(), fits["fold"].nunique())


def choose(folder: StudyFolder, rows: Iterable[dict[str, Any]], epsilon: float | None) -> Selection | None:
    """The selection among trial rows, or None if none is complete."""
    complete = pd.DataFrame([row for row in rows if row["status"] == "complete"])
    if complete.empty:
        return None
    return select(complete, folder.spec.objectives, epsilon, folder.data.n_study_rows)
