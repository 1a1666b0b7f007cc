"""Plain logistic regression on the confirmation's splits, for the recommended model to be compared with."""

from study.config.spec import Spec
from study.data.dataset import Dataset
from study.errors import StudyError
from study.fitting.jobs import FitPlan, Job, plan_splits_and_test
from study.fitting.output import BatchOutput
from study.fitting.score import record_class_scores
from study.fitting.split import make_split
from study.fitting.stages.base import Costs, Shortlist, Stage
from study.seeds import Stream
from study.storage.class_scores import CLASS_SCORES
from study.storage.folder import StudyFolder
from study.storage.keys import Batch
from trainables.adapters.family import LOGISTIC_FAMILY
from trainables.core.family import Family
from trainables.core.protocols import Checkpointer, TrainingData

SECONDS_A_SPLIT = 1


class Logistic(Stage):
    """Keeps the class scores of the yardstick `logistic`, on fresh splits and on any test rows."""

    name = "logistic"
    since_format = 2
    adds = "probabilities with their AUC"

    def batches(self, spec: Spec, shortlist: Shortlist) -> list[Batch]:
        # It belongs to no trial, so it stands under the first whatever is recommended.
        return [self.batch(spec, trial=0)] if spec.yardsticks else []

    def plan(self, folder: StudyFolder, batch: Batch) -> list[FitPlan]:
        return plan_splits_and_test(folder, Stream.CONFIRM)

    def run(self, data: Dataset, job: Job, checkpointer: Checkpointer | None) -> BatchOutput:
        output = BatchOutput(data)
        for plan in job.fits:
            split = make_split(data, job, plan)
            training, held_out = split.preprocessor.for_yardsticks(split.training.rows, split.held_out, plan.seed)
            [fitted] = LOGISTIC_FAMILY.train([TrainingData(training, split.training.labels, plan.seed)], {}, "cpu")
            if fitted.model is None:
                raise StudyError(f"the yardstick {LOGISTIC_FAMILY.title} cannot be fitted: {fitted.reason}")
            record_class_scores(output, plan, fitted.model, held_out)
        return output

    def max_pieces(self, spec: Spec) -> int:
        return spec.folds * spec.repeats

    def tables(self, family: Family, data: Dataset) -> set[str]:
        return {CLASS_SCORES}

    def n_parts(self, spec: Spec) -> int:
        return 1

    def seconds(self, spec: Spec, costs: Costs) -> float:
        return SECONDS_A_SPLIT * spec.folds * spec.repeats
