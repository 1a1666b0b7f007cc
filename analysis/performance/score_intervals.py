"""Errors and 95% intervals of scores, from resampling people. docs/methods.md gives the reasons."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from analysis.arrays import Floats, Ints
from analysis.intervals import Z, wilson

# Of each class, this much of a person is imagined to be classified rightly, and as much wrongly. Or else a class in
# which everyone fared alike would seem to be known exactly.
IMAGINED_PEOPLE = 0.5

# In a cross-validation each person also trains the models that classify the others, so their outcomes go together,
# and the score varies more than resampling shows (Bates, Hastie and Tibshirani 2024). The excess is largest where
# there is little to learn, and where people are few. These four were fitted to simulations.
MIN_VARIANCE_FACTOR = 1.1
MAX_VARIANCE_FACTOR = 1.75
HALFWAY_ERRORS = 6  # the factor lies halfway for a score that is this many standard errors from guessing
FEW_PEOPLE = 12  # with this many the factor rises by 1, and with twice as many by a quarter


@dataclass(frozen=True)
class ScoreInterval:
    """A score with its standard error and the ends of its 95% interval."""

    score: float
    error: float
    low: float
    high: float


@dataclass(frozen=True)
class ScoredRows:
    """The rows on which models are scored, and how.

    Attributes
    ----------
    labels : array of shape (rows,)
        Each row's class number.
    people : array of shape (rows,)
        Each row's person, numbered from 0 without gaps.
    balanced : bool
        Whether the score is a mean over the classes, as balanced accuracy is, or else one over the rows.
    score_of_guessing : float, optional
        By default one over the number of classes.
    """

    labels: Ints
    people: Ints
    balanced: bool
    score_of_guessing: float | None = None

    @cached_property
    def n_people(self) -> int:
        """The number of people."""
        return int(self.people.max()) + 1

    @cached_property
    def chance(self) -> float:
        """The score of guessing among the classes that the rows have."""
        return self.score_of_guessing or 1 / len(np.unique(self.labels))

    @cached_property
    def parts(self) -> list[Ints]:
        """The positions of the rows that the score averages first: those of each class, or else all."""
        if not self.balanced:
            return [np.arange(len(self.labels))]
        return [np.flatnonzero(self.labels == label) for label in np.unique(self.labels)]

    def score(self, correct: Floats) -> float:
        """Compute the score from each row's share of correct predictions."""
        return float(np.mean([correct[part].mean() for part in self.parts]))

    def resampling_error(self, values: Floats) -> float:
        """Compute the SD of `score(values)` when people are drawn with replacement, each with all their rows.

        It is in closed form (the infinitesimal jackknife), so it needs no random numbers.

        Parameters
        ----------
        values : array of shape (rows,)
            Each row's share of correct predictions. The difference between two models' shares gives the error of
            the difference between their scores.

        Returns
        -------
        float

        Examples
        --------
        Four copies of each row tell no more than one:

        >>> labels, correct = np.arange(100) % 2, np.repeat([1.0, 0.0], [80, 20])
        >>> rows = ScoredRows(labels.repeat(4), np.arange(100).repeat(4), balanced=False)
        >>> round(rows.resampling_error(correct.repeat(4)), 4)
        0.04
        """
        row_influences = np.empty(len(values))
        for part in self.parts:
            row_influences[part] = (values[part] - values[part].mean()) / (len(part) * len(self.parts))
        person_influences = np.bincount(self.people, weights=row_influences)
        return float(np.linalg.norm(person_influences))


def held_out_interval(rows: ScoredRows, correct: Floats, n_telling: int | None = None) -> ScoreInterval:
    """Score one model on rows that had no part in making it.

    Parameters
    ----------
    rows : ScoredRows
    correct : array of shape (rows,)
        1 for each row that it classifies correctly, and else 0.
    n_telling : int, optional
        The number of people from whom the error is mostly known, if those are not all.

    Returns
    -------
    ScoreInterval

    Examples
    --------
    >>> rows = ScoredRows(np.arange(100) % 2, np.arange(100), balanced=False)
    >>> found = held_out_interval(rows, np.repeat([1.0, 0.0], [80, 20]))
    >>> print(found.score, round(found.low, 2), round(found.high, 2))
    0.8 0.71 0.87
    """
    return _interval(rows, rows.score(correct), effective_people(rows, correct), n_telling)


def cross_validation_interval(rows: ScoredRows, correct: Floats, score: float, folds: int) -> ScoreInterval:
    """Give a cross-validated score an interval for the true score of the model that is refitted on all rows.

    Parameters
    ----------
    rows : ScoredRows
    correct : array of shape (rows,)
        Each row's share of correct held-out predictions, over repeats and seeds.
    score : float
        As it is reported. A mean over unequal folds differs a little from that over the rows.
    folds : int
        The number of folds in one repeat.

    Returns
    -------
    ScoreInterval

    Examples
    --------
    >>> rows = ScoredRows(np.arange(100) % 2, np.arange(100), balanced=False)
    >>> found = cross_validation_interval(rows, np.repeat([1.0, 0.0], [80, 20]), score=0.8, folds=5)
    >>> print(round(found.low, 2), round(found.high, 2))
    0.69 0.88
    """
    n_effective = effective_people(rows, correct)
    nearness = nearness_to_chance(rows, score, n_effective)
    variance_factor = MIN_VARIANCE_FACTOR + (MAX_VARIANCE_FACTOR - MIN_VARIANCE_FACTOR) * nearness
    variance_factor += (FEW_PEOPLE / rows.n_people) ** 2
    interval = _interval(rows, score, n_effective / variance_factor)

    # The refitted model learns from more rows than a fold's, which helps if there is something to learn.
    share_of_added_rows = 1 / (folds - 1)
    room_above = interval.error * share_of_added_rows * (1 - nearness)
    return replace(interval, high=min(interval.high + room_above, 1.0))


def nearness_to_chance(rows: ScoredRows, score: float, n_effective: float) -> float:
    """It is 1 for the score of guessing, and falls towards 0 with the standard errors that lie between."""
    errors_from_chance = (score - rows.chance) / _error(rows, score, n_effective)
    return 1 / (1 + (errors_from_chance / HALFWAY_ERRORS) ** 2)


def is_above_chance(rows: ScoredRows, correct: Floats, balanced_accuracy: float, folds: int) -> bool:
    """Tell whether the whole interval of a cross-validated balanced accuracy lies above guessing.

    Plain accuracy would not do: naming the largest class raises it, and takes no learning.
    """
    interval = cross_validation_interval(replace(rows, balanced=True), correct, balanced_accuracy, folds)
    return interval.low > rows.chance


def effective_people(rows: ScoredRows, correct: Floats) -> float:
    """The number of independent rows, each right or wrong, whose accuracy would vary as much as this score."""
    rates = []
    imagined_variance = 0.0
    for part in rows.parts:
        n_people = len(np.unique(rows.people[part]))
        n_with_imagined = n_people + 2 * IMAGINED_PEOPLE
        rates.append((correct[part].mean() * n_people + IMAGINED_PEOPLE) / n_with_imagined)
        squared_deviations = IMAGINED_PEOPLE * (rates[-1] ** 2 + (1 - rates[-1]) ** 2)
        imagined_variance += squared_deviations / (n_with_imagined * len(rows.parts)) ** 2
    rate = float(np.mean(rates))
    return rate * (1 - rate) / (rows.resampling_error(correct) ** 2 + imagined_variance)


def _error(rows: ScoredRows, score: float, n_effective: float) -> float:
    rate = (score * rows.n_people + IMAGINED_PEOPLE) / (rows.n_people + 2 * IMAGINED_PEOPLE)
    return float(np.sqrt(rate * (1 - rate) / n_effective))


def _interval(rows: ScoredRows, score: float, n_effective: float, n_telling: int | None = None) -> ScoreInterval:
    """Wilson's interval, widened as Student's t asks where there are few people (Korn and Graubard 1998)."""
    t = special.stdtrit(max((n_telling or rows.n_people) - 1, 1), 0.975)
    low, high = wilson(np.array([score]), np.array([n_effective * (Z / t) ** 2]))
    return ScoreInterval(score, _error(rows, score, n_effective), float(low[0]), float(high[0]))
