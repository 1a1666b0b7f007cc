"""From a batch's fits to the figures of its trial, and from those to a selection."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from analysis.arrays import Classes, Floats
from analysis.performance.score_intervals import ScoredRows
from analysis.performance.selection import Selection, rivals_by_maps, select
from study.data.dataset import Dataset
from study.metrics.registry import fit_metrics, metrics_named
from study.metrics.scores import ACCURACY, BALANCED_ACCURACY
from study.storage.folder import StudyFolder
from study.storage.format_1_profiles import STORED_CIP_STABILITY
from study.storage.format_1_recommendation import as_in_format_1

DIGITS = 12  # equal scores must tie, whatever the order of summation
ACCURACIES = (ACCURACY.name, BALANCED_ACCURACY.name)  # the scores that follow from which rows were classified rightly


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


def gains_by_split(fits: pd.DataFrame, objectives: Sequence[str], n_seeds: int) -> Floats:
    """(splits, objectives): the mean over each split's seeds, signed so that more is better."""
    values = np.column_stack([metric.sign * fits[metric.name].to_numpy(float) for metric in metrics_named(objectives)])
    return np.asarray(values.reshape(-1, n_seeds, len(objectives)).mean(axis=1))


def scored_rows(data: Dataset, score: str) -> ScoredRows:
    """The study's rows and people, as one of the `ACCURACIES` weighs them."""
    return ScoredRows(data.study_labels, data.groups, balanced=score == BALANCED_ACCURACY.name)


def share_correct(data: Dataset, predicted: Classes) -> Floats:
    """(rows,): each row's share of correct predictions, of those in (repeats, seeds, rows)."""
    return np.asarray((predicted == data.study_labels).mean(axis=(0, 1)))


def share_correct_so_far(data: Dataset, predicted: Classes) -> Floats:
    """Likewise for a trial that may have been stopped. It is NaN for a row that none of its fits held out."""
    n_predictions = (predicted >= 0).sum(axis=(0, 1))
    n_correct = (predicted == data.study_labels).sum(axis=(0, 1))
    return np.asarray(np.where(n_predictions > 0, n_correct / n_predictions.clip(min=1), np.nan))


def as_if_complete(row: Mapping[str, Any]) -> dict[str, Any]:
    """A stopped trial's row with its estimates in place of the figures that it lacks. Any other row as it is."""
    if row["status"] != "stopped":
        return dict(row)
    return {**row, **row["estimates"], "status": "complete"}


def choose(folder: StudyFolder, rows: Iterable[dict[str, Any]], epsilon: float | None) -> Selection | None:
    """The selection among trial rows, or None if none is complete."""
    complete = pd.DataFrame([row for row in rows if row["status"] == "complete"])
    if complete.empty:
        return None
    complexity = {model: folder.manifest.family(model).complexity for model in folder.spec.model}
    complete["complexity"] = complete["model"].map(complexity)
    if "prototypes_per_class" not in complete:
        complete["prototypes_per_class"] = np.nan
    # A user's model may take anything under that name.
    complete["prototypes_per_class"] = pd.to_numeric(complete["prototypes_per_class"], errors="coerce")
    if folder.manifest.encoder is None:
        complete["components"] = np.nan  # a user's model may have a parameter of that name too
    selection = select(complete, metrics_named(folder.spec.objectives), epsilon, folder.data.n_study_rows)
    if folder.manifest.format_version == 1:
        if STORED_CIP_STABILITY in complete:
            complete["cip_stability"] = complete[STORED_CIP_STABILITY]
        return as_in_format_1(selection, complete, folder.spec.objectives[0])
    model = complete.loc[complete["trial"] == selection.recommended, "model"].item()
    to_map = [selection.recommended] if folder.manifest.family(model).draws_maps else []
    to_map += rivals_by_maps(complete, folder.spec.objectives[0])
    return replace(selection, to_map=tuple(dict.fromkeys(to_map)))
