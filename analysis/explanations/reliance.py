"""How much of each person's margin a model loses without a feature: the evidence on which verdicts rest.

A margin is how far a model favours a row's own class. A cost would not do. It saturates, so a strong feature hides a
weak one. It also rises when a scrambled row merely becomes unusual, so noise would matter wherever it is correlated.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from typing import Self

import numpy as np

from analysis.arrays import Floats, Ints
from analysis.explanations.permutation import sum_by_code

# More people than this are stored and tested in bundles, drawn at random. The test then has fewer degrees of freedom,
# which at this number costs next to no power, and the evidence does not grow with the table.
MAX_BUNDLES = 200


def draw_bundles(n_people: int, rng: np.random.Generator) -> Ints:
    """Return each person's bundle, as a number from 0."""
    return rng.permutation(n_people) % MAX_BUNDLES


@dataclass(frozen=True)
class Reliance:
    """The margin that is lost, summed over the people of each bundle and over some fits.

    Attributes
    ----------
    weights : array of shape (bundles,)
        How many people each total is a sum over. A person counts once for each fit that holds them out.
    separation : array of shape (bundles,)
        What is lost when all features are scrambled together.
    plain : array of shape (sets, bundles)
        What is lost when one set is scrambled: first each feature, then each cluster.
    conditional : array of shape (features, bundles)
        What is lost when a feature keeps only what the others predict of it. Without lines where that is not measured.
    """

    weights: Floats
    separation: Floats
    plain: Floats
    conditional: Floats

    @classmethod
    def from_rows(cls, separation: Floats, plain: Floats, conditional: Floats, people: Ints, bundles: Ints) -> Self:
        """Sum what one fit loses on each row. `people` has each row's person, and `bundles` each person's bundle."""
        row_weights = 1 / np.bincount(people)[people]
        by_row = np.vstack([np.ones(len(people)), separation, plain, conditional]) * row_weights
        return cls.from_lines(sum_by_code(by_row, bundles[people], bundles.max() + 1), len(plain))

    @classmethod
    def from_lines(cls, lines: Floats, n_sets: int) -> Self:
        """Make the record whose `lines` these are."""
        lines = lines.astype(np.float64)  # they are stored with fewer digits
        return cls(weights=lines[0], separation=lines[1], plain=lines[2:][:n_sets], conditional=lines[2:][n_sets:])

    @property
    def lines(self) -> Floats:
        """The attributes one under the other, as (lines, bundles)."""
        return np.vstack([self.weights, self.separation, self.plain, self.conditional], dtype=np.float64)

    @property
    def line_names(self) -> list[str]:
        """The attribute that each of the `lines` belongs to."""
        return ["weights", "separation", *["plain"] * len(self.plain), *["conditional"] * len(self.conditional)]


def total(parts: Iterable[Reliance]) -> Reliance:
    """Add up the records of several fits, or of several trials."""
    return reduce(lambda first, second: Reliance.from_lines(first.lines + second.lines, len(first.plain)), parts)
