"""A model's held-out probabilities, and the uncertainty of the means over them.

An *uncertain figure* is an array whose first entry is the estimate, and whose others are draws of what may be true.
A formula of such figures gives another, so one method serves sensitivity, predictive values and net benefit alike.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from analysis.arrays import Floats, Ints
from analysis.performance.auc import CHANCE, auc_by_row
from analysis.performance.score_intervals import ScoredRows, effective_people, nearness_to_chance

Uncertain: TypeAlias = Floats

DRAWS = 4000
JEFFREYS = 0.5  # the prior's share of a person on each side of a rate
# In a cross-validation the people's outcomes go together, and the refitted model is another than the folds'. The less
# there is to learn, the more its border moves. These were chosen on simulations; docs/error-rates.md has the test.
MIN_VARIANCE_FACTOR = 1.5
MAX_VARIANCE_FACTOR = 2.6


@dataclass(frozen=True)
class Measure:
    """A figure with the ends of its 95% interval."""

    value: float
    low: float = np.nan
    high: float = np.nan

    @classmethod
    def of(cls, figure: Uncertain) -> "Measure":
        """The estimate and the middle 95% of the draws, which is stretched to an estimate of 0 or 1."""
        estimate = float(figure[0])
        if np.isnan(estimate):
            return cls(np.nan)
        low, high = np.quantile(figure[1:], [0.025, 0.975]).tolist()
        return cls(estimate, min(low, estimate), max(high, estimate))


@dataclass(frozen=True)
class HeldOut:
    """What one model said of rows that it did not learn from. A round is one repeat with one seed.

    Attributes
    ----------
    labels, people : arrays of shape (rows,)
        Each row's class number, and its person, numbered from 0 without gaps.
    log_probabilities : array of shape (rounds, rows, classes)
        Calibrated without the row.
    predicted, fold_of : arrays of shape (rounds, rows)
        The class that the model named, and the fold that held the row out. Test rows are one fold of one round.
    population_shares : array of shape (classes,), or None
        The classes' shares where the model will be used, if they are known to differ from those of the rows.
    """

    labels: Ints
    people: Ints
    log_probabilities: Floats
    predicted: Ints
    fold_of: Ints
    population_shares: Floats | None = None

    @property
    def n_classes(self) -> int:
        """Of the model, though the rows may lack some."""
        return int(self.log_probabilities.shape[-1])

    @cached_property
    def folds(self) -> int:
        """The number of folds in a round."""
        return int(self.fold_of.max()) + 1

    @cached_property
    def probabilities(self) -> Floats:
        """(rounds, rows, classes)."""
        return np.exp(self.log_probabilities)

    @cached_property
    def variance_factor(self) -> float:
        """By how much a rate varies more than resampling the people shows."""
        if self.folds == 1:
            return 1.0
        area, values = auc_by_row(self.labels, self.log_probabilities, self.fold_of)
        if np.isnan(area):
            return MAX_VARIANCE_FACTOR
        rows = ScoredRows(self.labels, self.people, balanced=True, score_of_guessing=CHANCE)
        nearness = nearness_to_chance(rows, max(area, CHANCE), effective_people(rows, values))
        return MIN_VARIANCE_FACTOR + (MAX_VARIANCE_FACTOR - MIN_VARIANCE_FACTOR) * nearness

    @cached_property
    def row_weights(self) -> Floats:
        """(rows,): they give the classes their shares in the population."""
        if self.population_shares is None:
            return np.ones(len(self.labels))
        return self.population_shares[self.labels] / self._sample_shares[self.labels]

    @cached_property
    def class_shares(self) -> list[Uncertain]:
        """Each class's share of the population."""
        if self.population_shares is not None:
            return [np.full(DRAWS + 1, share) for share in self.population_shares]
        rows_by_person = np.bincount(self.people)
        n_effective = rows_by_person.sum() ** 2 / np.square(rows_by_person).sum()  # Kish's
        draws = np.random.default_rng(0).dirichlet(n_effective * self._sample_shares + JEFFREYS, DRAWS)
        return list(np.vstack([self._sample_shares, draws]).T)

    def of_fold(self, round_number: int, fold: int) -> "HeldOut":
        """What one fit said, as if its rows were test rows."""
        rows = np.flatnonzero(self.fold_of[round_number] == fold)
        _, people = np.unique(self.people[rows], return_inverse=True)
        return HeldOut(
            labels=self.labels[rows],
            people=people,
            log_probabilities=self.log_probabilities[None, round_number, rows],
            predicted=self.predicted[None, round_number, rows],
            fold_of=np.zeros((1, len(rows)), np.int64),
            population_shares=self.population_shares,
        )

    def mean_in_class(self, label: int, values: Floats) -> Uncertain:
        """Average values (rounds, rows) from 0 to 1 over the rows of one class. NaN if it has none."""
        in_class = self.labels == label
        if not in_class.any():
            return np.full(DRAWS + 1, np.nan)
        by_row = values[:, in_class].mean(axis=0)
        _, people = np.unique(self.people[in_class], return_inverse=True)
        rows = ScoredRows(self.labels[in_class], people, balanced=False)
        n_effective = effective_people(rows, by_row) / self.variance_factor

        mean = by_row.mean()
        # The draws only stand in for an integral, so the study's seed has no part in them.
        rng = np.random.default_rng([1, label])
        draws = rng.beta(n_effective * mean + JEFFREYS, n_effective * (1 - mean) + JEFFREYS, DRAWS)
        return np.append(mean, draws)

    @cached_property
    def _sample_shares(self) -> Floats:
        return np.bincount(self.labels, minlength=self.n_classes) / len(self.labels)
