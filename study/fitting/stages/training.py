"""What the stages that train the trial's model have in common."""

from dataclasses import replace

import numpy as np

from study.data.dataset import Dataset
from study.fitting.curves import LearningCurve
from study.fitting.explain import Explainer
from study.fitting.jobs import Job
from study.fitting.output import BatchOutput
from study.fitting.score import record_fit
from study.fitting.split import Split, splits_in_chunks
from study.fitting.stages.base import Stage
from study.metrics.evidence import FitEvidence, Geometry
from study.storage.class_scores import CLASS_SCORES, as_columns
from trainables.core.family import Family
from trainables.core.protocols import Checkpointer, Fitted


class TrainingStage(Stage):
    """Trains, scores and stores each planned fit. A subclass adds to that through the hooks at the end.

    One that `keeps_class_scores` also stores what probabilities are made from.
    """

    keeps_class_scores = False

    def run(self, data: Dataset, job: Job, checkpointer: Checkpointer | None) -> BatchOutput:
        output = BatchOutput(data)
        for splits in splits_in_chunks(data, job):
            self._run_chunk(output, job, splits, checkpointer)
        return output

    def tables(self, family: Family, data: Dataset) -> set[str]:
        tables = {"fits", "predictions"}
        if (self.explains and data.kind.has_features) or "cip" in family.profiles:
            tables.add("profiles")
        if self.keeps_class_scores:
            tables.add(CLASS_SCORES)
        return tables

    def _run_chunk(self, output: BatchOutput, job: Job, splits: list[Split], checkpointer: Checkpointer | None) -> None:
        family = job.family(output.data)
        problems = [
            replace(split.training, on_epoch=self.learning_curve(split), checkpointer=checkpointer) for split in splits
        ]
        outcomes = family.train(problems, job.trial.params, job.device)
        for split, fitted in zip(splits, outcomes, strict=True):
            self._score(output, job, split, fitted)
            if self.explains and fitted.model is not None and output.data.kind.has_features:
                self.explain(Explainer(output, split, fitted.model, job.explain, split.plan.explanation_seed))

    def _score(self, output: BatchOutput, job: Job, split: Split, fitted: Fitted) -> None:
        map_halves = np.nan if fitted.model is None else self.map_halves(output.data, job, split)
        evidence = record_fit(output, job.family(output.data), split, fitted, map_halves)
        if evidence is None:
            return
        plan = split.plan
        if self.keeps_class_scores and len(plan.held_out):
            output.add(CLASS_SCORES, plan.key, **as_columns(plan.held_out, evidence.predicted, evidence.class_scores))
        if evidence.model.as_prototypes() is not None:
            self.record_geometry(output, split, evidence.geometry)
            self.record_pictures(output, job, split, evidence)

    def learning_curve(self, split: Split) -> LearningCurve | None:
        """What to measure at each epoch of a fit, for the table `epochs`. By default nothing."""
        return None

    def record_geometry(self, output: BatchOutput, split: Split, geometry: Geometry) -> None:
        """Record more of a complete fit that has prototypes. By default nothing."""

    def record_pictures(self, output: BatchOutput, job: Job, split: Split, evidence: FitEvidence) -> None:
        """Record more of such a fit, that only images have. By default nothing."""

    def map_halves(self, data: Dataset, job: Job, split: Split) -> float:
        """Measure the reproducibility of a complete fit's heat maps, which takes two more fits. By default NaN."""
        return np.nan

    def explain(self, explainer: Explainer) -> None:
        """Explain a complete fit, if the stage `explains`. By default with the Shapley and PFI profiles."""
        explainer.record_shapley()
        explainer.record_pfi()


def detail_tables(family: Family) -> set[str]:
    """The further tables of a stage that records learning curves and prototypes."""
    if "prototypes" in family.missing:
        return {"epochs"}
    return {"epochs", "prototypes"}
