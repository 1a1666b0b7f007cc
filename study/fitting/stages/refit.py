"""The recommended trial on all of the study's rows."""

from study.config.spec import Spec
from study.data.dataset import Dataset
from study.fitting.curves import LearningCurve
from study.fitting.jobs import FitPlan, Job, plan_whole
from study.fitting.maps import PROTOTYPE_MAPS, record_nearest_images, record_prototype_maps
from study.fitting.output import BatchOutput
from study.fitting.prototypes import record_prototypes
from study.fitting.split import Split
from study.fitting.stages.base import Costs, Shortlist
from study.fitting.stages.training import TrainingStage, detail_tables
from study.metrics.evidence import FitEvidence, Geometry
from study.storage.class_scores import CLASS_SCORES
from study.storage.folder import StudyFolder
from study.storage.keys import Batch
from trainables.core.family import Family


class Refit(TrainingStage):
    """Gives the model that predicts new rows, and scores any test rows once."""

    name = "refit"
    keeps_class_scores = True

    def batches(self, spec: Spec, shortlist: Shortlist) -> list[Batch]:
        return [self.batch(spec, shortlist.recommended)]

    def plan(self, folder: StudyFolder, batch: Batch) -> list[FitPlan]:
        return [plan_whole(folder)]

    def tables(self, family: Family, data: Dataset) -> set[str]:
        tables = super().tables(family, data) | detail_tables(family)
        if family.draws_maps and "prototypes" not in family.missing:
            tables.add(PROTOTYPE_MAPS)
        if not data.n_test_rows:
            tables -= {"predictions", CLASS_SCORES}
        return tables

    def n_parts(self, spec: Spec) -> int:
        return 1

    def seconds(self, spec: Spec, costs: Costs) -> float:
        return costs.fit / costs.training_share

    def learning_curve(self, split: Split) -> LearningCurve:
        # A curve of the test rows would invite choosing an epoch by them.
        return LearningCurve(split.training, split.held_out[:0], split.held_out_labels[:0])

    def record_geometry(self, output: BatchOutput, split: Split, geometry: Geometry) -> None:
        record_prototypes(output, split.plan, geometry)

    def record_pictures(self, output: BatchOutput, job: Job, split: Split, evidence: FitEvidence) -> None:
        if output.data.kind.has_pictures:
            record_nearest_images(output, split.plan, evidence.geometry)
        if job.family(output.data).draws_maps:
            record_prototype_maps(output, job, split, evidence.model, evidence.geometry)
