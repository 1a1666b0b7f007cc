"""A stored batch as arrays, and a trial's search as one record."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from analysis.arrays import Classes, Floats
from analysis.explanations import stability
from analysis.explanations.profiles import CCM_KINDS, KINDS, Profiles
from analysis.explanations.stability import Similarity
from analysis.fairness.gaps import Outcomes
from analysis.performance.scores import corrected_error
from study.config.spec import OBJECTIVES
from study.storage.folder import StudyFolder
from study.storage.keys import Batch, Trial
from study.storage.trial_scores import DIGITS, KEY, MEASURES, mean_scores


@dataclass(frozen=True)
class TrialRecord:
    """`row` holds the trial's figures, and `scores` (repeats, folds, seeds) each fit's. See also `read_predicted`."""

    row: dict[str, Any]
    scores: Floats
    profiles: dict[str, Profiles]
    predicted: Classes


def read_profiles(folder: StudyFolder, batch: Batch, table: str = "profiles") -> dict[str, Profiles]:
    """By kind. A fit's values are stored together, in the order of the features."""
    stored, count = folder.table(batch, table), len(folder.manifest.roles.features)
    if stored is None:
        return {}
    kinds, keys = stored["profile"].iloc[::count].to_numpy(), stored[KEY].to_numpy(np.int64)[::count]
    values = stored["value"].to_numpy(float).reshape(-1, count)
    return {kind: Profiles(keys[kinds == kind], values[kinds == kind]) for kind in KINDS if kind in kinds}


def read_predicted(folder: StudyFolder, batch: Batch) -> Classes:
    """(repeats, seeds, rows): the held-out predictions of a search or confirmation, −1 where the fit diverged."""
    predicted = np.full((folder.spec.repeats, folder.spec.seeds, folder.data.n_study_rows), -1, np.int8)
    if (stored := folder.table(batch, "predictions")) is not None:
        place = tuple(stored[name].to_numpy() for name in ("repeat", "seed", "row"))
        predicted[place] = pd.Index(folder.data.classes).get_indexer(pd.Index(stored["predicted"]))
    return predicted


def read_trial(folder: StudyFolder, trial: Trial) -> TrialRecord:
    """Of a trial whose search batch is stored."""
    batch, spec, data = Batch("search", trial.number), folder.spec, folder.data
    fits, profiles, predicted = folder.fits(batch), read_profiles(folder, batch), read_predicted(folder, batch)
    complete = bool((fits["status"] == "complete").all())
    stable = {kind: Similarity.of(np.empty(0)) for kind in CCM_KINDS}
    gaps = []
    if complete:
        stable |= {k: stability.between_folds(stability.spearman(own.values), own.keys) for k, own in profiles.items()}
        outcomes = Outcomes.of(predicted, data.study_labels, None)
        gaps = [found for column in data.sensitive_columns if (found := column.solid_gap(outcomes))]
    gap, gap_error = max(gaps, default=(np.nan, np.nan))
    measured = fits.reindex(columns=[name for name in OBJECTIVES if name in MEASURES])
    by_fit = {name: own.to_numpy(float).reshape(spec.repeats, spec.folds, spec.seeds) for name, own in measured.items()}
    errors = {f"{name}_error": corrected_error(own.mean(axis=2).ravel(), spec.folds) for name, own in by_fit.items()}
    row = {
        "trial": trial.number,
        "model": trial.model,
        **trial.params,
        "status": "complete" if complete else "failed",
        **mean_scores(fits),
        **errors,
        "score_error": errors[f"{spec.objectives[0]}_error"],
        **{f"{kind}_stability": round(own.mean, DIGITS) for kind, own in stable.items()},
        "cip_stability_error": stable["cip"].deviation,
        "fairness_gap": round(gap, DIGITS),
        "fairness_gap_error": gap_error,
        "reason": None if complete else _reason(fits),
        "converged": float(fits["converged"].mean()),
    }
    return TrialRecord(row, by_fit[spec.objectives[0]], profiles, predicted)


def _reason(fits: pd.DataFrame) -> str:
    if "reason" in fits:
        return str(fits["reason"].dropna().iloc[0])
    steps = fits.loc[fits["status"] != "complete", "steps"]
    return (
        f"{len(steps)} of {len(fits)} fits diverged: their loss or weights were not finite after {steps.min()} steps."
    )
