"""What a heat map explains: one number for each row, such as its margin or its nearness to a prototype."""

from dataclasses import dataclass

import numpy as np

from analysis.arrays import Floats, Ints, Mask


@dataclass(frozen=True)
class Contrast:
    """A weighted sum of a model's class scores, or of its squared distances to the prototypes.

    `weights` is (rows, classes) or (rows, prototypes). They are fixed, so the sum stays smooth where a row's nearest
    rival changes.
    """

    weights: Floats
    of_distances: bool = False

    @classmethod
    def over_best_rival(cls, scores: Floats, owners: Ints, labels: Ints) -> "Contrast":
        """+1 for the best score of each row's label, and −1 for the best of any other class.

        `owners` has the class of each column of `scores`. A row whose label owns none, or all, gets no weights.

        Examples
        --------
        >>> Contrast.over_best_rival(np.array([[1.0, 5, 2, 4]]), np.array([0, 0, 1, 2]), np.array([0])).weights
        array([[ 0.,  1.,  0., -1.]])
        """
        is_label = labels[:, None] == owners
        rows = np.flatnonzero(is_label.any(axis=1) & ~is_label.all(axis=1))
        weights = np.zeros(scores.shape)
        weights[rows, np.where(is_label, scores, -np.inf)[rows].argmax(axis=1)] = 1
        weights[rows, np.where(is_label, -np.inf, scores)[rows].argmax(axis=1)] = -1
        return cls(weights)

    @classmethod
    def of_prototypes(cls, prototypes: Ints, kept: Mask) -> "Contrast":
        """How much nearer each row is to its one of the `prototypes` than to the kept ones on average."""
        is_chosen = prototypes[:, None] == np.arange(len(kept))
        return cls(kept / kept.sum() - is_chosen, of_distances=True)

    def of_rows(self, positions: Ints) -> "Contrast":
        """The contrast of some of its rows, which may repeat."""
        return Contrast(self.weights[positions], self.of_distances)
