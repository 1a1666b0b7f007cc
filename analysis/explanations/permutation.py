"""Permutation importance of features and of clusters, and whether it exceeds its own noise."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import t as student

from analysis.arrays import Floats, Ints, Rows

MIN_PEOPLE = 3


@dataclass(frozen=True)
class PermutationResult:
    """How a loss rises when a set of inputs is replaced: (sets, repeats) over all rows, and (sets, rows)."""

    by_repeat: Floats
    by_row: Floats

    def p_values(self, people: Ints) -> Floats:
        """(sets,): a one-sided t-test that the loss rises, over the people whom the rows belong to."""
        _, person, counts = np.unique(people, return_inverse=True, return_counts=True)
        if len(counts) < MIN_PEOPLE:
            return np.full(len(self.by_row), np.nan)
        means = np.stack([np.bincount(person, rise) / counts for rise in self.by_row])
        errors = means.std(axis=1, ddof=1) / np.sqrt(len(counts))
        return np.asarray(student.sf(means.mean(axis=1) / errors.clip(min=1e-12), len(counts) - 1))


def permutation_importance(
    rise: Callable[[Floats], Floats], count: int, donors: Rows, repeats: int, rng: np.random.Generator
) -> PermutationResult:
    """`rise` gives (sets, rows): how the loss of `count` rows rises when a set's inputs come from as many others.

    Those are shuffled `donors`. Shuffling rows among themselves would remove nothing from a fold that holds one
    subject or one class.
    """
    by_repeat, by_row = [], np.zeros(count)
    for _ in range(repeats):
        risen = rise(donors[np.resize(rng.permutation(len(donors)), count)])
        by_repeat.append(risen.mean(axis=1))
        by_row = by_row + risen / repeats
    return PermutationResult(np.stack(by_repeat, axis=1), by_row)


def replacing(loss: Callable[[Floats], Floats], rows: Floats, sets: Sequence[Ints]) -> Callable[[Floats], Floats]:
    """The `rise` of any loss, by running it on the changed rows."""
    changed = rows.copy()
    baseline = loss(changed)

    def rise(drawn: Floats) -> Floats:
        risen = np.empty((len(sets), len(rows)))
        for place, inputs in enumerate(sets):
            changed[:, inputs] = drawn[:, inputs]
            risen[place] = loss(changed) - baseline
            changed[:, inputs] = rows[:, inputs]
        return risen

    return rise
