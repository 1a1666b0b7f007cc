"""A model's scores in a cross-validation, from which its probabilities are made."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analysis.arrays import Floats, Ints
from analysis.clinical.calibration import Calibration, calibrate
from analysis.clinical.held_out import HeldOut


@dataclass(frozen=True)
class OutOfFold:
    """Each row's class scores by the models that did not learn from it. A round is one repeat with one seed.

    Attributes
    ----------
    labels, people : arrays of shape (rows,)
        Each row's class number, and its person, numbered from 0 without gaps.
    class_scores : array of shape (rounds, rows, classes)
        As `FittedModel.class_scores` gives them.
    predicted, fold_of : arrays of shape (rounds, rows)
        The class that the model named, and the fold that held the row out.
    population_shares : array of shape (classes,), optional
        The classes' shares where the model will be used, if they differ from those of the rows.

    Examples
    --------
    >>> labels = np.arange(40) % 2
    >>> scores = np.eye(2)[labels] + np.random.default_rng(0).normal(size=(40, 2))
    >>> found = OutOfFold(labels, np.arange(40), scores[None], scores.argmax(axis=1)[None], np.arange(40)[None] // 10)
    >>> found.cross_fitted.probabilities.shape
    (1, 40, 2)
    """

    labels: Ints
    people: Ints
    class_scores: Floats
    predicted: Ints
    fold_of: Ints
    population_shares: Floats | None = None

    @cached_property
    def calibration(self) -> Calibration:
        """By all the rows. It is for the model that is refitted on them."""
        return self._calibrate(self.class_scores, self.labels, self.people)

    @property
    def probabilities(self) -> Floats:
        """(rounds, rows, classes): by that calibration. It has seen these rows, so they cannot judge it."""
        return np.exp(self.calibration.log_probabilities(self.class_scores))

    @cached_property
    def cross_fitted(self) -> HeldOut:
        """With each fold calibrated by the other folds of its round, so that no row is judged by its own class."""
        log_probabilities = np.empty(self.class_scores.shape)
        for round_number, (scores, fold_of) in enumerate(zip(self.class_scores, self.fold_of, strict=True)):
            for fold in np.unique(fold_of):
                others = fold_of != fold
                calibration = self._calibrate(scores[None, others], self.labels[others], self.people[others])
                log_probabilities[round_number, ~others] = calibration.log_probabilities(scores[~others])
        return HeldOut(
            self.labels, self.people, log_probabilities, self.predicted, self.fold_of, self.population_shares
        )

    @property
    def for_ranking(self) -> HeldOut:
        """With the AUC of `cross_fitted`, and for nothing else. Two classes need no calibration to be ranked alike."""
        if self.class_scores.shape[-1] > 2:
            return self.cross_fitted
        uncalibrated = Calibration(intercepts=(0.0, 0.0), slope=1.0).log_probabilities(self.class_scores)
        return HeldOut(self.labels, self.people, uncalibrated, self.predicted, self.fold_of)

    def on_new_rows(self, labels: Ints, people: Ints, class_scores: Floats, predicted: Ints) -> HeldOut:
        """Calibrate the scores (rows, classes) that the refitted model gives to rows of other people."""
        log_probabilities = self.calibration.log_probabilities(class_scores[None])
        one_fold = np.zeros((1, len(labels)), np.int64)
        return HeldOut(labels, people, log_probabilities, predicted[None], one_fold, self.population_shares)

    def _calibrate(self, class_scores: Floats, labels: Ints, people: Ints) -> Calibration:
        calibration = calibrate(class_scores, labels, people)
        if self.population_shares is None:
            return calibration
        class_sizes = np.bincount(labels, minlength=len(self.population_shares)).clip(min=1)
        return calibration.for_class_shares(class_sizes / class_sizes.sum(), self.population_shares)
