"""What the other features predict of each feature, for asking whether it adds anything to them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from analysis.arrays import Floats, Ints

# With fewer people, the regression of one input on all others is too poor to take out what they share. Shrinking it
# would leave that in the residuals, and a mere proxy would then seem to add something.
MIN_PEOPLE_PER_INPUT = 4
RIDGE = 1e-6  # on inputs of about variance 1. It only makes copies and a text column's indicators invertible


def can_condition(n_people: int, n_inputs: int) -> bool:
    """Tell whether a table is long enough for conditional importance."""
    return n_people >= MIN_PEOPLE_PER_INPUT * n_inputs


@dataclass(frozen=True)
class RegressionOnOthers:
    """The linear regression of each feature's inputs on those of all other features.

    Examples
    --------
    The second input is twice the first, so neither has anything of its own:

    >>> rows = np.array([[-1.0, -2], [0, 0], [1, 2]])
    >>> bool(np.abs(RegressionOnOthers.fit(rows, feature_of=np.array([0, 1])).residuals(rows)).max() < 1e-5)
    True
    """

    centre: Floats  # (inputs,)
    to_residuals: Floats  # (inputs, inputs)

    @classmethod
    def fit(cls, rows: Floats, feature_of: Ints) -> Self:
        """Fit all the regressions to (rows, inputs), from one inverse. `feature_of` has each input's feature."""
        centre = rows.mean(axis=0)
        centred = rows - centre
        precision = np.linalg.inv(centred.T @ centred / len(rows) + RIDGE * np.eye(len(centre)))
        # With P the precision matrix, the residuals of the inputs B are x P[:, B] P[B, B]⁻¹.
        within_features = np.where(feature_of[:, None] == feature_of, precision, 0)
        return cls(centre, np.linalg.solve(within_features, precision).T)

    def residuals(self, rows: Floats) -> Floats:
        """Return what the other features do not predict of each input, as (rows, inputs)."""
        return np.asarray((rows - self.centre) @ self.to_residuals)
