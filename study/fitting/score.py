"""Record what every trained fit leaves: its model, predictions, metrics and the profiles that cost nothing."""

import numpy as np

from analysis.arrays import Floats, Rows, by_block
from study.data.dataset import Dataset
from study.fitting.jobs import FitPlan
from study.fitting.output import BatchOutput
from study.fitting.split import Split
from study.fitting.stored_models import arrays_to_store
from study.metrics.evidence import FitEvidence, scores_for_all_classes
from study.metrics.prototypes import BASELINE_COLUMN, ROWS_AS_PROTOTYPES
from study.metrics.registry import fit_metrics
from study.storage.class_scores import CLASS_SCORES, as_columns
from study.storage.keys import FitKey
from trainables.core.family import Family
from trainables.core.protocols import Fitted, FittedModel


def record_fit(
    output: BatchOutput, family: Family, split: Split, fitted: Fitted, map_halves: float = np.nan
) -> FitEvidence | None:
    """Record one fit. Returns the evidence that it was measured on, or None if it gave no model."""
    key = split.plan.key
    evidence = _evidence(output.data, split, fitted, map_halves)
    if evidence is not None:
        on_all_rows = len(split.plan.training) == output.data.n_study_rows
        output.models[key] = arrays_to_store(family, evidence.model, split.training, on_all_rows)
        _record_predictions(output, split, evidence)
        record_matrix_profiles(output, family, split, evidence.model)
    if fitted.history:
        curves = {name: [epoch[name] for epoch in fitted.history] for name in fitted.history[0]}
        output.add("epochs", key, **curves)
    output.add(
        "fits",
        key,
        status="failed" if evidence is None else "complete",
        **_measure(output.data, family, evidence),
        **{BASELINE_COLUMN: ROWS_AS_PROTOTYPES},
        converged=fitted.converged,
        steps=fitted.steps,
        loss=fitted.loss,
        device=fitted.device,
        recalls=[_no_recalls(output.data) if evidence is None else evidence.recalls],
        coding=split.preprocessor.to_json(),
        **({} if fitted.reason is None else {"reason": fitted.reason}),
    )
    return evidence


def record_failure(output: BatchOutput, key: FitKey, reason: str) -> None:
    """Record a fit that could not be run."""
    output.add(
        "fits",
        key,
        status="failed",
        **{metric.name: np.nan for metric in fit_metrics()},
        **{BASELINE_COLUMN: ROWS_AS_PROTOTYPES},
        converged=False,
        steps=0,
        loss=np.nan,
        device="",
        recalls=[_no_recalls(output.data)],
        coding="",
        reason=reason,
    )


def _evidence(data: Dataset, split: Split, fitted: Fitted, map_halves: float) -> FitEvidence | None:
    if fitted.model is None:
        return None
    return FitEvidence(
        model=fitted.model,
        training=split.training,
        coarse_training=split.preprocessor.coarse(split.training.rows),
        coarse_held_out=split.preprocessor.coarse(split.held_out),
        span=fitted.span,
        held_out=split.held_out,
        labels=split.held_out_labels,
        groups=data.first_groups[split.plan.held_out],
        n_classes=len(data.classes),
        map_halves=map_halves,
    )


def _measure(data: Dataset, family: Family, evidence: FitEvidence | None) -> dict[str, float]:
    """Every fit metric, with NaN for those that this fit cannot have."""
    values = {}
    for metric in fit_metrics():
        if evidence is not None and metric.is_defined(family, data.sensitive_columns):
            values[metric.name] = metric.compute(evidence)
        else:
            values[metric.name] = np.nan
    return values


def _record_predictions(output: BatchOutput, split: Split, evidence: FitEvidence) -> None:
    if not len(split.plan.held_out):
        return
    classes = np.array(output.data.classes)
    output.add(
        "predictions",
        split.plan.key,
        row=split.plan.held_out,
        label=classes[evidence.labels],
        predicted=classes[evidence.predicted],
    )


def record_class_scores(output: BatchOutput, plan: FitPlan, model: FittedModel, held_out: Rows, **more: int) -> None:
    """Record what a model says of the held-out rows, with any `more` columns, for a stage that needs nothing else."""
    scores = scores_for_all_classes(model, held_out, len(output.data.classes))
    output.add(CLASS_SCORES, plan.key, **more, **as_columns(plan.held_out, by_block(model.predict, held_out), scores))


def record_matrix_profiles(output: BatchOutput, family: Family, split: Split, model: FittedModel) -> None:
    """Record CIP and relevance, if the family has a matrix to read them from."""
    if "cip" not in family.profiles:
        return
    factor = model.relevance_factor()
    assert factor is not None
    for kind, profile in split.preprocessor.by_feature(factor).profiles().items():
        output.add_profile(split.plan.key, kind, profile)


def _no_recalls(data: Dataset) -> Floats:
    return np.full(len(data.classes), np.nan)
