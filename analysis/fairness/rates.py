"""Rates by group in which each person counts once, and the intervals of their differences."""

from dataclasses import dataclass

import numpy as np
import scipy  # its parts load on first use, and checking a request needs none

from analysis.arrays import Floats, Ints, Mask

NO_GROUP = -1  # the group number of a row that is left out
VALUE_DECIMALS = 12  # members' values that agree this far are the same value
MAX_TABLE_CELLS = 2**22  # about how many cells of random tables are in memory at once


@dataclass(frozen=True)
class Moments:
    """The values of each group's members in brief. Both arrays are (..., groups), and NaN for an empty group.

    Attributes
    ----------
    rates
        The members' mean.
    squares
        The sum of their squared distances from it.
    """

    rates: Floats
    squares: Floats

    def among(self, is_kept: Mask) -> "Moments":
        """Return those of some groups."""
        return Moments(self.rates[..., is_kept], self.squares[..., is_kept])


@dataclass(frozen=True)
class Members:
    """The people of each group. A person with rows in several groups is a member of each.

    Attributes
    ----------
    averaging : sparse array of shape (members, rows)
        Takes the mean over one person's rows in one group.
    group_of : array of shape (members,)
        The group of each member.
    counts : array of shape (groups,)
        The number of each group's members.
    """

    averaging: "scipy.sparse.csr_array"
    group_of: Ints
    counts: Ints

    @classmethod
    def from_rows(cls, group_of_row: Ints, n_groups: int, people: Ints) -> "Members":
        """Find the members from each row's group and person, both (rows,). A row with `NO_GROUP` is left out."""
        rows = np.flatnonzero(group_of_row >= 0)
        n_people = people.max() + 1
        # One number for each pair of a group and a person.
        row_keys = group_of_row[rows].astype(np.int64) * n_people + people[rows]
        member_keys, member_of_row, rows_per_member = np.unique(row_keys, return_inverse=True, return_counts=True)

        weights = 1 / rows_per_member[member_of_row]
        averaging = scipy.sparse.csr_array((weights, (member_of_row, rows)), shape=(len(member_keys), len(people)))
        group_of_member = member_keys // n_people
        return cls(averaging, group_of_member, np.bincount(group_of_member, minlength=n_groups))

    def rates(self, values: Floats) -> Floats:
        """Average the rows' values (rows,) to rates (groups,). A group without members has NaN."""
        sums = np.bincount(self.group_of, weights=self.averaging @ values, minlength=len(self.counts))
        return np.asarray(sums / np.where(self.counts > 0, self.counts, np.nan))

    def pooled_rate(self, values: Floats) -> float:
        """Average the rows' values (rows,) over the members of all groups. There must be some."""
        return float(np.mean(self.averaging @ values))

    def moments(self, values: Floats) -> Moments:
        """Sum up the rows' values (rows,) for each group."""
        rates = self.rates(values)
        deviations = self.averaging @ values - rates[self.group_of]
        squares = np.bincount(self.group_of, weights=deviations**2, minlength=len(self.counts))
        return Moments(rates, np.where(self.counts > 0, squares, np.nan))

    def shuffled_moments(self, values: Floats, draws: int, rng: np.random.Generator) -> Moments:
        """Draw the moments (draws, groups) that the groups would have if they were shuffled among the members.

        Only the number of each group's members at each value matters, so that table is drawn in place of a shuffle.
        """
        member_values = (self.averaging @ values).round(VALUE_DECIMALS)
        levels, members_per_level = np.unique(member_values, return_counts=True)
        has_members = self.counts > 0
        group_sizes = self.counts[has_members]
        if len(levels) == 1 or len(group_sizes) == 1:  # nothing to shuffle, and SciPy's answer is wrong there
            real = self.moments(values)
            return Moments(np.tile(real.rates, (draws, 1)), np.tile(real.squares, (draws, 1)))

        random_table = scipy.stats.random_table(group_sizes, members_per_level)
        n_cells = draws * len(group_sizes) * len(levels)
        n_blocks = min(draws, 1 + n_cells // MAX_TABLE_CELLS)
        rates = np.full((draws, len(self.counts)), np.nan)
        squares = rates.copy()
        for block in np.array_split(np.arange(draws), n_blocks):
            tables = random_table.rvs(len(block), random_state=rng)
            sums = tables @ levels
            rates[np.ix_(block, has_members)] = sums / group_sizes
            squares[np.ix_(block, has_members)] = tables @ levels**2 - sums**2 / group_sizes
        return Moments(rates, squares)


def differences(
    rates: Floats, intervals: tuple[Floats, Floats], first: Ints, second: Ints
) -> tuple[Floats, Floats, Floats]:
    """Compute differences between groups' rates, with Newcombe's (1998) interval from the rates' own intervals.

    Parameters
    ----------
    rates : array of shape (groups,)
        Each group's rate.
    intervals : two arrays of shape (groups,)
        The low and high ends of the rates' intervals. The differences' intervals have the same level.
    first, second : arrays of shape (pairs,)
        The two groups of each pair.

    Returns
    -------
    difference, low, high : arrays of shape (pairs,)
        The first group's rate less the second's, and the ends of the interval.

    Examples
    --------
    >>> from analysis.intervals import wilson
    >>> rates = np.array([56 / 70, 48 / 80])
    >>> found = differences(rates, wilson(rates, np.array([70, 80])), np.array([0]), np.array([1]))
    >>> np.ravel(found).round(4).tolist()
    [0.2, 0.0524, 0.3339]
    """
    rate_low, rate_high = intervals
    below = rates - rate_low
    above = rate_high - rates
    difference = rates[first] - rates[second]
    low = difference - np.hypot(below[first], above[second])
    high = difference + np.hypot(above[first], below[second])
    return difference, low, high
