"""What each row's predictions came to, and the rates that this gives the groups of a sensitive attribute."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from analysis.arrays import Classes, Floats, Ints
from analysis.fairness.rates import NO_GROUP, Members, differences
from analysis.intervals import wilson

# The measures of fairness. Each wants some rates to be equal between groups.
ACCURACY = "accuracy"
PARITY = "demographic_parity"
WITHIN_CLASSES = "equalised_odds"

SELECTION_RATE = "selection_rate"
TRUE_POSITIVE_RATE = "true_positive_rate"
FALSE_POSITIVE_RATE = "false_positive_rate"
RECALL = "recall"  # the accuracy within one class
RATES = (ACCURACY, SELECTION_RATE, TRUE_POSITIVE_RATE, FALSE_POSITIVE_RATE)  # those of which a group has one
POSITIVE_RATES = (SELECTION_RATE, TRUE_POSITIVE_RATE, FALSE_POSITIVE_RATE)  # shares that are predicted positive

PAIR_COLUMNS = ["rate", "group", "other", "difference", "low", "high", "label"]

MAX_PAIRED_GROUPS = 50  # only this many of an attribute's largest groups are compared in pairs
SOLID_GROUP = 10  # people; a smaller group's luck would steer a search


@dataclass(frozen=True)
class Outcomes:
    """What the held-out predictions of each row came to.

    Attributes
    ----------
    correct : array of shape (rows,)
        The share of the row's predictions that are correct.
    selected : array of shape (rows,)
        The share of them that name the positive class.
    """

    correct: Floats
    selected: Floats

    @classmethod
    def from_predictions(cls, predicted: Classes, labels: Ints, positive: int | None) -> "Outcomes":
        """Count the outcomes of predictions (..., rows), among which −1 stands for none, against labels (rows,)."""
        predictions = predicted.reshape(-1, len(labels))
        n_made = (predictions >= 0).sum(axis=0)
        n_correct = (predictions == labels).sum(axis=0)
        n_selected = (predictions == positive).sum(axis=0)
        return cls(correct=n_correct / n_made, selected=n_selected / n_made)


@dataclass(frozen=True)
class Rate:
    """A rate that each group has.

    Attributes
    ----------
    name
        One of `RATES`, or `RECALL`.
    members
        The people who count towards it.
    label
        The number of the class within which it is taken, if it is.
    """

    name: str
    members: Members
    label: int | None = None

    def values(self, outcomes: Outcomes) -> Floats:
        """Return the values (rows,) of which it is the mean."""
        return outcomes.selected if self.name in POSITIVE_RATES else outcomes.correct

    def by_group(self, outcomes: Outcomes) -> Floats:
        """Return it for each group, or NaN where no one in the group counts towards it."""
        return self.members.rates(self.values(outcomes))

    @property
    def is_comparable(self) -> bool:
        """Whether two groups have it."""
        return bool(np.count_nonzero(self.members.counts) >= 2)


@dataclass(frozen=True)
class Attribute:
    """The groups into which a sensitive column, or an intersection of several, divides people.

    Attributes
    ----------
    names : Index
        The names of the groups.
    group_of_row, people, labels : arrays of shape (rows,)
        The numbers of each row's group, person and class.
    positive : int or None
        The number of the positive class, if there are two.
    """

    names: pd.Index
    group_of_row: Ints
    people: Ints
    labels: Ints
    positive: int | None

    @classmethod
    def from_groups(cls, groups: pd.Categorical, people: Ints, labels: Ints, positive: int | None) -> "Attribute":
        """Make one from each row's group, person and class, all (rows,). A row without a group is left out."""
        return cls(groups.categories, np.asarray(groups.codes, np.int64), people, labels, positive)

    @cached_property
    def members(self) -> Members:
        """The people of each group, in whatever class."""
        return Members.from_rows(self.group_of_row, len(self.names), self.people)

    @property
    def group_sizes(self) -> Ints:
        """The number of people in each group."""
        return self.members.counts

    @cached_property
    def recalls(self) -> list[Rate]:
        """The accuracy within each class."""
        labels = [0, 1] if self.positive is not None else np.unique(self.labels).tolist()
        recalls = []
        for label in labels:
            within_class = np.where(self.labels == label, self.group_of_row, NO_GROUP)
            recalls.append(Rate(RECALL, Members.from_rows(within_class, len(self.names), self.people), label))
        return recalls

    @cached_property
    def measures(self) -> dict[str, list[Rate]]:
        """The rates that each measure wants to be equal between the groups. Parity needs a positive class."""
        accuracy = [Rate(ACCURACY, self.members)]
        if self.positive is None:
            # Among many classes, one that a single group has must not hide the others.
            comparable = [recall for recall in self.recalls if recall.is_comparable]
            return {ACCURACY: accuracy, WITHIN_CLASSES: comparable or self.recalls}
        negative = 1 - self.positive
        within_classes = [
            Rate(TRUE_POSITIVE_RATE, self.recalls[self.positive].members, self.positive),
            Rate(FALSE_POSITIVE_RATE, self.recalls[negative].members, negative),
        ]
        return {ACCURACY: accuracy, PARITY: [Rate(SELECTION_RATE, self.members)], WITHIN_CLASSES: within_classes}

    @property
    def rates(self) -> list[Rate]:
        """The rates of all the measures."""
        return [rate for rates in self.measures.values() for rate in rates]

    @cached_property
    def paired(self) -> tuple[Ints, Ints]:
        """The first and the second group (pairs,) of each pair that is compared."""
        by_size = (-self.group_sizes).argsort(kind="stable")
        largest = np.sort(by_size[:MAX_PAIRED_GROUPS])
        first, second = np.triu_indices(len(largest), 1)
        return largest[first], largest[second]

    def gap(self, measure: str, outcomes: Outcomes) -> float:
        """Return the largest difference between two groups in any rate of the measure.

        It is NaN if one of the rates is known for fewer than two groups.
        """
        rates = self.measures[measure]
        if not all(rate.is_comparable for rate in rates):
            return np.nan
        return float(widest_range([rate.by_group(outcomes) for rate in rates]))

    def solid_gap(self, outcomes: Outcomes) -> tuple[float, float] | None:
        """Return the accuracy gap among the groups of at least `SOLID_GROUP` people, and its binomial standard error.

        Without two such groups the answer is None.
        """
        is_solid = self.group_sizes >= SOLID_GROUP
        accuracies = self.members.rates(outcomes.correct)[is_solid]
        if len(accuracies) < 2:
            return None
        variances = (accuracies * (1 - accuracies) / self.group_sizes[is_solid]).clip(min=0)
        worst_and_best = accuracies.argsort(kind="stable")[[0, -1]]
        standard_error = np.sqrt(variances[worst_and_best].sum())
        return float(np.ptp(accuracies)), float(standard_error)

    def expected_from_class(self, values: Floats) -> Floats:
        """Replace each row's value (rows,) by the mean of its class over all groups.

        What differences that leaves between the groups are case mix: they come from the groups' shares of the classes.
        """
        expected = np.zeros(len(values))
        for recall in self.recalls:
            if recall.members.counts.any():
                expected[self.labels == recall.label] = recall.members.pooled_rate(values)
        return expected

    def table(self, outcomes: Outcomes) -> pd.DataFrame:
        """Return one row for each group, with its size, and each of `RATES` with its 95% interval."""
        known = {rate.name: rate for rate in self.rates}
        columns: dict[str, pd.Index | Ints | Floats | float] = {"group": self.names, "people": self.group_sizes}
        for name in RATES:
            if name not in known:
                columns |= dict.fromkeys([name, f"{name}_low", f"{name}_high"], np.nan)
                continue
            rates = known[name].by_group(outcomes)
            low, high = wilson(rates, known[name].members.counts)
            columns |= {name: rates, f"{name}_low": low, f"{name}_high": high}
        return pd.DataFrame(columns)

    def rate_records(self, outcomes: Outcomes) -> list[dict[str, Any]]:
        """List each group's recall in each class, and then its overall rates, with their 95% intervals."""
        overall = [rate for rate in self.rates if rate.label is None]
        records = []
        for rate in (*self.recalls, *overall):
            values = rate.by_group(outcomes)
            low, high = wilson(values, rate.members.counts)
            for number, name in enumerate(self.names):
                record = {
                    "group": name,
                    "rate": rate.name,
                    "label": rate.label,
                    "people": int(rate.members.counts[number]),
                    "value": values[number],
                    "low": low[number],
                    "high": high[number],
                }
                records.append(record)
        return records

    def pairs(self, outcomes: Outcomes) -> pd.DataFrame:
        """Return one row for each rate and pair of groups: `group` less `other`, with its own 95% interval."""
        first, second = self.paired
        parts = []
        for rate in self.rates:
            rates = rate.by_group(outcomes)
            difference, low, high = differences(rates, wilson(rates, rate.members.counts), first, second)
            columns = {
                "rate": rate.name,
                "group": self.names[first],
                "other": self.names[second],
                "difference": difference,
                "low": low,
                "high": high,
                "label": np.nan if rate.label is None else rate.label,
            }
            parts.append(pd.DataFrame(columns))
        return pd.concat(parts, ignore_index=True)


def widest_range(rates: Sequence[Floats]) -> Floats:
    """Return the largest range over the groups among several rates, each (groups,) or (shuffles, groups)."""
    ranges = [np.nanmax(by_group, axis=-1) - np.nanmin(by_group, axis=-1) for by_group in rates]
    return np.asarray(np.max(ranges, axis=0))
