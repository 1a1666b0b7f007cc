"""What the stages have in common that train the trial's model only to hear what it says of held-out rows."""

from dataclasses import replace

from study.data.dataset import Dataset
from study.fitting.jobs import Job
from study.fitting.output import BatchOutput
from study.fitting.score import record_class_scores
from study.fitting.split import splits_in_chunks
from study.fitting.stages.base import Stage
from study.storage.class_scores import CLASS_SCORES
from trainables.core.family import Family
from trainables.core.protocols import Checkpointer


class ScoringStage(Stage):
    """Keeps the class scores of each planned fit, and no model. A fit that diverges leaves no lines."""

    since_format = 2

    def run(self, data: Dataset, job: Job, checkpointer: Checkpointer | None) -> BatchOutput:
        output = BatchOutput(data)
        family = job.family(data)
        for splits in splits_in_chunks(data, job):
            problems = [replace(split.training, checkpointer=checkpointer) for split in splits]
            for split, fitted in zip(splits, family.train(problems, job.trial.params, job.device), strict=True):
                if fitted.model is not None:
                    record_class_scores(output, split.plan, fitted.model, split.held_out)
        return output

    def tables(self, family: Family, data: Dataset) -> set[str]:
        return {CLASS_SCORES}
