"""A stored batch as arrays, and a trial's search as one record."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from analysis.arrays import Classes, Floats
from analysis.clinical.held_out import HeldOut
from analysis.explanations.profiles import KINDS, Profiles
from analysis.performance.score_intervals import cross_validation_interval
from analysis.performance.scores import corrected_error
from study.config.spec import Spec
from study.metrics.base import Estimate, Need
from study.metrics.evidence import TrialEvidence
from study.metrics.probabilities import ProbabilityScore
from study.metrics.prototypes import BASELINE_COLUMN, baseline_of_mean
from study.metrics.registry import (
    fit_metrics,
    metrics_named,
    objective_names,
    probability_scores,
    score_names,
    trial_metrics,
)
from study.metrics.relevance import CIP_STABILITY
from study.storage.class_scores import CLASS_SCORES, out_of_fold
from study.storage.folder import StudyFolder
from study.storage.format_1_profiles import STORED_CIP_STABILITY, on_one_scale, overrates_text
from study.storage.keys import KEY, Batch, Trial
from study.storage.trial_scores import ACCURACIES, DIGITS, all_complete, mean_scores, scored_rows, share_correct

STOP_TABLE = "stopped"  # in the search batch of a stopped trial, and in no other


@dataclass(frozen=True)
class TrialRecord:
    """What the search found out about one trial.

    Attributes
    ----------
    row
        Its number, model and parameters, the `figure_columns`, and the score's `error_over_splits`, which sets ε.
        A stopped trial's figures are NaN, as a failed one's are. It has `estimates` of its fit metrics instead.
    scores
        (repeats, folds, seeds): the score of each fit, NaN for one that was saved by stopping.
    profiles
        By kind: those that come with training.
    predicted
        As `read_predicted` gives them.
    row_scores
        (rows,): what each row adds to a score of probabilities. It is empty if the study has another score.
    """

    row: dict[str, Any]
    scores: Floats
    profiles: dict[str, Profiles]
    predicted: Classes
    row_scores: Floats = field(default_factory=lambda: np.empty(0))


def figure_columns() -> list[str]:
    """The columns of the trials' table after the parameters, in order."""
    return [
        "status",
        *(metric.name for metric in fit_metrics()),
        "score_error",
        *(metric.name for metric in trial_metrics()),
        "converged",
        *(f"{name}_error" for name in objective_names()),
        BASELINE_COLUMN,
        "reason",
    ]


def read_profiles(folder: StudyFolder, batch: Batch, table: str = "profiles") -> dict[str, Profiles]:
    """A batch's profiles, by kind."""
    return _by_kind(folder, read_table(folder, batch, table))


def read_table(folder: StudyFolder, batch: Batch, name: str) -> pd.DataFrame | None:
    """A batch's table of that name, if it has one, with profiles as they are defined today."""
    stored = folder.table(batch, name)
    if stored is None or name != "profiles":
        return stored
    return on_one_scale(folder, batch, stored)


def _by_kind(folder: StudyFolder, stored: pd.DataFrame | None) -> dict[str, Profiles]:
    if stored is None:
        return {}
    # The values of one profile are stored together, in the order of the features.
    n_features = len(folder.manifest.roles.features)
    first_rows = stored.iloc[::n_features]
    kinds = first_rows["profile"].to_numpy()
    keys = first_rows[KEY].to_numpy(np.int64)
    values = stored["value"].to_numpy(float).reshape(-1, n_features)
    return {kind: Profiles(keys[kinds == kind], values[kinds == kind]) for kind in KINDS if kind in kinds}


def read_predicted(folder: StudyFolder, batch: Batch) -> Classes:
    """(repeats, seeds, rows): the held-out predictions of a search or confirmation, −1 where there is none."""
    predicted = np.full((folder.spec.repeats, folder.spec.seeds, folder.data.n_study_rows), -1, np.int8)
    stored = folder.table(batch, "predictions")
    if stored is not None:
        class_numbers = pd.Index(folder.data.classes).get_indexer(pd.Index(stored["predicted"]))
        predicted[stored["repeat"].to_numpy(), stored["seed"].to_numpy(), stored["row"].to_numpy()] = class_numbers
    return predicted


def read_trial(folder: StudyFolder, trial: Trial) -> TrialRecord:
    """The record of a trial whose search batch is stored."""
    spec = folder.spec
    data = folder.data
    batch = Batch("search", trial.number)
    fits = folder.fits(batch)
    profiles = read_profiles(folder, batch)
    predicted = read_predicted(folder, batch)
    stop = folder.table(batch, STOP_TABLE) if len(fits) < spec.fits else None
    complete = all_complete(fits)

    row: dict[str, Any] = {"trial": trial.number, "model": trial.model}
    row |= {name: str(value) if isinstance(value, tuple) else value for name, value in trial.params.items()}
    if stop is not None:
        row |= _figures_if_stopped(fits, stop, spec)
        return TrialRecord(row, _by_fit(fits, spec.objectives[0], spec), {}, predicted)
    row["status"] = "complete" if complete else "failed"
    row["reason"] = None if complete else why_failed(fits)
    row["converged"] = float(fits["converged"].mean())

    row.update(mean_scores(fits))
    row[BASELINE_COLUMN] = baseline_of_mean(fits)
    for metric in fit_metrics():
        if metric.is_objective:
            by_split = _by_fit(fits, metric.name, spec).mean(axis=2).ravel()
            row[f"{metric.name}_error"] = corrected_error(by_split, spec.folds)
    errors_over_splits = {name: row[f"{name}_error"] for name in score_names()}
    if complete:
        correct = share_correct(data, predicted)
        for name in ACCURACIES:
            interval = cross_validation_interval(scored_rows(data, name), correct, row[name], spec.folds)
            row[f"{name}_error"] = interval.error

    held_out = _held_out_if_needed(folder, batch) if complete else None
    evidence = TrialEvidence(profiles, predicted, data.study_labels, data.sensitive_columns, held_out)
    family = folder.manifest.family(trial.model)
    for trial_metric in trial_metrics():
        estimate = Estimate(np.nan, np.nan)
        if complete and trial_metric.is_defined(family, data.sensitive_columns, held_out is not None):
            estimate = trial_metric.compute(evidence)
        row[trial_metric.name] = round(estimate.value, DIGITS)
        row[f"{trial_metric.name}_error"] = estimate.error
    if complete and overrates_text(folder, batch):
        as_stored = replace(evidence, profiles=_by_kind(folder, folder.table(batch, "profiles")))
        row[STORED_CIP_STABILITY] = round(CIP_STABILITY.compute(as_stored).value, DIGITS)

    score = spec.objectives[0]
    row["score_error"] = row[f"{score}_error"]
    row["error_over_splits"] = errors_over_splits.get(score, np.nan)
    record = TrialRecord(row, _by_fit(fits, score, spec), profiles, predicted)
    if held_out is not None and score in probability_scores():
        return _scored_by_probabilities(record, held_out, probability_scores()[score], spec)
    return record


def _held_out_if_needed(folder: StudyFolder, batch: Batch) -> HeldOut | None:
    if not any(Need.PROBABILITIES in objective.needs for objective in metrics_named(folder.spec.objectives)):
        return None
    table = folder.table(batch, CLASS_SCORES)
    assert table is not None
    return out_of_fold(table, folder.data).cross_fitted  # without `prevalence`, which a later run may change


def _scored_by_probabilities(
    record: TrialRecord, held_out: HeldOut, score: ProbabilityScore, spec: Spec
) -> TrialRecord:
    """Fill in what the fits' table holds for an accuracy."""
    by_fit = np.empty((spec.repeats, spec.folds, spec.seeds))
    for repeat, fold, seed in np.ndindex(by_fit.shape):
        by_fit[repeat, fold, seed] = score.of_rows(held_out.of_fold(repeat * spec.seeds + seed, fold)).score
    by_split = by_fit.mean(axis=2).ravel()
    by_split = by_split[~np.isnan(by_split)]  # a fold of one class has no AUC
    error = corrected_error(by_split, spec.folds) if len(by_split) > 1 else record.row["score_error"]
    row = record.row | {"error_over_splits": error}
    return replace(record, row=row, scores=by_fit, row_scores=score.of_rows(held_out).values)


def _figures_if_stopped(fits: pd.DataFrame, stop: pd.DataFrame, spec: Spec) -> dict[str, Any]:
    """A mean over a few splits cannot be compared with one over all, so it stays out of the trials' table."""
    figures: dict[str, Any] = dict.fromkeys([*figure_columns(), "error_over_splits"], np.nan)
    figures["status"] = "stopped"
    figures["reason"] = f"After {len(fits)} of {spec.fits} fits it promised no gain over trial {stop['rival'].iloc[0]}."
    figures["converged"] = float(fits["converged"].mean())
    figures[BASELINE_COLUMN] = baseline_of_mean(fits)
    figures["estimates"] = mean_scores(fits) | dict(zip(stop["objective"], stop["estimate"].tolist(), strict=True))
    return figures


def why_failed(fits: pd.DataFrame) -> str:
    """One sentence, about a batch in which not every fit is complete."""
    if "reason" in fits:
        return str(fits["reason"].dropna().iloc[0])
    steps = fits.loc[fits["status"] != "complete", "steps"]
    return (
        f"{len(steps)} of {len(fits)} fits diverged: their loss or weights were not finite after {steps.min()} steps."
    )


def _by_fit(fits: pd.DataFrame, name: str, spec: Spec) -> Floats:
    """(repeats, folds, seeds): one metric, which is NaN for fits that are older than it, or did not run."""
    values = np.full(spec.fits, np.nan)
    if name in fits:
        values[: len(fits)] = fits[name].to_numpy(float)
    return values.reshape(spec.repeats, spec.folds, spec.seeds)
