"""What turns a refitted model's class scores into probabilities, and into a set of possible classes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from analysis.arrays import Floats
from analysis.clinical.calibration import Calibration
from analysis.clinical.conformal import least_probabilities
from analysis.clinical.out_of_fold import OutOfFold

BETWEEN_CLASSES = " | "


@dataclass(frozen=True)
class Calibrated:
    """Learned from a trial's out-of-fold scores. The names of the fields are part of a saved model's format.

    Attributes
    ----------
    calibration
        From scores to probabilities.
    least_probabilities
        For each class, the probability from which it is among a row's possible classes.
    positive, risk_threshold
        Of two classes, the number of the positive one, and any probability of it from which the user says yes.
    """

    calibration: Calibration
    least_probabilities: tuple[float, ...]
    positive: int | None
    risk_threshold: float | None

    @classmethod
    def from_out_of_fold(cls, scores: OutOfFold, positive: int | None, risk_threshold: float | None) -> Self:
        """Calibrate on all the rows."""
        limits = least_probabilities(scores.probabilities, scores.labels, scores.people)
        return cls(scores.calibration, tuple(limits.tolist()), positive, risk_threshold)

    def probabilities(self, class_scores: Floats) -> Floats:
        """(rows, classes)."""
        return np.exp(self.calibration.log_probabilities(class_scores))

    def columns(self, class_scores: Floats, classes: Sequence[str]) -> pd.DataFrame:
        """What they add to a table of predictions."""
        probabilities = self.probabilities(class_scores)
        table = pd.DataFrame(probabilities, columns=probability_columns(classes))
        names = np.array(classes)
        is_possible = probabilities >= self.least_probabilities
        table["possible_classes"] = pd.Series([BETWEEN_CLASSES.join(names[row]) for row in is_possible], dtype="str")
        if self.positive is not None and self.risk_threshold is not None:
            table["above_threshold"] = probabilities[:, self.positive] >= self.risk_threshold
        return table


def probability_columns(classes: Sequence[str]) -> list[str]:
    """The name of each class's column."""
    return [f"probability_{name}" for name in classes]
