"""Whether a trial is worth its remaining splits, judged against earlier trials that had all of them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from analysis.arrays import Floats, Mask
from analysis.performance.scores import corrected_errors
from analysis.performance.selection import ROUNDING

# These were chosen on replayed searches; docs/stopping.md has the test.
MARGIN = 0.5
MIN_SPLITS_DONE = 2
MIN_SPLITS_SAVED = 2
LAST_SHARE = 2 / 3  # of the splits; a trial that has come further is finished


def stopping_points(n_splits: int) -> range:
    """Return the numbers of finished splits at which a trial may be stopped.

    Examples
    --------
    >>> list(stopping_points(5)), list(stopping_points(3))
    ([2, 3], [])
    """
    last = min(int(LAST_SHARE * n_splits), n_splits - MIN_SPLITS_SAVED)
    return range(MIN_SPLITS_DONE, last + 1)


@dataclass(frozen=True)
class Bar:
    """What a trial must clear to go on. A gain is an objective, signed so that more is better; the score comes first.

    Attributes
    ----------
    gains, errors : arrays of shape (rivals, objectives)
        Of the complete trials that it is compared with. They are NaN where a rival lacks the objective.
    ease : array of shape (splits, objectives)
        How far the rivals' gains on each split lie above their gains on all.
    is_as_simple : array of shape (rivals,)
        Which rivals are no less simple than the trial.
    margin : float
        The lead over a rival, in its standard errors, that counts as a gain.

    Examples
    --------
    A rival scored 0.9, and the first two splits are hard ones. So 0.85 on those is promising, and 0.7 is not:

    >>> by_split = np.array([0.8, 0.8, 1.0, 1.0, 0.9, 0.9]).reshape(1, 6, 1)
    >>> bar = Bar.set_by(by_split.mean(axis=1), by_split, np.array([True]), folds=3, n_rows=100)
    >>> for score in (0.85, 0.7):
    ...     estimate = bar.estimate(np.full((2, 1), score))
    ...     print(estimate.round(2), bar.stopped_by(estimate))
    [0.95] None
    [0.8] 0
    """

    gains: Floats
    errors: Floats
    ease: Floats
    is_as_simple: Mask
    margin: float = MARGIN

    @classmethod
    def set_by(cls, gains: Floats, by_split: Floats, is_as_simple: Mask, folds: int, n_rows: int) -> Self:
        """Make the bar of at least one rival.

        Parameters
        ----------
        gains : array of shape (rivals, objectives)
            As the study reports them.
        by_split : array of shape (rivals, splits, objectives)
            The same on each split.
        is_as_simple : array of shape (rivals,)
        folds : int
            Of one repeat.
        n_rows : int
            The score's error is at least the share of one row, as ε is.

        Returns
        -------
        Bar
        """
        errors = corrected_errors(by_split, folds, axis=1)
        errors[:, 0] = errors[:, 0].clip(min=1 / n_rows)
        ease = _mean_of_defined(by_split - gains[:, None])
        return cls(gains, np.nan_to_num(errors), np.nan_to_num(ease), is_as_simple)

    def estimate(self, so_far: Floats) -> Floats:
        """Estimate a trial's gains on all splits from those on the first, (splits, objectives)."""
        return _mean_of_defined(so_far - self.ease[: len(so_far)])

    def stopped_by(self, estimate: Floats) -> int | None:
        """Return the position of the best-scoring rival that makes a trial with those gains needless, if one does."""
        scores = self.gains[:, 0]
        best = scores.argmax()
        if not estimate[0] <= scores[best] + ROUNDING:
            return None

        is_matched = estimate <= self.gains + self.margin * self.errors + ROUNDING
        suffices = (is_matched | np.isnan(estimate)).all(axis=1)
        is_close = estimate[0] >= scores[best] - self.errors[best, 0]
        if is_close:
            suffices &= self.is_as_simple  # or else the trial might be the one to recommend
        if not suffices.any():
            return None
        return int(np.where(suffices, scores, -np.inf).argmax())


def _mean_of_defined(values: Floats) -> Floats:
    """The mean along the first axis, which is NaN only where all are."""
    n_defined = (~np.isnan(values)).sum(axis=0)
    return np.asarray(np.where(n_defined > 0, np.nansum(values, axis=0) / n_defined.clip(min=1), np.nan))
