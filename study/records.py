"""A stored batch as arrays, and a trial's search as one record."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from analysis import stability
from analysis.arrays import Classes, Floats
from analysis.fairness import Outcomes
from analysis.profiles import KINDS, Profiles
from study.batches import Batch, Trial
from study.scoring import DIGITS, KEY, mean_scores, score_error
from study.store import Folder


@dataclass(frozen=True)
class TrialRecord:
    """`row` holds the trial's figures, and `scores` (repeats, folds, seeds) each fit's. See also `read_predicted`."""

    row: dict[str, Any]
    scores: Floats
    profiles: dict[str, Profiles]
    predicted: Classes


def read_profiles(folder: Folder, batch: Batch, table: str = "profiles") -> dict[str, Profiles]:
    """By kind. A fit's values are stored together, in the order of the features."""
    stored, count = folder.table(batch, table), len(folder.manifest.roles.features)
    if stored is None:
        return {}
    kinds, keys = stored["profile"].iloc[::count].to_numpy(), stored[KEY].to_numpy(np.int64)[::count]
    values = stored["value"].to_numpy(float).reshape(-1, count)
    return {kind: Profiles(keys[kinds == kind], values[kinds == kind]) for kind in KINDS if kind in kinds}


def read_predicted(folder: Folder, batch: Batch) -> Classes:
    """(repeats, seeds, rows): the held-out predictions of a search or confirmation, −1 where the fit diverged."""
    predicted = np.full((folder.spec.repeats, folder.spec.seeds, folder.data.size), -1, np.int8)
    if (stored := folder.table(batch, "predictions")) is not None:
        place = tuple(stored[name].to_numpy() for name in ("repeat", "seed", "row"))
        predicted[place] = pd.Index(folder.data.classes).get_indexer(pd.Index(stored["predicted"]))
    return predicted


def read_trial(folder: Folder, trial: Trial) -> TrialRecord:
    """Of a trial whose search batch is stored."""
    batch, spec, data = Batch("search", trial.number), folder.spec, folder.data
    fits, profiles, predicted = folder.fits(batch), read_profiles(folder, batch), read_predicted(folder, batch)
    complete = bool((fits["status"] == "complete").all())
    cip = gap = np.nan
    if complete and "cip" in profiles:
        cip = stability.between_folds(stability.spearman(profiles["cip"].values), profiles["cip"].keys).mean
    if complete:
        outcomes = Outcomes.of(predicted, data.own_labels, None)
        gap = _largest([column.solid_gap(outcomes) for column in data.sensitive_columns])
    row = {
        "trial": trial.number,
        "model": trial.model,
        **trial.params,
        "status": "complete" if complete else "failed",
        **mean_scores(fits),
        "score_error": score_error(fits, spec.objectives[0]),
        "cip_stability": round(cip, DIGITS),
        "fairness_gap": round(gap, DIGITS),
        "converged": float(fits["converged"].mean()),
    }
    scores = fits[spec.objectives[0]].to_numpy(float).reshape(spec.repeats, spec.folds, spec.seeds)
    return TrialRecord(row, scores, profiles, predicted)


def _largest(gaps: Sequence[float]) -> float:
    return max((gap for gap in gaps if not np.isnan(gap)), default=np.nan)
