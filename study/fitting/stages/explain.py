"""The stages that explain the stored fits of a search, and train nothing."""

from analysis.arrays import Ints
from analysis.explanations.correlated_features import clusters
from study.config.spec import Spec
from study.data.dataset import Dataset
from study.fitting.explain import Explainer
from study.fitting.jobs import FitPlan, Job, plan_stored_splits
from study.fitting.output import BatchOutput
from study.fitting.split import make_split
from study.fitting.stages.base import Costs, Shortlist, Stage
from study.seeds import Stream
from study.storage.folder import StudyFolder
from study.storage.keys import Batch
from trainables.core.family import Family
from trainables.core.protocols import Checkpointer


class Pfi(Stage):
    """Gives the PFI of close-to-optimum trials, on which the verdicts rest."""

    name = "pfi"
    explains = True
    reads_search = True

    def batches(self, spec: Spec, shortlist: Shortlist) -> list[Batch]:
        return [self.batch(spec, trial) for trial in shortlist.judged]

    def plan(self, folder: StudyFolder, batch: Batch) -> list[FitPlan]:
        return plan_stored_splits(folder, Stream.SEARCH, range(folder.spec.seeds))

    def run(self, data: Dataset, job: Job, checkpointer: Checkpointer | None) -> BatchOutput:
        output = BatchOutput(data)
        family = data.kind.family(job.trial.model)
        correlated = []
        if data.kind.clusters_features:
            correlated = clusters(data.study_features, job.explain.correlation)
        for plan in job.fits:
            model = family.restore(job.stored[plan.key].arrays, job.trial.params, job.device)
            split = make_split(data, job, plan)
            self.explain(Explainer(output, split, model, job.explain, plan.explanation_seed), correlated)
        return output

    def tables(self, family: Family, data: Dataset) -> set[str]:
        return {"profiles", "importance"}

    def seconds(self, spec: Spec, costs: Costs) -> float:
        return costs.pfi

    def explain(self, explainer: Explainer, correlated: list[Ints]) -> None:
        """Explain one fit. `correlated` lists the clusters of features."""
        explainer.record_tested_pfi(correlated)


class ShapleyAndPfi(Pfi):
    """Gives the leading trials their Shapley values too."""

    name = "explain"

    def batches(self, spec: Spec, shortlist: Shortlist) -> list[Batch]:
        return [self.batch(spec, trial) for trial in shortlist.explained]

    def tables(self, family: Family, data: Dataset) -> set[str]:
        return super().tables(family, data) | {"shapley"}

    def seconds(self, spec: Spec, costs: Costs) -> float:
        return costs.shapley + costs.pfi

    def explain(self, explainer: Explainer, correlated: list[Ints]) -> None:
        explainer.record_shapley(by_row=True)
        super().explain(explainer, correlated)
