"""What the stages have in common that train the trial's model only to hear what it says of held-out rows."""

from study.data.dataset import Dataset
from study.fitting.jobs import Job
from study.fitting.output import BatchOutput
from study.fitting.score import record_class_scores
from study.fitting.split import trained_models
from study.fitting.stages.base import Stage
from study.storage.class_scores import CLASS_SCORES
from trainables.core.family import Family
from trainables.core.protocols import Checkpointer


class ScoringStage(Stage):
    """Keeps the class scores of each planned fit, and no model. A fit that diverges leaves no lines."""

    since_format = 2

    def run(self, data: Dataset, job: Job, checkpointer: Checkpointer | None) -> BatchOutput:
        output = BatchOutput(data)
        for split, model in trained_models(data, job, checkpointer):
            record_class_scores(output, split.plan, model, split.held_out)
        return output

    def tables(self, family: Family, data: Dataset) -> set[str]:
        return {CLASS_SCORES}
