"""The search: each trial is cross-validated on the same splits, unless the first few show that it adds nothing."""

from collections.abc import Iterable

import numpy as np

from analysis.performance.stopping import stopping_points
from study.config.spec import Spec
from study.data.dataset import Dataset
from study.fitting.curves import LearningCurve
from study.fitting.jobs import FitPlan, Job, Stopping, by_split, plan_stored_splits
from study.fitting.maps import mean_agreement, record_nearest_images
from study.fitting.output import BatchOutput, Findings
from study.fitting.prototypes import record_latent_map, record_neighbours, record_prototypes
from study.fitting.split import Split
from study.fitting.stages.base import Shortlist
from study.fitting.stages.training import TrainingStage, detail_tables
from study.metrics.evidence import FitEvidence, Geometry
from study.metrics.maps import MAP_HALVES
from study.metrics.registry import metrics_named
from study.seeds import Stream
from study.storage.folder import StudyFolder
from study.storage.keys import Batch, FitKey
from study.storage.trial_records import STOP_TABLE
from study.storage.trial_scores import all_complete, gains_by_split
from trainables.core.family import Family
from trainables.core.protocols import Checkpointer


class Search(TrainingStage):
    """Scores a trial, and keeps its models for the stages that explain them."""

    name = "search"
    summed_tables = frozenset({STOP_TABLE})
    keeps_class_scores = True

    def batches(self, spec: Spec, shortlist: Shortlist) -> list[Batch]:
        return []  # the scheduler makes one for each proposal

    def plan(self, folder: StudyFolder, batch: Batch) -> list[FitPlan]:
        return plan_stored_splits(folder, Stream.SEARCH, range(folder.spec.seeds))

    def run(self, data: Dataset, job: Job, checkpointer: Checkpointer | None) -> BatchOutput:
        if job.stopping is None:
            return super().run(data, job, checkpointer)
        run_split = super().run
        # A generator, so that the splits after a stop are never run.
        return self.join(data, job, (run_split(data, split, checkpointer).findings for split in by_split(job)))

    def max_pieces(self, spec: Spec) -> int:
        return spec.folds * spec.repeats

    def join(self, data: Dataset, job: Job, of_splits: Iterable[Findings]) -> BatchOutput:
        output = BatchOutput(data)
        splits = by_split(job)
        for n_done, findings in enumerate(of_splits, start=1):
            output.extend(findings)
            may_stop = n_done in stopping_points(len(splits))
            if job.stopping and may_stop and _record_any_stop(output, job.stopping, n_seeds=len(splits[0].fits)):
                break
        return output

    def tables(self, family: Family, data: Dataset) -> set[str]:
        return super().tables(family, data) | detail_tables(family)

    def learning_curve(self, split: Split) -> LearningCurve:
        return LearningCurve(split.training, split.held_out, split.held_out_labels)

    def record_geometry(self, output: BatchOutput, split: Split, geometry: Geometry) -> None:
        record_prototypes(output, split.plan, geometry)
        record_neighbours(output, split.plan, geometry)
        if split.plan.key == FitKey(0, 0, 0):
            record_latent_map(output, split.plan, geometry)

    def record_pictures(self, output: BatchOutput, job: Job, split: Split, evidence: FitEvidence) -> None:
        if output.data.kind.has_pictures:
            record_nearest_images(output, split.plan, evidence.geometry)

    def map_halves(self, data: Dataset, job: Job, split: Split) -> float:
        is_worth_its_time = not data.kind.long_fits or MAP_HALVES.name in job.objectives
        return mean_agreement(data, job, split.plan) if is_worth_its_time and job.family(data).draws_maps else np.nan


def _record_any_stop(output: BatchOutput, stopping: Stopping, n_seeds: int) -> bool:
    """Whether the fits so far stop the trial. If they do, record the rival and what the trial was estimated at."""
    fits = output.table("fits")
    if not all_complete(fits):
        return False  # it has failed, and is reported as that
    estimate = stopping.bar.estimate(gains_by_split(fits, stopping.objectives, n_seeds))
    position = stopping.bar.stopped_by(estimate)
    if position is None:
        return False
    signs = [metric.sign for metric in metrics_named(stopping.objectives)]
    output.add_sums(
        STOP_TABLE, rival=stopping.rivals[position], objective=stopping.objectives, estimate=estimate * signs
    )
    return True
