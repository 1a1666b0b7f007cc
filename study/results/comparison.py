"""Several studies side by side: their settings, their scores, and how alike they rank the features."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from analysis.arrays import Floats
from analysis.explanations.stability import spearman
from analysis.performance.diversity_cost import paired_cost
from study.data.dataset import Dataset
from study.errors import StudyError
from study.results.findings.trials import named_trial
from study.results.snapshot import Snapshot
from study.results.tables import Results, load
from study.results.topics.clinical.performance import Performance
from study.results.topics.explanations.halves import HEADLINE_PROFILE, Halves
from study.results.topics.scores import FRESH, Scores
from study.storage.trial_records import read_predicted
from study.storage.trial_scores import scored_rows, share_correct

SETTING = "setting_"  # in front of the name of each field that differs
# These say where and how fast a study ran, and have no bearing on what it found.
IDLE_FIELDS = ("out", "engine", "workers", "address", "device", "gpu_share")
MIN_SHARED_FEATURES = 3  # two are ranked alike or oppositely, and nothing between
SCORE_COLUMNS = ["score", "score_low", "score_high", "auc", "auc_low", "auc_high"]
RANKING_COLUMNS = ["reproducibility_halves", "reproducibility_full", "shared_features", "rank_agreement"]
DIFFERENCE_COLUMNS = ["difference", "difference_low", "difference_high"]


def compare(studies: Iterable[str | os.PathLike[str] | Results]) -> pd.DataFrame:
    """Put studies side by side, and compare each with the first.

    Parameters
    ----------
    studies : list of str, Path or Results
        Two or more study folders, or their results.

    Returns
    -------
    DataFrame
        One row a study. After its name come the settings that differ, each as `setting_<field>`. Then the recommended
        `model` with its corrected `score` and its AUC, the reproducibility of its ranking of the features, and the
        `rank_agreement` with the first study's. The `difference` in accuracy from the first study is paired, and is
        given only where both have the same people and splits; or else `why_unpaired` says why not.
        docs/comparing.md describes every column.

    Raises
    ------
    StudyError
        If there are fewer than two studies, or a folder holds none.

    Examples
    --------
    >>> import study
    >>> table = study.compare(["runs/iris", study.load("runs/iris")])
    >>> table.loc[1, ["rank_agreement", "difference"]].tolist()
    [1.0, 0.0]
    """
    given = [] if isinstance(studies, str | os.PathLike | Results) else list(studies)
    if len(given) < 2:
        raise StudyError("compare takes a list of two or more studies")
    snapshots = [(entry if isinstance(entry, Results) else load(entry))._study for entry in given]
    first = snapshots[0]

    rows = []
    for position, study in enumerate(snapshots):
        row = _own_figures(study)
        if position:
            row |= _agreement(first, study) | _difference(first, study)
        rows.append(row)
    columns = ["finished", "model", "trial", "measure", *SCORE_COLUMNS, *RANKING_COLUMNS]
    figures = pd.DataFrame(rows, columns=[*columns, "paired_measure", *DIFFERENCE_COLUMNS, "why_unpaired"])
    figures = figures.astype({"trial": "Int64", "shared_features": "Int64"})
    names = pd.DataFrame({"study": _distinct_names([study.folder.path for study in snapshots])})
    return pd.concat([names, _differing_settings(snapshots), figures], axis="columns")


def _distinct_names(paths: Sequence[Path]) -> list[str]:
    """The folders' own names, or if two are the same, the paths as they were given."""
    names = [path.resolve().name for path in paths]
    return names if len(set(names)) == len(names) else [str(path) for path in paths]


def _differing_settings(studies: Sequence[Snapshot]) -> pd.DataFrame:
    """As text, since a setting can be anything from a number to a list."""
    by_study = []
    for study in studies:
        fields = study.folder.spec.model_dump(exclude=set(IDLE_FIELDS))
        fields["data"] = Path(fields["data"] or "").name
        by_study.append(dict(_flattened(fields)))
    table = pd.DataFrame(by_study, dtype="str").fillna("")
    return table.loc[:, table.nunique() > 1].add_prefix(SETTING)


def _flattened(fields: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in fields.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{name}.")
        elif isinstance(value, list | tuple):
            yield prefix + name, ", ".join(map(str, value))
        else:
            yield prefix + name, "" if value is None else str(value)


def _own_figures(study: Snapshot) -> dict[str, Any]:
    row: dict[str, Any] = {"finished": study.finished, "measure": study.score}
    corrected = study.topic(Scores).corrected
    if study.selection is None or corrected is None:
        return row
    trial = study.selection.recommended
    row |= {"model": named_trial(study, trial).model, "trial": trial, "score": corrected.scores[study.score]}
    row["score_low"], row["score_high"] = corrected.interval or (np.nan, np.nan)

    fresh = study.topic(Performance).by_rows.get(FRESH)
    if fresh is not None:
        row |= {"auc": fresh.auc.value, "auc_low": fresh.auc.low, "auc_high": fresh.auc.high}
    expected = study.topic(Halves).reproducibility.get(HEADLINE_PROFILE)
    if expected is not None:
        row |= {"reproducibility_halves": expected.halves, "reproducibility_full": expected.full}
    return row


def importances(study: Snapshot) -> pd.Series:
    """By feature, its mean PFI on fresh splits. It is empty unless the model is shown to beat chance."""
    profiles = study.profiles(study.batch_of("confirm")).get(HEADLINE_PROFILE)
    if profiles is None or study.topic(Scores).why_no_claims:
        return pd.Series(dtype=float)
    return pd.Series(profiles.values.mean(axis=0), index=list(study.features))


def _agreement(first: Snapshot, other: Snapshot) -> dict[str, Any]:
    shared = pd.concat([importances(first), importances(other)], axis="columns", join="inner")
    agreement = np.nan
    if len(shared) >= MIN_SHARED_FEATURES:
        agreement = round(float(spearman(shared.to_numpy().T)[0, 1]), 12)
    return {"shared_features": len(set(first.features) & set(other.features)), "rank_agreement": agreement}


def _difference(first: Snapshot, other: Snapshot) -> dict[str, Any]:
    """On the fresh splits, which had no part in either study's choice."""
    obstacle = _why_unpaired(first, other)
    if obstacle is not None:
        return {"why_unpaired": obstacle}
    rows = scored_rows(first.folder.data, first.accuracy)
    lead = paired_cost(rows, _correct_on_fresh_splits(other), _correct_on_fresh_splits(first))
    figures = dict(zip(DIFFERENCE_COLUMNS, (lead.cost, lead.low, lead.high), strict=True))
    return {"paired_measure": first.accuracy, **figures}


def _why_unpaired(first: Snapshot, other: Snapshot) -> str | None:
    if not _are_same_people(first.folder.data, other.folder.data):
        return "the data differ, or share no feature"
    if not np.array_equal(first.folder.folds("confirm"), other.folder.folds("confirm")):
        return "the splits differ; the same seed, folds and repeats make them equal"
    if first.topic(Scores).why_unconfirmed or other.topic(Scores).why_unconfirmed:
        return "a study has no score on fresh splits"
    return None


def _are_same_people(these: Dataset, those: Dataset) -> bool:
    """Whether row for row they are the same cases. One study may leave out columns that the other has."""
    if these.classes != those.classes or not np.array_equal(these.study_labels, those.study_labels):
        return False
    if not np.array_equal(these.groups, those.groups):
        return False
    if these.images is not None and those.images is not None:
        return np.array_equal(these.images[: these.n_study_rows], those.images[: those.n_study_rows])
    shared = these.shown_study_features.columns.intersection(those.shown_study_features.columns)
    return not shared.empty and these.shown_study_features[shared].equals(those.shown_study_features[shared])


def _correct_on_fresh_splits(study: Snapshot) -> Floats:
    batch = study.batch_of("confirm")
    assert batch is not None
    return share_correct(study.folder.data, read_predicted(study.folder, batch))
