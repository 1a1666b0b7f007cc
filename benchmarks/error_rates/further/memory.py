"""Run the study's own stages on one table, with one configuration of GMLVQ and without a folder on disk."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from analysis.clinical.held_out import HeldOut, Measure
from benchmarks.error_rates.designs import PERSON, TARGET, Design
from study.config.spec import Spec
from study.data.dataset import Dataset
from study.data.splits import draw_folds, splits_table
from study.fitting.jobs import FitPlan, Job, plan_splits_and_test
from study.fitting.output import BatchOutput
from study.fitting.stages.base import Shortlist, Stage
from study.fitting.stages.clinical.base import ScoringStage
from study.seeds import Stream
from study.storage.class_scores import CLASS_SCORES
from study.storage.folder import StudyFolder
from study.storage.keys import Batch, Trial

TRIAL = Trial(0, "gmlvq", {"prototypes_per_class": 1, "logdet_weight": 0.1, "rank": 16})
POPULATION_SEED = 10**7
POPULATION_PEOPLE = 2000


class MemoryFolder(StudyFolder):
    """What a stage plans from. The `population` takes the place of test rows, so that its scores give the truth."""

    def __init__(self, table: pd.DataFrame, population: pd.DataFrame | None = None, **fields: Any) -> None:
        super().__init__("")
        whole = pd.concat([table, population], ignore_index=True)
        rows = pd.DataFrame({"test": whole.index >= len(table), "group": whole.get(PERSON), "label": whole[TARGET]})
        features = whole.filter(regex=r"^(x|text)\d")
        self._spec = Spec(**{"repeats": 1, **fields})
        if self._spec.site is not None:
            rows["site"] = whole[self._spec.site]
        covariates = whole[list(self._spec.covariates)]
        self.data = Dataset(features, rows, rows[[]], tuple(sorted(set(whole[TARGET]))), covariates=covariates)
        self.splits = splits_table(draw_folds(self.data.study_labels, self.data.groups, self._spec))

    @property
    def spec(self) -> Spec:
        return self._spec

    def run(self, stage: Stage, number: int | None = None) -> BatchOutput:
        """One batch of the stage."""
        batch = stage.batch(self.spec, TRIAL.number, number)
        fits = tuple(stage.plan(self, batch))
        job = Job(batch, TRIAL, fits, self.data.labels, "cpu", "accuracy", self.spec.explain, stored={})
        return stage.run(self.data, job, None)

    def scores(self, stage: Stage, number: int | None = None) -> pd.DataFrame:
        """The class scores of that batch."""
        table = self.run(stage, number).table(CLASS_SCORES)
        assert table is not None
        return table


class WholeModel(ScoringStage):
    """The class scores of the confirmation and the refit, without their explanations."""

    name = "whole"

    def batches(self, spec: Spec, shortlist: Shortlist) -> list[Batch]:
        return []

    def plan(self, folder: StudyFolder, batch: Batch) -> list[FitPlan]:
        return plan_splits_and_test(folder, Stream.CONFIRM)


def population_of(design: Design) -> pd.DataFrame:
    """The new people on whom the truth is measured."""
    return design.draw(POPULATION_SEED, POPULATION_PEOPLE // design.max_rows)


def true_auc(population: HeldOut) -> float:
    """By scikit-learn."""
    [log_probabilities] = population.log_probabilities
    present = np.unique(population.labels)
    return float(np.mean([roc_auc_score(population.labels == label, log_probabilities[:, label]) for label in present]))


def holds(measure: Measure, truth: float) -> bool:
    return bool(measure.low <= truth <= measure.high)
