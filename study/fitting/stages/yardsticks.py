"""Ordinary classifiers on the search's splits, for the study's scores to be read against."""

from collections.abc import Iterator

import numpy as np

from analysis.arrays import Floats, Ints
from analysis.performance.scores import balanced_accuracy, recalls
from study.config.spec import Spec
from study.data.dataset import Dataset
from study.errors import StudyError
from study.fitting.jobs import FitPlan, Job, plan_splits_and_test
from study.fitting.output import BatchOutput
from study.fitting.split import Split, make_split
from study.fitting.stages.base import Costs, Shortlist, Stage
from study.metrics.evidence import scores_for_all_classes
from study.seeds import Stream
from study.storage.class_scores import CLASS_SCORES, as_columns
from study.storage.folder import StudyFolder
from study.storage.keys import Batch
from trainables.adapters.family import BOOSTING_FAMILY, LOGISTIC_FAMILY
from trainables.core.family import Family
from trainables.core.protocols import Checkpointer, TrainingData

SECONDS_A_SPLIT = 10


class Yardsticks(Stage):
    """Scores the majority class, and the families `logistic` and `boosting` at their defaults."""

    name = "yardsticks"

    def batches(self, spec: Spec, shortlist: Shortlist) -> list[Batch]:
        # They belong to no trial, so they stand under the first whatever is recommended.
        return [self.batch(spec, trial=0)] if spec.yardsticks else []

    def plan(self, folder: StudyFolder, batch: Batch) -> list[FitPlan]:
        return plan_splits_and_test(folder, Stream.SEARCH)

    def run(self, data: Dataset, job: Job, checkpointer: Checkpointer | None) -> BatchOutput:
        output = BatchOutput(data)
        class_weight = "balanced" if job.score == "balanced_accuracy" else None
        for plan in job.fits:
            _score_split(output, make_split(data, job, plan), class_weight)
        return output

    def max_pieces(self, spec: Spec) -> int:
        return spec.folds * spec.repeats

    def tables(self, family: Family, data: Dataset) -> set[str]:
        return {"yardsticks", CLASS_SCORES}

    def n_parts(self, spec: Spec) -> int:
        return 1

    def seconds(self, spec: Spec, costs: Costs) -> float:
        return SECONDS_A_SPLIT * spec.folds * spec.repeats


def _predictions(split: Split, class_weight: str | None, n_classes: int) -> Iterator[tuple[str, Ints, Floats]]:
    """Each yardstick's name, and its classes and class scores for the held-out rows."""
    seed = split.plan.seed
    labels = split.training.labels
    training, held_out = split.preprocessor.for_yardsticks(split.training.rows, split.held_out, seed)
    yield "majority class", np.full(len(held_out), np.bincount(labels).argmax()), np.zeros((len(held_out), n_classes))
    for family in (LOGISTIC_FAMILY, BOOSTING_FAMILY):
        [fitted] = family.train([TrainingData(training, labels, seed)], {"class_weight": class_weight}, "cpu")
        if fitted.model is None:
            raise StudyError(f"the yardstick {family.title} cannot be fitted: {fitted.reason}")
        yield family.title, fitted.model.predict(held_out), scores_for_all_classes(fitted.model, held_out, n_classes)


def _score_split(output: BatchOutput, split: Split, class_weight: str | None) -> None:
    plan = split.plan
    for name, predicted, class_scores in _predictions(split, class_weight, len(output.data.classes)):
        output.add(CLASS_SCORES, plan.key, model=name, **as_columns(plan.held_out, predicted, class_scores))
        by_class = recalls(split.held_out_labels, predicted, len(output.data.classes))
        output.add(
            "yardsticks",
            plan.key,
            model=name,
            test=plan.held_out[0] >= output.data.n_study_rows,
            accuracy=np.mean(predicted == split.held_out_labels),
            balanced_accuracy=balanced_accuracy(by_class[None]),
            recalls=[by_class],
            rows=[plan.held_out],
            predicted=[predicted],
        )
