"""Logistic regression on the known predictors, without and with what the recommended trial makes of the features."""

from dataclasses import replace

import numpy as np

from analysis.arrays import Floats
from study.config.spec import Spec
from study.data.dataset import Dataset
from study.data.preprocessing.table import TablePreprocessor
from study.data.splits import folds_within
from study.fitting.jobs import FitPlan, Job, plan_splits_and_test
from study.fitting.output import BatchOutput
from study.fitting.score import record_class_scores
from study.fitting.split import make_split
from study.fitting.stages.base import Costs, Shortlist, Stage
from study.metrics.evidence import scores_for_all_classes
from study.seeds import Stream, generator, seed_of
from study.storage.class_scores import CLASS_SCORES
from study.storage.folder import StudyFolder
from study.storage.keys import Batch
from trainables.adapters.family import LOGISTIC_FAMILY
from trainables.core.family import Family
from trainables.core.protocols import Checkpointer, TrainingData

INNER_FOLDS = 3


class Covariates(Stage):
    """Scores both regressions on the confirmation's splits, and on any test rows. `with_features` tells them apart.

    The features enter as the trial's class scores. Those of the training rows come from an inner cross-validation,
    or the regression would trust a model that only remembers them.
    """

    name = "covariates"
    since_format = 2

    def batches(self, spec: Spec, shortlist: Shortlist) -> list[Batch]:
        return [self.batch(spec, shortlist.recommended)] if spec.covariates else []

    def plan(self, folder: StudyFolder, batch: Batch) -> list[FitPlan]:
        if folder.data.covariates.empty:
            return []
        return plan_splits_and_test(folder, Stream.CONFIRM)

    def run(self, data: Dataset, job: Job, checkpointer: Checkpointer | None) -> BatchOutput:
        output = BatchOutput(data)
        for plan in job.fits:
            known = TablePreprocessor.fit(data.covariates.iloc[plan.training]).apply(data.covariates)
            _regress(output, plan, known, with_features=False)
            from_features = _scores_of_features(data, job, plan)
            if from_features is not None:
                _regress(output, plan, np.hstack([known, from_features]), with_features=True)
        return output

    def tables(self, family: Family, data: Dataset) -> set[str]:
        return set() if data.covariates.empty else {CLASS_SCORES}

    def n_parts(self, spec: Spec) -> int:
        return 1

    def seconds(self, spec: Spec, costs: Costs) -> float:
        fits_a_split = 1 + INNER_FOLDS * (1 - 1 / INNER_FOLDS)
        return costs.fit * fits_a_split * spec.folds * spec.repeats


def _regress(output: BatchOutput, plan: FitPlan, inputs: Floats, with_features: bool) -> None:
    """`inputs` has a line for every row of the data."""
    problem = TrainingData(inputs[plan.training], output.data.labels[plan.training], plan.seed)
    [fitted] = LOGISTIC_FAMILY.train([problem], {}, "cpu")
    if fitted.model is not None:
        record_class_scores(output, plan, fitted.model, inputs[plan.held_out], with_features=with_features)


def _scores_of_features(data: Dataset, job: Job, plan: FitPlan) -> Floats | None:
    """(rows, classes), standardised: each row's scores by a model that did not learn from it. None if one fails."""
    training = plan.training
    rng = generator(plan.seed, Stream.COVARIATES)
    fold_of = folds_within(data.labels[training], data.groups[training], INNER_FOLDS, rng)
    fits = [plan]
    for fold in np.unique(fold_of).tolist():
        seed = seed_of(plan.seed, Stream.COVARIATES, fold)
        fits.append(replace(plan, seed=seed, training=training[fold_of != fold], held_out=training[fold_of == fold]))

    scores = np.zeros((len(data.rows), len(data.classes)))
    for fit in fits:
        if len(np.unique(data.labels[fit.training])) < 2:
            return None
        split = make_split(data, job, fit)
        [fitted] = job.family(data).train([split.training], job.trial.params, job.device)
        if fitted.model is None:
            return None
        scores[fit.held_out] = scores_for_all_classes(fitted.model, split.held_out, len(data.classes))

    scores -= scores.mean(axis=1, keepdims=True)  # only the differences between classes mean anything
    scores -= scores[training].mean(axis=0)
    return scores / (float(np.sqrt(scores[training].var(axis=0).sum())) or 1.0)
