"""The search: each trial is cross-validated on the same splits."""

from study.config.spec import Spec
from study.data.dataset import Dataset
from study.fitting.curves import LearningCurve
from study.fitting.jobs import FitPlan, plan_stored_splits
from study.fitting.output import BatchOutput
from study.fitting.prototypes import record_latent_map, record_neighbours, record_prototypes
from study.fitting.split import Split
from study.fitting.stages.base import Shortlist
from study.fitting.stages.training import TrainingStage, detail_tables
from study.metrics.evidence import Geometry
from study.seeds import Stream
from study.storage.folder import StudyFolder
from study.storage.keys import Batch, FitKey
from trainables.core.family import Family


class Search(TrainingStage):
    """Scores a trial, and keeps its models for the stages that explain them."""

    name = "search"

    def batches(self, spec: Spec, shortlist: Shortlist) -> list[Batch]:
        return []  # the scheduler makes one for each proposal

    def plan(self, folder: StudyFolder, batch: Batch) -> list[FitPlan]:
        return plan_stored_splits(folder, Stream.SEARCH, range(folder.spec.seeds))

    def tables(self, family: Family, data: Dataset) -> set[str]:
        return super().tables(family, data) | detail_tables(family)

    def learning_curve(self, split: Split) -> LearningCurve:
        return LearningCurve(split.training, split.held_out, split.held_out_labels)

    def record_geometry(self, output: BatchOutput, split: Split, geometry: Geometry) -> None:
        record_prototypes(output, split.plan, geometry)
        record_neighbours(output, split.plan, geometry)
        if split.plan.key == FitKey(0, 0, 0):
            record_latent_map(output, split.plan, geometry)
