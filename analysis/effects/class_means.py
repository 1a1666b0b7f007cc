"""The means of a class in which each person counts once, and the error of a difference between two such means.

A *variable* is a column of numbers, in which NaN is a gap. A person may have several rows, and rows in several classes.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.arrays import Floats, Ints

MIN_PEOPLE = 3  # with a value, for a class to have a mean


@dataclass(frozen=True)
class Influences:
    """How far each person moves an estimate, scaled so that the squares add up to its variance.

    Attributes
    ----------
    people : array of shape (people,)
        Their numbers.
    values : array of shape (people, variables)
        NaN for a person who has no part in the estimate.
    """

    people: Ints
    values: Floats

    @cached_property
    def variance(self) -> Floats:
        """(variables,)."""
        return np.asarray(np.nansum(np.square(self.values), axis=0))

    @cached_property
    def counts(self) -> Ints:
        """(variables,): how many people have a part."""
        return np.asarray(np.count_nonzero(~np.isnan(self.values), axis=0))


@dataclass(frozen=True)
class DifferenceError:
    """The error of a difference between the estimates of two classes.

    Attributes
    ----------
    variances, counts : arrays of shape (3, variables)
        What the people of the first class alone, those of the second alone, and those of both add to the variance;
        and how many they are.
    """

    variances: Floats
    counts: Ints

    @classmethod
    def between(cls, first: Influences, second: Influences) -> "DifferenceError":
        """For means, this is the error of Welch's test if no one is in both classes, and a paired one if all are."""
        _, in_first, in_second = np.intersect1d(first.people, second.people, assume_unique=True, return_indices=True)
        paired = first.values[in_first] - second.values[in_second]
        is_paired = ~np.isnan(paired)
        n_paired = is_paired.sum(axis=0)
        variances = [
            first.variance - np.square(first.values[in_first]).sum(axis=0, where=is_paired),
            second.variance - np.square(second.values[in_second]).sum(axis=0, where=is_paired),
            np.square(paired).sum(axis=0, where=is_paired),
        ]
        counts = [first.counts - n_paired, second.counts - n_paired, n_paired]
        return cls(np.clip(variances, 0, None), np.array(counts))

    @property
    def standard_error(self) -> Floats:
        """(variables,)."""
        return np.asarray(np.sqrt(self.variances.sum(axis=0)))

    @property
    def degrees_of_freedom(self) -> Floats:
        """(variables,): Satterthwaite's."""
        total = self.variances.sum(axis=0)
        shares = np.divide(self.variances, total, out=np.ones_like(self.variances), where=total > 0)
        return np.asarray(1 / (np.square(shares) / (self.counts - 1).clip(min=1)).sum(axis=0))


@dataclass(frozen=True)
class ClassMeans:
    """The people who have rows in one class. Every figure is NaN for a variable that too few of them have.

    Attributes
    ----------
    people : array of shape (people,)
        Their numbers.
    by_person, spread_by_person : arrays of shape (people, variables)
        The mean of each one's rows in the class, and the mean square of those rows around it.
    """

    people: Ints
    by_person: Floats
    spread_by_person: Floats

    @classmethod
    def of_rows(cls, values: Floats, people: Ints) -> "ClassMeans":
        """From the class's rows (rows, variables), and the person of each."""
        if len(np.unique(people)) == len(people):
            numbers = people
            means = values
            spreads = np.zeros_like(values)
        else:
            rows_by_person = pd.DataFrame(values).groupby(people)
            numbers = np.unique(people)
            means = rows_by_person.mean().to_numpy()
            spreads = rows_by_person.var(ddof=0).to_numpy()
        has_enough = np.count_nonzero(~np.isnan(means), axis=0) >= MIN_PEOPLE
        return cls(numbers, np.where(has_enough, means, np.nan), spreads)

    def only(self, variables: Ints) -> "ClassMeans":
        """The same for the variables at those positions."""
        return ClassMeans(self.people, self.by_person[:, variables], self.spread_by_person[:, variables])

    @cached_property
    def counts(self) -> Floats:
        """(variables,): how many people have a value."""
        counts = np.count_nonzero(~np.isnan(self.by_person), axis=0)
        return np.where(counts > 0, counts, np.nan)

    @cached_property
    def mean(self) -> Floats:
        """(variables,)."""
        return self._mean_of(self.by_person)

    @cached_property
    def on_mean(self) -> Influences:
        """Each person's influence on the mean."""
        return self._on_mean_of(self.by_person)

    @property
    def variance(self) -> Floats:
        """(variables,): that of single rows, so that it does not shrink when people are measured more often."""
        # Squares around the sample's own mean fall short by the variance of that mean.
        return self._mean_of(self._squares) + self.on_mean.variance

    @property
    def on_variance(self) -> Influences:
        """Each person's influence on the variance."""
        return self._on_mean_of(self._squares * self.counts / (self.counts - 1))

    @cached_property
    def _squares(self) -> Floats:
        return np.asarray(np.square(self.by_person - self.mean) + self.spread_by_person)

    def _mean_of(self, by_person: Floats) -> Floats:
        return np.asarray(np.nansum(by_person, axis=0) / self.counts)

    def _on_mean_of(self, by_person: Floats) -> Influences:
        deviations = by_person - self._mean_of(by_person)
        return Influences(self.people, deviations / np.sqrt(self.counts * (self.counts - 1)))
