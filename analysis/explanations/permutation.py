"""Permutation importance of features and of clusters, and whether it exceeds its own noise."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import scipy  # its parts load on first use

from analysis.arrays import Floats, Ints, Rows

MIN_PEOPLE = 3  # with fewer, there is no test
MIN_STANDARD_ERROR = 1e-12  # a loss that never changes then has t = 0, not 0 / 0


def sum_by_code(values: Floats, codes: Ints, n_codes: int) -> Floats:
    """Add up the columns of `values` (lines, columns) that share a code from 0, and return (lines, codes)."""
    sums = np.zeros((n_codes, len(values)))
    np.add.at(sums, codes, values.T)
    return sums.T


@dataclass(frozen=True)
class PermutationResult:
    """How much a loss increases when a set of inputs is replaced.

    Attributes
    ----------
    by_repeat : array of shape (..., sets, repeats)
        The mean increase over the rows. Several losses measured at once make a first axis.
    by_row : array of shape (..., sets, rows)
        The mean increase over the repeats.
    """

    by_repeat: Floats
    by_row: Floats

    def p_values(self, people: Ints) -> Floats:
        """Test for each set whether the loss increases, by a one-sided t-test in which each person counts once.

        Parameters
        ----------
        people : array of shape (rows,)
            The person whom each row belongs to.

        Returns
        -------
        array of shape (sets,)
            The p-values, all NaN with fewer than `MIN_PEOPLE` people.
        """
        _, person_of_row, rows_per_person = np.unique(people, return_inverse=True, return_counts=True)
        n_people = len(rows_per_person)
        if n_people < MIN_PEOPLE:
            return np.full(len(self.by_row), np.nan)

        by_person = sum_by_code(self.by_row, person_of_row, n_people) / rows_per_person
        standard_errors = by_person.std(axis=1, ddof=1) / np.sqrt(n_people)
        t_statistics = by_person.mean(axis=1) / standard_errors.clip(min=MIN_STANDARD_ERROR)
        return np.asarray(scipy.stats.t.sf(t_statistics, n_people - 1))


def permutation_importance(
    loss_increase: Callable[[Floats], Floats], n_rows: int, donors: Rows, n_repeats: int, rng: np.random.Generator
) -> PermutationResult:
    """Measure how much the loss of some rows increases when each set of inputs comes from other rows.

    The other rows are shuffled `donors`. Shuffling the rows among themselves would remove nothing from a fold that
    holds one subject or one class.

    Parameters
    ----------
    loss_increase : callable
        Takes one donor for each row, (rows, inputs), and returns the increase of each row's loss when a set's
        inputs are the donor's, (..., sets, rows). `make_loss_increase` makes one from any loss.
    n_rows : int
        The number of rows whose loss is measured.
    donors : array of shape (donors, inputs)
        The rows that replacements are drawn from. If there are too few, they are used again in turn.
    n_repeats : int
        The number of shuffles.
    rng : Generator
        The source of the shuffles.

    Returns
    -------
    PermutationResult
        The increases, by repeat and by row.

    Examples
    --------
    A loss that depends on the first of two inputs alone:

    >>> rows = np.zeros((4, 2))
    >>> donors = np.full((10, 2), 3.0)
    >>> increase = make_loss_increase(lambda changed: changed[:, 0] ** 2, rows, [np.array([0]), np.array([1])])
    >>> permutation_importance(increase, len(rows), donors, 2, np.random.default_rng(0)).by_repeat.tolist()
    [[9.0, 9.0], [0.0, 0.0]]
    """
    by_repeat = []
    by_row = np.zeros(n_rows)
    for _ in range(n_repeats):
        donor_of_row = np.resize(rng.permutation(len(donors)), n_rows)
        increases = loss_increase(donors[donor_of_row])
        by_repeat.append(increases.mean(axis=-1))
        by_row = by_row + increases / n_repeats
    return PermutationResult(np.stack(by_repeat, axis=-1), by_row)


def make_loss_increase(
    loss: Callable[[Floats], Floats], rows: Floats, sets: Sequence[Ints]
) -> Callable[[Floats], Floats]:
    """Make the function that `permutation_importance` needs from any loss, by running the loss on changed rows.

    Parameters
    ----------
    loss : callable
        Takes (rows, inputs) and returns each row's loss, (..., rows).
    rows : array of shape (rows, inputs)
        The rows whose loss is measured. They are left as they are.
    sets : sequence of arrays
        The positions of the inputs that are replaced together.

    Returns
    -------
    callable
        Takes one donor for each row, (rows, inputs), and returns the increases of the loss, (..., sets, rows).
    """
    changed = rows.copy()
    baseline = loss(changed)

    def loss_increase(donors: Floats) -> Floats:
        increases = []
        for inputs in sets:
            changed[:, inputs] = donors[:, inputs]
            increases.append(loss(changed) - baseline)
            changed[:, inputs] = rows[:, inputs]
        return np.stack(increases, axis=-2)

    return loss_increase
