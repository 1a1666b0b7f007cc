"""How far the models of other samples would differ on one person."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from analysis.arrays import Floats
from analysis.clinical.instability import Instability, instability, mean_over_people
from analysis.clinical.out_of_fold import OutOfFold
from study.data.dataset import Dataset
from study.data.sensitive import population_shares, positive_class
from study.fitting.stages.clinical import bootstrap
from study.results.snapshot import cached_across_epsilon
from study.results.topics.base import Topic
from study.results.topics.clinical import further
from study.storage.class_scores import CLASS_SCORES, scores_in
from study.storage.folder import StudyFolder

STAGE = "bootstrap"
MIN_MODELS = 10  # with fewer, many people are not left out twice
COLUMNS = ["row", "line", "id", "label", "models", "probability", "lowest", "highest", "difference", "disagreement"]


class PredictionInstability(Topic):
    """Each bootstrap sample's model is heard only on the people whom that sample lacks."""

    @cached_across_epsilon
    def withheld(self) -> str | None:
        """Why instability is not measured, if it is not."""
        folder = self._study.folder
        if folder.spec.bootstraps < MIN_MODELS:
            return f"it takes {MIN_MODELS} bootstrap samples; raise bootstraps"
        if not bootstrap.can_be_resampled(folder.data):
            return f"it takes two classes of {bootstrap.MIN_PEOPLE_A_CLASS} people"
        reason = further.why_absent(self._study, STAGE)
        if reason is None and len(self._study.batches_of(STAGE)) < folder.spec.bootstraps:
            return further.NOT_RUN
        return reason or (None if self.n_models >= MIN_MODELS else further.FAILED)

    @property
    def n_models(self) -> int:
        """The number of samples in which every fit gave a model."""
        return len(self._samples)

    @cached_across_epsilon
    def by_row(self) -> Instability:
        """Ask only if nothing is withheld."""
        return instability_of(self._study.folder, self._samples)

    @property
    def difference(self) -> float:
        """How far two models' probabilities for one person lie apart, on average."""
        return mean_over_people(self.by_row.differences, self._study.folder.data.groups)

    @property
    def disagreement(self) -> float:
        """How often two models name different classes for one person."""
        return mean_over_people(self.by_row.disagreements, self._study.folder.data.groups)

    @cached_across_epsilon
    def table(self) -> pd.DataFrame:
        """One row a row of the study. The probability is that of the positive class, or else of the row's own."""
        if self.withheld is not None:
            return pd.DataFrame(columns=COLUMNS)
        folder = self._study.folder
        data = folder.data
        positive = positive_class(data, folder.spec)
        cells = (np.arange(data.n_study_rows), data.study_labels if positive is None else positive)
        return data.rows.iloc[: data.n_study_rows].assign(
            models=self.by_row.n_models,
            probability=self.by_row.mean[cells],
            lowest=self.by_row.lowest[cells],
            highest=self.by_row.highest[cells],
            difference=self.by_row.differences,
            disagreement=self.by_row.disagreements,
        )[COLUMNS]

    def summary(self) -> dict[str, Any]:
        entries: dict[str, Any] = {"reason": self.withheld, "models": None, "difference": None, "disagreement": None}
        if self.withheld is None:
            entries |= {"models": self.n_models, "difference": self.difference, "disagreement": self.disagreement}
        return {"instability": entries}

    @cached_across_epsilon
    def _samples(self) -> list[pd.DataFrame]:
        """The class scores of each sample in which every fit gave a model."""
        tables = [self._study.folder.table(batch, CLASS_SCORES) for batch in self._study.batches_of(STAGE)]
        return [table for table in tables if table is not None and table["fold"].nunique() > bootstrap.FOLDS]


def instability_of(folder: StudyFolder, samples: Iterable[pd.DataFrame]) -> Instability:
    """From the class scores of whole batches."""
    data = folder.data
    shares = population_shares(data, folder.spec)
    probabilities = []
    predicted = []
    for scores in samples:
        is_left_out = scores["fold"] == bootstrap.WHOLE_SAMPLE
        left_out = scores[is_left_out]
        rows = left_out["row"].to_numpy()
        calibration = _cross_validated(data, scores[~is_left_out], shares).calibration
        probabilities.append(np.full((data.n_study_rows, len(data.classes)), np.nan))
        probabilities[-1][rows] = np.exp(calibration.log_probabilities(scores_in(left_out, data)))
        predicted.append(np.zeros(data.n_study_rows, np.int64))
        predicted[-1][rows] = left_out["predicted"]
    return instability(np.array(probabilities), np.array(predicted))


def _cross_validated(data: Dataset, scores: pd.DataFrame, shares: Floats | None) -> OutOfFold:
    """A sample as if it were the study, in which each copy of a person is a person."""
    rows = scores["row"].to_numpy()
    copy_number = scores.groupby("row").cumcount().to_numpy()
    _, people = np.unique(copy_number * data.n_study_rows + data.groups[rows], return_inverse=True)
    predicted, fold_of = (scores[name].to_numpy(np.int64)[None] for name in ("predicted", "fold"))
    return OutOfFold(data.labels[rows], people, scores_in(scores, data)[None], predicted, fold_of, shares)
