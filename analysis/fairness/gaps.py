"""Rates by sensitive group, the gaps between them, and whether a gap exceeds chance."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.arrays import Classes, Floats, Ints
from analysis.fairness.rates import NO_GROUP, Members, differences
from analysis.intervals import holm, wilson

# Each measure of fairness, with the rates that it wants to be equal between groups.
MEASURES = {
    "accuracy": ("accuracy",),
    "demographic_parity": ("selection_rate",),
    "equalised_odds": ("true_positive_rate", "false_positive_rate"),
}
RATES = ("accuracy", "selection_rate", "true_positive_rate", "false_positive_rate")

DETECTED = "detected"
UNDETECTED = "not detected"
INESTIMABLE = "not estimable"

PAIR = ["rate", "group", "other", "difference", "low", "high"]  # the columns of `Attribute.pairs`
GAP = ["attribute", "measure", "gap", "chance", "p_value", "p_holm", "verdict", *PAIR]  # the columns of `gaps`

SHUFFLES = 1999
LEVEL = 0.05  # the significance level, for all the gaps together
PAIRED_GROUPS = 50  # only this many of an attribute's largest groups are compared in pairs
SOLID_GROUP = 10  # people; a smaller group's luck would steer a search
ROUNDING = 1e-7  # a shuffle whose spread is this near to the real one reaches it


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
    def of(cls, predicted: Classes, labels: Ints, positive: int | None) -> "Outcomes":
        """Count the outcomes of predictions (..., rows), among which −1 stands for none, against labels (rows,)."""
        predictions = predicted.reshape(-1, len(labels))
        n_made = (predictions >= 0).sum(axis=0)
        n_correct = (predictions == labels).sum(axis=0)
        n_selected = (predictions == positive).sum(axis=0)
        return cls(correct=n_correct / n_made, selected=n_selected / n_made)

    def values_for(self, rate: str) -> Floats:
        """Return the values (rows,) of which one of `RATES` is the mean."""
        return self.correct if rate == "accuracy" else self.selected


@dataclass(frozen=True)
class Attribute:
    """The groups into which a sensitive column, or an intersection of several, divides people.

    Attributes
    ----------
    names : Index
        The names of the groups.
    members : dict
        The people who count towards each of `RATES`. Without a positive class there is only accuracy.
    """

    names: pd.Index
    members: dict[str, Members]

    @classmethod
    def of(cls, groups: pd.Categorical, people: Ints, labels: Ints, positive: int | None) -> "Attribute":
        """Find the members behind each rate, from each row's group, person and class, all (rows,)."""
        group_of_row = np.asarray(groups.codes, np.int64)
        counted_rows = {"accuracy": group_of_row}
        if positive is not None:
            counted_rows["selection_rate"] = group_of_row
            counted_rows["true_positive_rate"] = np.where(labels == positive, group_of_row, NO_GROUP)
            counted_rows["false_positive_rate"] = np.where(labels != positive, group_of_row, NO_GROUP)
        n_groups = len(groups.categories)
        members = {rate: Members.from_rows(counted, n_groups, people) for rate, counted in counted_rows.items()}
        return cls(groups.categories, members)

    @property
    def measures(self) -> list[str]:
        """Those of `MEASURES` whose rates are known."""
        return [measure for measure, rates in MEASURES.items() if rates[0] in self.members]

    @property
    def group_sizes(self) -> Ints:
        """The number of people in each group."""
        return self.members["accuracy"].counts

    def rates(self, rate: str, outcomes: Outcomes) -> Floats:
        """Return one of `RATES` for each group, NaN where no one in the group counts towards it."""
        return self.members[rate].rates(outcomes.values_for(rate))

    def gap(self, measure: str, outcomes: Outcomes) -> float:
        """Return the largest difference between two groups in any rate of the measure.

        It is NaN if one of the rates is known for fewer than two groups.
        """
        return float(_widest_range([self.rates(rate, outcomes) for rate in MEASURES[measure]]))

    def solid_gap(self, outcomes: Outcomes) -> tuple[float, float] | None:
        """Return the accuracy gap among the groups of at least `SOLID_GROUP` people, and its binomial standard error.

        Without two such groups the answer is None.
        """
        is_solid = self.group_sizes >= SOLID_GROUP
        accuracies = self.rates("accuracy", outcomes)[is_solid]
        if len(accuracies) < 2:
            return None
        variances = (accuracies * (1 - accuracies) / self.group_sizes[is_solid]).clip(min=0)
        worst_and_best = accuracies.argsort(kind="stable")[[0, -1]]
        standard_error = np.sqrt(variances[worst_and_best].sum())
        return float(np.ptp(accuracies)), float(standard_error)

    def test(self, measure: str, outcomes: Outcomes, rng: np.random.Generator) -> tuple[float, float]:
        """Test whether the groups differ in a measure, by shuffling them among people. Each rate has its own shuffle.

        The statistic is the rates' spread, which weighs groups by their size. The gap itself would mostly test the
        luck of the smallest.

        Parameters
        ----------
        measure : str
            One of `measures`.
        outcomes : Outcomes
            What each row's predictions came to.
        rng : Generator
            The source of the shuffles.

        Returns
        -------
        chance : float
            The mean gap under shuffled groups.
        p_value : float
            The share of the shuffles whose spread reaches the real one, which itself counts as one.
        """
        shuffled_by_rate = []
        excess_spread = np.zeros(SHUFFLES)
        for rate in MEASURES[measure]:
            members = self.members[rate]
            values = outcomes.values_for(rate)
            shuffled = members.shuffled_rates(values, SHUFFLES, rng)
            real_spread = members.spread(members.rates(values), values)
            excess_spread += members.spread(shuffled, values) - real_spread
            shuffled_by_rate.append(shuffled)

        chance = _widest_range(shuffled_by_rate).mean()
        n_reaching = (excess_spread >= -ROUNDING).sum()
        p_value = (1 + n_reaching) / (1 + SHUFFLES)
        return float(chance), float(p_value)

    def table(self, outcomes: Outcomes) -> pd.DataFrame:
        """Return one row for each group, with its size, and each of `RATES` with its 95% interval."""
        columns: dict[str, pd.Index | Ints | Floats] = {"group": self.names, "people": self.group_sizes}
        for rate in RATES:
            if rate in self.members:
                rates = self.rates(rate, outcomes)
                counts = self.members[rate].counts
            else:
                rates = np.full(len(self.names), np.nan)
                counts = self.group_sizes
            low, high = wilson(rates, counts)
            columns[rate] = rates
            columns[f"{rate}_low"] = low
            columns[f"{rate}_high"] = high
        return pd.DataFrame(columns)

    def pairs(self, outcomes: Outcomes) -> pd.DataFrame:
        """Return one row for each rate and pair of groups: `group` less `other`, with the 95% interval."""
        by_size = (-self.group_sizes).argsort(kind="stable")
        largest = np.sort(by_size[:PAIRED_GROUPS])
        upper_rows, upper_columns = np.triu_indices(len(largest), 1)
        first = largest[upper_rows]
        second = largest[upper_columns]

        parts = []
        for rate, members in self.members.items():
            difference, low, high = differences(self.rates(rate, outcomes), members.counts, first, second)
            columns = {
                "rate": rate,
                "group": self.names[first],
                "other": self.names[second],
                "difference": difference,
                "low": low,
                "high": high,
            }
            parts.append(pd.DataFrame(columns))
        return pd.concat(parts, ignore_index=True)


def gaps(attributes: Mapping[str, Attribute], outcomes: Outcomes, rng: np.random.Generator) -> pd.DataFrame:
    """Measure and test the gap of every attribute in every measure, with Holm's correction over all the tests.

    Parameters
    ----------
    attributes : mapping of str to Attribute
        The attributes by name.
    outcomes : Outcomes
        What each row's predictions came to.
    rng : Generator
        The source of the shuffles.

    Returns
    -------
    DataFrame
        One row for each attribute and measure, with the columns `GAP`. The columns `PAIR` among them are of the pair
        of groups whose interval lies furthest from 0.

    Examples
    --------
    A model that is right about all of 20 women and half of 20 men:

    >>> labels = np.ones(40, int)
    >>> predicted = np.repeat([1, 1, 0], [20, 10, 10])
    >>> sex = Attribute.of(pd.Categorical(np.repeat(["f", "m"], 20)), np.arange(40), labels, None)
    >>> table = gaps({"sex": sex}, Outcomes.of(predicted, labels, None), np.random.default_rng(0))
    >>> table[["attribute", "measure", "gap", "verdict"]]
      attribute   measure  gap   verdict
    0       sex  accuracy  0.5  detected
    """
    rows = []
    for name, attribute in attributes.items():
        pairs = attribute.pairs(outcomes).dropna()
        for measure in attribute.measures:
            row: dict[str, object] = {"attribute": name, "measure": measure}
            gap = attribute.gap(measure, outcomes)
            if not np.isnan(gap):
                chance, p_value = attribute.test(measure, outcomes, rng)
                row |= {"gap": gap, "chance": chance, "p_value": p_value}
                row |= _clearest_pair(pairs, measure)
            rows.append(row)

    table = pd.DataFrame(rows, columns=GAP)
    p_holm = holm(table["p_value"].to_numpy(float))
    verdicts = np.select([np.isnan(p_holm), p_holm <= LEVEL], [INESTIMABLE, DETECTED], default=UNDETECTED)
    return table.assign(p_holm=p_holm, verdict=verdicts)


def _clearest_pair(pairs: pd.DataFrame, measure: str) -> dict[str, object]:
    """Return the cells of that pair, in any rate of the measure, whose interval lies furthest from 0; or no cells."""
    candidates = pairs[pairs["rate"].isin(MEASURES[measure])]
    if candidates.empty:
        return {}
    distance_from_zero = np.maximum(candidates["low"], -candidates["high"])
    clearest = candidates.iloc[int(distance_from_zero.argmax())]
    return {column: clearest[column] for column in PAIR}


def _widest_range(rates: Sequence[Floats]) -> Floats:
    """Return the largest range over the groups among several rates, each (groups,) or (shuffles, groups).

    It is NaN if one of the rates is known for fewer than two groups.
    """
    ranges = []
    for by_group in rates:
        # A group that has no rate has none in any shuffle, so the first one tells.
        is_known = ~np.isnan(np.atleast_2d(by_group)[0])
        if is_known.sum() < 2:
            return np.array(np.nan)
        ranges.append(np.ptp(by_group[..., is_known], axis=-1))
    return np.asarray(np.max(ranges, axis=0))
