"""Permutation importance of features and of clusters, and whether it exceeds its own noise."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import t as student

from analysis.arrays import Floats, Ints, Rows

LEAST_PEOPLE = 3


@dataclass(frozen=True)
class Rises:
    """How a loss rises when a set of inputs is replaced: (sets, repeats) over all rows, and (sets, rows)."""

    by_repeat: Floats
    by_row: Floats

    def p_values(self, people: Ints) -> Floats:
        """(sets,): a one-sided t-test that the loss rises, over the people whom the rows belong to."""
        _, person, counts = np.unique(people, return_inverse=True, return_counts=True)
        if len(counts) < LEAST_PEOPLE:
            return np.full(len(self.by_row), np.nan)
        means = np.stack([np.bincount(person, rise) / counts for rise in self.by_row])
        errors = means.std(axis=1, ddof=1) / np.sqrt(len(counts))
        return np.asarray(student.sf(means.mean(axis=1) / errors.clip(min=1e-12), len(counts) - 1))


def permutation_importance(
    loss: Callable[[Floats], Floats],
    rows: Floats,
    donors: Rows,
    sets: Sequence[Ints],
    repeats: int,
    rng: np.random.Generator,
) -> Rises:
    """The rise of each row's `loss` when the inputs of one set take their values from shuffled `donors`.

    Shuffling `rows` among themselves would remove nothing from a fold that holds one subject or one class.
    """
    shuffled = rows.copy()
    baseline = loss(shuffled)
    by_repeat, by_row = np.empty((len(sets), repeats)), np.zeros((len(sets), len(rows)))
    for repeat in range(repeats):
        drawn = donors[np.resize(rng.permutation(len(donors)), len(rows))]
        for place, inputs in enumerate(sets):
            shuffled[:, inputs] = drawn[:, inputs]
            rise = loss(shuffled) - baseline
            by_repeat[place, repeat] = rise.mean()
            by_row[place] += rise / repeats
            shuffled[:, inputs] = rows[:, inputs]
    return Rises(by_repeat, by_row)
