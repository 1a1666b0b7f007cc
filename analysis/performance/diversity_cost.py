"""How much of its score a user gives up by taking a more diverse model in place of the recommended one."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from scipy import special

from analysis.arrays import Floats
from analysis.performance.score_intervals import ScoredRows

MIN_GAIN = 0.1  # in diversity; for less, there is nothing to weigh a cost against
SMALL_COST = 0.02  # in score
# The user gets two refitted models, which differ by more than the people's held-out predictions show. This was
# chosen on simulations; docs/error-rates.md has the test.
VARIANCE_FACTOR = 1.5


class CostVerdict(StrEnum):
    """What the interval of a cost shows."""

    NEARLY_FREE = "nearly free"  # it lies under `SMALL_COST`
    COSTS = "costs"  # or else it lies above 0
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Cost:
    """How far the more diverse model scores under the other, with the ends of the 95% interval."""

    cost: float
    low: float
    high: float

    @property
    def verdict(self) -> CostVerdict:
        if self.high <= SMALL_COST:
            return CostVerdict.NEARLY_FREE
        return CostVerdict.COSTS if self.low > 0 else CostVerdict.UNKNOWN


def paired_cost(rows: ScoredRows, correct: Floats, correct_if_diverse: Floats) -> Cost:
    """Compare two models on the same held-out people.

    Parameters
    ----------
    rows : ScoredRows
    correct, correct_if_diverse : arrays of shape (rows,)
        Each row's share of correct held-out predictions, by the recommended model and by the more diverse one.

    Returns
    -------
    Cost

    Examples
    --------
    Two models that agree on everyone are shown to be alike by 200 people, but not by 50:

    >>> for n_people in (200, 50):
    ...     rows = ScoredRows(np.arange(n_people) % 2, np.arange(n_people), balanced=False)
    ...     print(paired_cost(rows, np.ones(n_people), np.ones(n_people)).verdict)
    nearly free
    unknown
    """
    differences = correct - correct_if_diverse
    # In each part of the score, one more person is imagined on whom the models differ. Or else two models that
    # happen to agree on everyone would seem to be known as equal.
    people_by_part = np.array([len(np.unique(rows.people[part])) for part in rows.parts])
    imagined_variance = np.square(1 / (people_by_part * len(rows.parts))).sum()
    error = np.sqrt(VARIANCE_FACTOR * rows.resampling_error(differences) ** 2 + imagined_variance)
    half_width = float(special.stdtrit(max(rows.n_people - 1, 1), 0.975) * error)
    cost = rows.score(differences)
    return Cost(cost, cost - half_width, cost + half_width)
