"""From a batch's fits to the figures of its trial."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from analysis import scores, stability
from analysis.selection import Selection, select
from study.batches import Batch, Trial
from study.store import FitKey, Folder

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


def profile_matrix(profiles: pd.DataFrame, kind: str, features: Sequence[str]) -> pd.DataFrame:
    """One row a fit, one column a feature."""
    own = profiles[profiles["profile"] == kind]
    return own.pivot(index=KEY, columns="feature", values="value").reindex(columns=list(features))


def fold_stability(matrix: pd.DataFrame) -> stability.Correlation:
    repeats, folds = (matrix.index.get_level_values(level).to_numpy() for level in ("repeat", "fold"))
    return stability.stability(matrix.to_numpy(float), repeats, folds)


def trial_row(folder: Folder, trial: Trial) -> dict[str, Any]:
    """The figures of a trial whose search batch is stored."""
    batch = Batch("search", trial.number)
    fits, profiles = folder.fits(batch), folder.table(batch, "profiles")
    complete = bool((fits["status"] == "complete").all())
    cip = np.nan
    if complete and profiles is not None:
        cip = fold_stability(profile_matrix(profiles, "cip", folder.manifest.roles.features)).spearman
    return {
        "trial": trial.number,
        "model": trial.model,
        **trial.params,
        "status": "complete" if complete else "failed",
        **mean_scores(fits),
        "score_error": score_error(fits, folder.spec.objectives[0]),
        "cip_stability": round(cip, DIGITS),
        "converged": float(fits["converged"].mean()),
    }


def choose(folder: Folder, rows: Iterable[dict[str, Any]]) -> Selection | None:
    """The selection among trial rows, or None if none is complete."""
    complete = pd.DataFrame([row for row in rows if row["status"] == "complete"])
    if complete.empty:
        return None
    return select(complete, folder.spec.objectives, folder.spec.epsilon, folder.data.size)
