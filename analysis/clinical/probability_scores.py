"""Scores of probabilities, each split into a value for each row, so that they are resampled as accuracy is."""

from dataclasses import dataclass

import numpy as np

from analysis.arrays import Floats
from analysis.clinical.held_out import HeldOut
from analysis.performance.auc import CHANCE, auc_by_row
from analysis.performance.score_intervals import ScoredRows, ScoreInterval, cross_validation_interval, held_out_interval


@dataclass(frozen=True)
class RowScores:
    """A `score` from 0 to 1, and the rows' `values`, which `rows.score` averages to it. It is NaN if undefined."""

    score: float
    values: Floats
    rows: ScoredRows

    def interval(self, folds: int) -> ScoreInterval:
        """Give it an interval by the method of the scores. Test rows are one fold."""
        if np.isnan(self.score):
            return ScoreInterval(np.nan, np.nan, np.nan, np.nan)
        if folds > 1:
            return cross_validation_interval(self.rows, self.values, self.score, folds)
        # Each person of the smallest class moves these scores most.
        labels = self.rows.labels
        fewest_people = min(len(np.unique(self.rows.people[labels == label])) for label in np.unique(labels))
        return held_out_interval(self.rows, self.values, n_telling=fewest_people)


def auc_of_rows(held_out: HeldOut) -> RowScores:
    """The area under the ROC curve."""
    area, values = auc_by_row(held_out.labels, held_out.log_probabilities, held_out.fold_of)
    rows = ScoredRows(held_out.labels, held_out.people, balanced=True, score_of_guessing=CHANCE)
    return RowScores(area, values, rows)


def likelihood_of_rows(held_out: HeldOut) -> RowScores:
    """The geometric mean of the probabilities that the rows' own classes get, which is exp(−log loss)."""
    labels = held_out.labels
    of_own_class = held_out.log_probabilities[:, np.arange(len(labels)), labels].mean(axis=0)
    likelihood = float(np.exp(of_own_class.mean()))
    values = likelihood * (1 + of_own_class - of_own_class.mean())  # the tangent of exp at the mean

    class_shares = np.bincount(labels) / len(labels)
    of_guessing = float(np.exp(np.log(class_shares[labels]).mean()))
    rows = ScoredRows(labels, held_out.people, balanced=False, score_of_guessing=of_guessing)
    return RowScores(likelihood, values, rows)
