"""The stages that explain the stored fits of a search, and train nothing."""

from collections.abc import Iterator

import numpy as np

from analysis.explanations.reliance import total
from study.config.spec import Spec
from study.data.dataset import Dataset
from study.fitting.explain import Explainer
from study.fitting.jobs import FitPlan, Job, plan_stored_splits
from study.fitting.output import BatchOutput
from study.fitting.reliance import Questions
from study.fitting.split import make_split
from study.fitting.stages.base import Costs, Shortlist, Stage
from study.fitting.stored_models import model_of
from study.seeds import Stream
from study.storage.folder import StudyFolder
from study.storage.keys import Batch
from trainables.core.family import Family
from trainables.core.protocols import Checkpointer


class ExplainingStage(Stage):
    """Works on each stored fit of a trial's search."""

    explains = True
    needs_features = True
    reads_search = True

    def plan(self, folder: StudyFolder, batch: Batch) -> list[FitPlan]:
        return plan_stored_splits(folder, Stream.SEARCH, range(folder.spec.seeds))

    def explainers(self, output: BatchOutput, job: Job) -> Iterator[Explainer]:
        """One for each fit of the job."""
        family = job.family(output.data)
        for plan in job.fits:
            model = model_of(family, job.trial.params, job.stored[plan.key], output.data, plan.training, job.device)
            yield Explainer(output, make_split(output.data, job, plan), model, job.explain, plan.explanation_seed)


class ShapleyValues(ExplainingStage):
    """Gives the leading trials their Shapley values. In format 1 it gave them their PFI too."""

    name = "explain"
    further_tables_in_format_1 = frozenset({"importance"})

    def batches(self, spec: Spec, shortlist: Shortlist) -> list[Batch]:
        return [self.batch(spec, trial) for trial in shortlist.explained]

    def run(self, data: Dataset, job: Job, checkpointer: Checkpointer | None) -> BatchOutput:
        output = BatchOutput(data)
        for explainer in self.explainers(output, job):
            explainer.record_shapley(by_row=True)
        return output

    def max_pieces(self, spec: Spec) -> int:
        return spec.folds * spec.repeats

    def tables(self, family: Family, data: Dataset) -> set[str]:
        return {"profiles", "shapley"}

    def seconds(self, spec: Spec, costs: Costs) -> float:
        return costs.shapley


class RelianceOnFeatures(ExplainingStage):
    """Gives the leading and the close-to-optimum trials their PFI, and the evidence on which the verdicts rest."""

    name = "reliance"
    since_format = 2
    adds = "the test of features over all people"
    summed_tables = frozenset({"reliance"})

    def batches(self, spec: Spec, shortlist: Shortlist) -> list[Batch]:
        return [self.batch(spec, trial) for trial in dict.fromkeys(shortlist.explained + shortlist.judged)]

    def run(self, data: Dataset, job: Job, checkpointer: Checkpointer | None) -> BatchOutput:
        output = BatchOutput(data)
        questions = Questions.for_data(data, job.explain)
        reliance = total(explainer.record_reliance(questions) for explainer in self.explainers(output, job))
        output.add_sums("reliance", line=reliance.line_names, totals=list(reliance.lines.astype(np.float32)))
        return output

    def tables(self, family: Family, data: Dataset) -> set[str]:
        return {"profiles", "importance", "reliance"}

    def seconds(self, spec: Spec, costs: Costs) -> float:
        return costs.pfi


class Pfi(ExplainingStage):
    """Gave the further close-to-optimum trials their PFI in format 1. Such batches are still read there."""

    name = "pfi"
    until_format = 1

    def batches(self, spec: Spec, shortlist: Shortlist) -> list[Batch]:
        return [self.batch(spec, trial) for trial in shortlist.judged]

    def run(self, data: Dataset, job: Job, checkpointer: Checkpointer | None) -> BatchOutput:
        output = BatchOutput(data)
        questions = Questions.for_data(data, job.explain)
        for explainer in self.explainers(output, job):
            explainer.record_reliance(questions)
        return output

    def tables(self, family: Family, data: Dataset) -> set[str]:
        return {"profiles", "importance"}

    def seconds(self, spec: Spec, costs: Costs) -> float:
        return costs.pfi
