"""Rates by group in which each person counts once, with their intervals and their spread under chance."""

from dataclasses import dataclass

import numpy as np
import scipy  # its parts load on first use, and checking a request needs none

from analysis.arrays import Floats, Ints
from analysis.intervals import wilson


@dataclass(frozen=True)
class Members:
    """The people of each group. `averaging` (members, rows) takes the mean over one person's rows in one group."""

    averaging: "scipy.sparse.csr_array"
    group_of: Ints
    counts: Ints

    @classmethod
    def of(cls, group_of_row: Ints, groups: int, people: Ints) -> "Members":
        """A row of the group −1 is left out."""
        rows, span = np.flatnonzero(group_of_row >= 0), people.max() + 1
        pairs = group_of_row[rows].astype(np.int64) * span + people[rows]
        found, member, sizes = np.unique(pairs, return_inverse=True, return_counts=True)
        averaging = scipy.sparse.csr_array((1 / sizes[member], (member, rows)), shape=(len(found), len(people)))
        return cls(averaging, found // span, np.bincount(found // span, minlength=groups))

    def rates(self, values: Floats) -> Floats:
        """From each row's value (rows,) to (groups,), NaN for a group without members."""
        sums = np.bincount(self.group_of, self.averaging @ values, len(self.counts))
        return np.asarray(sums / np.where(self.counts > 0, self.counts, np.nan))

    def shuffled_rates(self, values: Floats, draws: int, rng: np.random.Generator) -> Floats:
        """(draws, groups): `rates` once the groups are shuffled among the members.

        Only the number of each group's members at each value matters, so that table is drawn in place of a shuffle.
        """
        levels, frequencies = np.unique((self.averaging @ values).round(12), return_counts=True)
        filled, rates = self.counts > 0, np.full((draws, len(self.counts)), np.nan)
        if len(levels) == 1 or filled.sum() == 1:  # nothing to shuffle, and SciPy's answer is wrong there
            return np.tile(self.rates(values), (draws, 1))
        tables = scipy.stats.random_table(self.counts[filled], frequencies)
        for block in np.array_split(np.arange(draws), min(draws, 1 + draws * filled.sum() * len(levels) // 2**22)):
            rates[np.ix_(block, filled)] = tables.rvs(len(block), random_state=rng) @ levels / self.counts[filled]
        return rates

    def spread(self, rates: Floats, values: Floats) -> Floats:
        """How far rates (..., groups) lie apart: the sum of squares between groups, over the members' variance.

        For values of 0 and 1 this is Pearson's χ².
        """
        own = self.averaging @ values
        return np.asarray(np.nansum(self.counts * np.square(rates - own.mean()), axis=-1) / max(own.var(), 1e-12))


def differences(rates: Floats, counts: Ints, first: Ints, second: Ints) -> tuple[Floats, Floats, Floats]:
    """rates[first] − rates[second], with Newcombe's 95% interval from the two Wilson intervals."""
    low, high = wilson(rates, counts)
    below, above, difference = rates - low, high - rates, rates[first] - rates[second]
    return (
        difference,
        difference - np.hypot(below[first], above[second]),
        difference + np.hypot(above[first], below[second]),
    )
