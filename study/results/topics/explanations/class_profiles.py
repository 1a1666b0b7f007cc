"""The relevance of each feature for each class, from a model that learns a matrix for each."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.arrays import Floats
from analysis.explanations.profiles import effective_rank
from analysis.performance.selection import RANK_SHARE
from study.results.snapshot import Snapshot
from study.storage.keys import KEY, Batch

COLUMNS = ["trial", "label", "feature", "relevance", "low", "high", "fits", "near_identity"]
RANGE = (0.05, 0.95)


class _ClassMatrix(NamedTuple):
    """What one fit learned for one class: its profile, and the share of the data's directions that it uses."""

    relevance: Floats
    rank_share: float


def has_them(study: Snapshot, trial: int) -> bool:
    """Whether the trial's model has a matrix for each class."""
    return study.folder.manifest.family(study.trials[trial].model).class_matrices


def default_trial(study: Snapshot) -> int | None:
    """The recommended trial if it has class profiles, or else the best one that has."""
    candidates = [trial for trial in study.complete if has_them(study, trial)]
    if study.selection is not None and study.selection.recommended in candidates:
        return study.selection.recommended
    return max(candidates, key=lambda trial: study.rows[trial][study.score], default=None)


def of_study(study: Snapshot) -> pd.DataFrame:
    """The table of the `default_trial`. It is empty if there is none."""
    trial = default_trial(study)
    return pd.DataFrame(columns=COLUMNS) if trial is None else of_trial(study, trial)


def of_trial(study: Snapshot, trial: int) -> pd.DataFrame:
    """One row a class and feature, the most relevant first: the mean over the fits of its search, and their range."""
    return study.cached(("class_profiles", trial), lambda: _table(study, trial))


def _table(study: Snapshot, trial: int) -> pd.DataFrame:
    parts = []
    for label, matrices in sorted(_matrices_by_class(study, trial).items()):
        by_fit = np.stack([matrix.relevance for matrix in matrices])
        low, high = np.quantile(by_fit, RANGE, axis=0)
        part = pd.DataFrame({"feature": study.features, "relevance": by_fit.mean(axis=0), "low": low, "high": high})
        part = part.assign(
            trial=trial,
            label=study.folder.data.classes[label],
            fits=len(matrices),
            near_identity=float(np.mean([matrix.rank_share for matrix in matrices])) > RANK_SHARE,
        )
        parts.append(part.sort_values("relevance", ascending=False, kind="stable"))
    return pd.concat(parts, ignore_index=True)[COLUMNS]


def _matrices_by_class(study: Snapshot, number: int) -> dict[int, list[_ClassMatrix]]:
    """By class number, the matrix of each fit whose training rows had that class."""
    trial = study.trials[number]
    family = study.folder.manifest.family(trial.model)
    batch = Batch("search", number)
    measured = study.gather("fits", [batch], []).set_index(KEY)
    spans = (measured["effective_rank"] / measured["rank_share"]).to_dict()  # the directions in which the rows vary

    by_class = defaultdict(list)
    for key, fit in study.folder.stored_fits(batch).items():
        model = family.restore(fit.arrays, trial.params)
        factors = model.class_factors()
        assert factors is not None
        for label, factor in zip(model.classes.tolist(), factors, strict=True):
            relevance = fit.preprocessor.by_feature(factor).diagonal
            by_class[label].append(_ClassMatrix(relevance, effective_rank(factor) / spans[key]))
    return by_class
