"""The confirmation: the recommended trial on splits that had no part in choosing it."""

from study.config.spec import Spec
from study.data.dataset import Dataset
from study.fitting.curves import LearningCurve
from study.fitting.explain import Explainer
from study.fitting.jobs import FitPlan, plan_stored_splits
from study.fitting.output import BatchOutput
from study.fitting.prototypes import record_prototypes
from study.fitting.split import Split
from study.fitting.stages.base import Shortlist
from study.fitting.stages.training import TrainingStage, detail_tables
from study.metrics.evidence import Geometry
from study.seeds import Stream
from study.storage.folder import StudyFolder
from study.storage.keys import Batch
from trainables.core.family import Family


class Confirm(TrainingStage):
    """Gives the scores, stability and fairness that a study reports."""

    name = "confirm"
    explains = True
    keeps_class_scores = True

    def batches(self, spec: Spec, shortlist: Shortlist) -> list[Batch]:
        return [self.batch(spec, shortlist.recommended)]

    def plan(self, folder: StudyFolder, batch: Batch) -> list[FitPlan]:
        return plan_stored_splits(folder, Stream.CONFIRM, range(folder.spec.seeds))

    def max_pieces(self, spec: Spec) -> int:
        return spec.folds * spec.repeats

    def tables(self, family: Family, data: Dataset) -> set[str]:
        explanations = {"shapley"} if data.kind.has_features else set()
        return super().tables(family, data) | detail_tables(family) | explanations

    def learning_curve(self, split: Split) -> LearningCurve:
        return LearningCurve(split.training, split.held_out, split.held_out_labels)

    def record_geometry(self, output: BatchOutput, split: Split, geometry: Geometry) -> None:
        record_prototypes(output, split.plan, geometry)

    def explain(self, explainer: Explainer) -> None:
        explainer.record_shapley(by_row=True)
        explainer.record_pfi()
