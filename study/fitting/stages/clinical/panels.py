"""The recommended trial on a few features, which each fit chooses from its own training rows."""

from dataclasses import replace

import numpy as np

from analysis.arrays import Floats, Ints
from analysis.clinical.panels import SIZES, choose_features, sizes_for
from study.config.spec import Spec
from study.data.dataset import Dataset
from study.fitting.jobs import FitPlan, Job, plan_stored_splits, plan_whole
from study.fitting.output import BatchOutput
from study.fitting.score import record_class_scores
from study.fitting.split import Split, make_split
from study.fitting.stages.base import Costs, Shortlist, Stage
from study.seeds import Stream
from study.storage.class_scores import CLASS_SCORES
from study.storage.folder import StudyFolder
from study.storage.keys import Batch
from trainables.core.family import Family
from trainables.core.protocols import Checkpointer

CHOSEN = "chosen_features"


class Panels(Stage):
    """Scores a panel of each size on the confirmation's splits, and on any test rows. Its scores have a `size`."""

    name = "panels"
    needs_features = True
    since_format = 2
    adds = "panels of few features"

    def batches(self, spec: Spec, shortlist: Shortlist) -> list[Batch]:
        return [self.batch(spec, shortlist.recommended)] if spec.panels else []

    def plan(self, folder: StudyFolder, batch: Batch) -> list[FitPlan]:
        if not panel_sizes(folder.data):
            return []
        return [*plan_stored_splits(folder, Stream.CONFIRM, seeds=[0]), plan_whole(folder)]

    def run(self, data: Dataset, job: Job, checkpointer: Checkpointer | None) -> BatchOutput:
        output = BatchOutput(data)
        for plan in job.fits:
            split = make_split(data, job, plan)
            chosen = _choose(data, split)
            output.add(
                CHOSEN,
                plan.key,
                on_all_rows=len(plan.training) == data.n_study_rows,
                place=np.arange(1, len(chosen) + 1),
                feature=data.features.columns[chosen],
            )
            if len(plan.held_out):
                for size in panel_sizes(data):
                    _score_panel(output, job, split, chosen[:size])
        return output

    def tables(self, family: Family, data: Dataset) -> set[str]:
        return {CLASS_SCORES, CHOSEN} if panel_sizes(data) else set()

    def n_parts(self, spec: Spec) -> int:
        return 1

    def seconds(self, spec: Spec, costs: Costs) -> float:
        return costs.fit * len(SIZES) * spec.folds * spec.repeats


def panel_sizes(data: Dataset) -> list[int]:
    """None for images, whose models take whole pictures."""
    return [] if data.kind.pixel_inputs else sizes_for(data.features.shape[1])


def _choose(data: Dataset, split: Split) -> list[int]:
    """The features of the largest panel, in order. Each smaller panel is a beginning of it."""
    n_people = len(np.unique(data.groups[split.plan.training]))
    inputs = split.training.rows[:]
    count = max(panel_sizes(data))
    return choose_features(inputs, split.preprocessor.feature_of, split.training.labels, n_people, count)


def _score_panel(output: BatchOutput, job: Job, split: Split, features: list[int]) -> None:
    # A table's columns are preprocessed one by one, so these are the inputs of a table that has only those features.
    kept = np.flatnonzero(np.isin(split.preprocessor.feature_of, features))
    problem = replace(split.training, rows=_only(split.training.rows[:], kept))
    [fitted] = job.family(output.data).train([problem], job.trial.params, job.device)
    if fitted.model is not None:
        record_class_scores(output, split.plan, fitted.model, _only(split.held_out[:], kept), size=len(features))


def _only(inputs: Floats, kept: Ints) -> Floats:
    return np.ascontiguousarray(inputs[:, kept])
