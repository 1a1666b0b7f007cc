"""Rates by sensitive group, the gaps between them, and whether a gap exceeds chance."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.arrays import Classes, Floats, Ints
from analysis.fairness.rates import Members, differences
from analysis.intervals import holm, wilson

MEASURES = {
    "accuracy": ("accuracy",),
    "demographic_parity": ("selection_rate",),
    "equalised_odds": ("true_positive_rate", "false_positive_rate"),
}
RATES = tuple(rate for rates in MEASURES.values() for rate in rates)
DETECTED, UNDETECTED, INESTIMABLE = "detected", "not detected", "not estimable"
PAIR = ["rate", "group", "other", "difference", "low", "high"]
GAP = ["attribute", "measure", "gap", "chance", "p_value", "p_holm", "verdict", *PAIR]
SHUFFLES, LEVEL = 1999, 0.05
PAIRED_GROUPS = 50  # of an attribute; the largest ones
SOLID_GROUP = 10  # people; a smaller group's luck would steer a search


@dataclass(frozen=True)
class Outcomes:
    """(rows,): each row's share of held-out predictions that are correct, and that name the positive class."""

    correct: Floats
    selected: Floats

    @classmethod
    def of(cls, predicted: Classes, labels: Ints, positive: int | None) -> "Outcomes":
        """From predictions (..., rows), where −1 stands for none."""
        flat = predicted.reshape(-1, len(labels))
        made = (flat >= 0).sum(axis=0)
        return cls((flat == labels).sum(axis=0) / made, (flat == positive).sum(axis=0) / made)

    def behind(self, rate: str) -> Floats:
        return self.correct if rate == "accuracy" else self.selected


@dataclass(frozen=True)
class Attribute:
    """Groups of people, with the members behind each rate. Without a positive class there is only accuracy."""

    names: pd.Index
    members: dict[str, Members]

    @classmethod
    def of(cls, groups: pd.Categorical, people: Ints, labels: Ints, positive: int | None) -> "Attribute":
        codes = np.asarray(groups.codes, np.int64)
        counted = {"accuracy": codes}
        if positive is not None:
            counted["selection_rate"] = codes
            counted["true_positive_rate"] = np.where(labels == positive, codes, -1)
            counted["false_positive_rate"] = np.where(labels != positive, codes, -1)
        size = len(groups.categories)
        return cls(groups.categories, {rate: Members.of(own, size, people) for rate, own in counted.items()})

    @property
    def measures(self) -> list[str]:
        return [measure for measure, rates in MEASURES.items() if rates[0] in self.members]

    def rates(self, rate: str, outcomes: Outcomes) -> Floats:
        return self.members[rate].rates(outcomes.behind(rate))

    def gap(self, measure: str, outcomes: Outcomes) -> float:
        """The largest difference between two groups in any rate of the measure; NaN if one has no two groups."""
        return float(_widest([self.rates(rate, outcomes) for rate in MEASURES[measure]]))

    def solid_gap(self, outcomes: Outcomes) -> tuple[float, float] | None:
        """The accuracy gap among groups of at least SOLID_GROUP people, and the binomial error of that difference."""
        counts = self.members["accuracy"].counts
        rates, counts = self.rates("accuracy", outcomes)[counts >= SOLID_GROUP], counts[counts >= SOLID_GROUP]
        if len(rates) < 2:
            return None
        ends = rates.argsort(kind="stable")[[0, -1]]
        return float(np.ptp(rates)), float(np.sqrt((rates * (1 - rates) / counts).clip(min=0)[ends].sum()))

    def test(self, measure: str, outcomes: Outcomes, rng: np.random.Generator) -> tuple[float, float]:
        """The mean gap under shuffled groups, and the p-value of the rates' spread. Each rate has its own shuffle.

        The spread weighs groups by their size. The gap itself would mostly test the luck of the smallest.
        """
        shuffled, excess = [], np.zeros(SHUFFLES)
        for rate in MEASURES[measure]:
            members, values = self.members[rate], outcomes.behind(rate)
            shuffled.append(members.shuffled_rates(values, SHUFFLES, rng))
            excess += members.spread(shuffled[-1], values) - members.spread(members.rates(values), values)
        return float(_widest(shuffled).mean()), float((1 + (excess >= -1e-7).sum()) / (1 + SHUFFLES))

    def table(self, outcomes: Outcomes) -> pd.DataFrame:
        """One row a group, with each rate and its interval."""
        columns = {"group": self.names, "people": self.members["accuracy"].counts}
        for rate in RATES:
            rates = self.rates(rate, outcomes) if rate in self.members else np.full(len(self.names), np.nan)
            low, high = wilson(rates, self.members.get(rate, self.members["accuracy"]).counts)
            columns |= {rate: rates, f"{rate}_low": low, f"{rate}_high": high}
        return pd.DataFrame(columns)

    def pairs(self, outcomes: Outcomes) -> pd.DataFrame:
        """One row a rate and pair of groups: `group` less `other`, with its interval."""
        largest = np.sort((-self.members["accuracy"].counts).argsort(kind="stable")[:PAIRED_GROUPS])
        first, second = (largest[side] for side in np.triu_indices(len(largest), 1))
        parts = []
        for rate, members in self.members.items():
            figures = differences(self.rates(rate, outcomes), members.counts, first, second)
            parts.append(
                pd.DataFrame(dict(zip(PAIR, (rate, self.names[first], self.names[second], *figures), strict=True)))
            )
        return pd.concat(parts, ignore_index=True)


def gaps(attributes: Mapping[str, Attribute], outcomes: Outcomes, rng: np.random.Generator) -> pd.DataFrame:
    """One row an attribute and measure, tested, with the pair of groups whose interval lies furthest from 0."""
    rows = []
    for name, attribute in attributes.items():
        pairs = attribute.pairs(outcomes).dropna()
        for measure in attribute.measures:
            row: dict[str, object] = {"attribute": name, "measure": measure}
            if not np.isnan(gap := attribute.gap(measure, outcomes)):
                row |= dict(
                    zip(("gap", "chance", "p_value"), (gap, *attribute.test(measure, outcomes, rng)), strict=True)
                )
                if len(own := pairs[pairs["rate"].isin(MEASURES[measure])]):
                    row |= own.iloc[int(np.maximum(own["low"], -own["high"]).argmax())]
            rows.append(row)
    table = pd.DataFrame(rows, columns=GAP)
    adjusted = holm(table["p_value"].to_numpy(float))
    verdicts = np.select([np.isnan(adjusted), adjusted <= LEVEL], [INESTIMABLE, DETECTED], UNDETECTED)
    return table.assign(p_holm=adjusted, verdict=verdicts)


def _widest(rates: Sequence[Floats]) -> Floats:
    """The largest range over the groups (last axis) among several rates."""
    known = [own[..., ~np.isnan(np.atleast_2d(own)[0])] for own in rates]
    if any(own.shape[-1] < 2 for own in known):
        return np.array(np.nan)
    return np.asarray(np.max([np.ptp(own, axis=-1) for own in known], axis=0))
