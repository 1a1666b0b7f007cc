"""How good the best trial of a family is, and what the best prototype model costs against the best other model."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from analysis.arrays import Floats
from analysis.performance.diversity_cost import Cost, paired_cost
from analysis.performance.score_intervals import ScoredRows, ScoreInterval
from analysis.performance.selection_bias import corrected_scores

# Refitted models of two families differ by more than two trials of one do, above all on wide tables. This was chosen
# on simulations; docs/families.md has the test.
WIDENING = 1.2


@dataclass(frozen=True)
class BestOf:
    """The best of some trials, less the luck of its choice. That luck grows with their number.

    Attributes
    ----------
    correct : array of shape (rows,)
        Each row's share of correct held-out predictions by that trial.
    score : ScoreInterval
        The study's score, corrected.
    beats_chance : bool
        Whether the whole interval of its corrected balanced accuracy lies above guessing.
    """

    correct: Floats
    score: ScoreInterval
    beats_chance: bool

    @classmethod
    def among(cls, rows: ScoredRows, correct: Floats, best: int, folds: int, rng: np.random.Generator) -> Self:
        """Correct the score of the trial at the position `best`. `corrected_scores` describes the other arguments."""
        accuracy, balanced = corrected_scores(rows, correct, lambda scores: int(scores.argmax()), best, folds, rng)
        return cls(correct[best], balanced if rows.balanced else accuracy, beats_chance=balanced.low > rows.chance)


def prototype_cost(rows: ScoredRows, with_prototypes: BestOf, without: BestOf) -> Cost:
    """Find how far the best prototype model scores under the best other model, on the same held-out people.

    Parameters
    ----------
    rows : ScoredRows
    with_prototypes, without : BestOf
        The best of all trials that have prototypes, and the best of the rest.

    Returns
    -------
    Cost
        The difference of their corrected scores, with an interval from the two trials' paired predictions.

    Examples
    --------
    >>> rows = ScoredRows(np.arange(200) % 2, np.arange(200), balanced=False)
    >>> weaker, stronger = (
    ...     BestOf.among(rows, (np.arange(200) >= n_wrong)[None] * 1.0, 0, 5, np.random.default_rng(0))
    ...     for n_wrong in (40, 20)
    ... )
    >>> found = prototype_cost(rows, weaker, stronger)
    >>> print(round(found.cost, 2), found.verdict)
    0.1 costs
    """
    as_chosen = paired_cost(rows, without.correct, with_prototypes.correct)
    half_width = WIDENING * (as_chosen.high - as_chosen.cost)
    cost = without.score.score - with_prototypes.score.score
    return Cost(cost, cost - half_width, cost + half_width)
