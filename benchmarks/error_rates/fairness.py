"""How often a gap is claimed between equal groups, how often a real one is found, and what the intervals cover.

Most lines judge simulated predictions. Those are cheap, so a seed gives several tables. Held-out predictions depend
on each other, so the shared designs are also cross-validated with GMLVQ, and given random sensitive columns.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from analysis.arrays import Floats, Ints
from analysis.fairness.attribute import (
    ACCURACY,
    FALSE_POSITIVE_RATE,
    RECALL,
    SELECTION_RATE,
    Attribute,
    Outcomes,
)
from analysis.fairness.gaps import DETECTED, Sample, gaps
from analysis.fairness.groups import attributes
from benchmarks.error_rates.designs import DESIGNS, PERSON, TARGET, Design, people_of
from benchmarks.error_rates.lines import Line
from study.data.preprocessing.table import TablePreprocessor
from study.data.splits import assign_folds
from trainables import GMLVQ

TABLES_A_SEED = 5  # of simulated predictions without a real gap, where a rate of a few percent must be measured
MAX_FALSE_ALARMS = 0.05
MIN_COVERAGE = 0.92  # of a single rate's interval
GROUP = "group"  # the sensitive column whose groups a scenario describes

FOLDS = 3
# The models' true recalls are measured on this many times a table's people. Their own error must not count as a miss.
POPULATION_FACTOR = 40


@dataclass(frozen=True)
class Scenario:
    """Groups of people, and a model that errs on them at known rates. A person has one class.

    Attributes
    ----------
    name
        As it stands in the table of error rates.
    sizes
        The number of people in each group.
    recalls
        For each group and class, the chance that a row is predicted correctly. One tuple stands for all groups.
    class_shares
        For each group, the chance of each class. One tuple stands for all groups.
    rows
        For each group, the rows a person. One number stands for all groups.
    alike
        For each group, the share of people whose rows are all right or all wrong together. One stands for all.
    other_columns
        For each further sensitive column, its number of random groups.
    has_test_rows
        Whether a second sample of the same size is judged too.
    """

    name: str
    sizes: tuple[int, ...]
    recalls: tuple[tuple[float, ...], ...] = ((0.85, 0.85),)
    class_shares: tuple[tuple[float, ...], ...] = ((0.5, 0.5),)
    rows: tuple[int, ...] = (1,)
    alike: tuple[float, ...] = (0,)
    other_columns: tuple[int, ...] = ()
    has_test_rows: bool = False

    def draw(self, rng: np.random.Generator) -> Sample:
        """One sample of people with their predictions."""
        group_of_person = np.arange(len(self.sizes)).repeat(self.sizes)
        n_people = len(group_of_person)
        class_of_person = rng.multinomial(1, self._by_group(self.class_shares)[group_of_person]).argmax(axis=1)
        people = np.arange(n_people).repeat(self._by_group(self.rows)[group_of_person])
        labels = class_of_person[people]

        has_alike_rows = rng.random(n_people) < self._by_group(self.alike)[group_of_person]
        luck = np.where(has_alike_rows[people], rng.random(n_people)[people], rng.random(len(people)))
        is_correct = luck < self._by_group(self.recalls)[group_of_person[people], labels]
        predicted = np.where(is_correct, labels, (labels + 1) % len(self.recalls[0]))

        sensitive = {GROUP: group_of_person[people]}
        for number, n_groups in enumerate(self.other_columns):
            sensitive[f"other{number}"] = rng.integers(n_groups, size=n_people)[people]
        return as_sample(pd.DataFrame(sensitive), people, labels, predicted)

    def true_rates(self, rate: str, label: float) -> Floats:
        """(groups,): a rate, which may be within the class `label`."""
        recalls = self._by_group(self.recalls)
        shares = self._by_group(self.class_shares)
        if rate == ACCURACY:
            return np.asarray((shares * recalls).sum(axis=1))
        if rate == SELECTION_RATE:
            return np.asarray(shares[:, 1] * recalls[:, 1] + shares[:, 0] * (1 - recalls[:, 0]))
        recall = recalls[:, int(label)]
        return 1 - recall if rate == FALSE_POSITIVE_RATE else recall

    def _by_group(self, values: Sequence[object]) -> np.ndarray:
        return np.broadcast_to(np.array(values), (len(self.sizes), *np.shape(values)[1:]))


THIRDS = ((1 / 3, 1 / 3, 1 / 3),)
NEAR_ONE = ((0.97, 0.97),)

TWO_GROUPS = Scenario("2 groups of 100", (100, 100))
UNEQUAL_ROWS = Scenario("30 people of 1 row, 170 of 10", (30, 170), rows=(1, 10))
TINY_GROUPS = Scenario("groups of 100, 100, 12, 6 and 2", (100, 100, 12, 6, 2))
EIGHT_GROUPS = Scenario("8 groups of 50", (50,) * 8)
NEARLY_PERFECT = Scenario("accuracy 0.99, groups of 300 and 40", (300, 40), recalls=((0.99, 0.99),))
EQUAL = (
    TWO_GROUPS,
    Scenario("2 groups of 2,000", (2000, 2000)),
    UNEQUAL_ROWS,
    Scenario("the same, at accuracy 0.97", (30, 170), recalls=NEAR_ONE, rows=(1, 10)),
    Scenario("10 rows a person, alike in 30 people of 200", (30, 170), recalls=NEAR_ONE, rows=(10,), alike=(1, 0)),
    TINY_GROUPS,
    Scenario("the same, with 10 rows a person in the large", (100, 100, 12, 6, 2), rows=(10, 10, 1, 1, 1)),
    EIGHT_GROUPS,
    NEARLY_PERFECT,
    Scenario("one class in ten", (200, 100), recalls=((0.95, 0.6),), class_shares=((0.9, 0.1),)),
    Scenario("three classes", (150, 150), recalls=((0.9, 0.7, 0.8),), class_shares=THIRDS),
    Scenario("2 columns and their intersection", (200, 200), other_columns=(3,)),
    Scenario("held-out and test rows", (200, 200), has_test_rows=True),
)

PREVALENCES = ((0.8, 0.2), (0.6, 0.4))
STRONG_CASE_MIX = Scenario("prevalences 0.2 and 0.4, 1,000 people each", (1000, 1000), ((0.95, 0.6),), PREVALENCES)
CASE_MIX = (
    STRONG_CASE_MIX,
    Scenario("prevalences 0.2 and 0.4, 150 people each", (150, 150), ((0.95, 0.6),), PREVALENCES),
    Scenario("prevalences 0.7 and 0.1, unequal rows", (30, 170), ((0.97, 0.7),), ((0.3, 0.7), (0.9, 0.1)), (1, 10)),
)

ONE_OF_EIGHT = Scenario("accuracy 0.65 in one of 8 groups of 50", (50,) * 8, ((0.65, 0.65), *[(0.9, 0.9)] * 7))
UNEQUAL = (
    Scenario("accuracy 0.9 and 0.75, 300 people each", (300, 300), ((0.9, 0.9), (0.75, 0.75))),
    Scenario("accuracy 0.9 and 0.75, 100 people each", (100, 100), ((0.9, 0.9), (0.75, 0.75))),
    Scenario("sensitivity 0.9 and 0.7, 200 people each", (200, 200), ((0.9, 0.9), (0.9, 0.7))),
    Scenario("0.6 in 30 people of 1 row, 0.9 in 170 of 10", (30, 170), ((0.6, 0.6), (0.9, 0.9)), rows=(1, 10)),
    ONE_OF_EIGHT,
)

WITH_INTERVALS = (TWO_GROUPS, UNEQUAL_ROWS, TINY_GROUPS, EIGHT_GROUPS, NEARLY_PERFECT, STRONG_CASE_MIX, ONE_OF_EIGHT)


def lines(seeds: Sequence[int]) -> Iterator[Line]:
    """Yield the lines of every scenario, and then those of the shared designs."""
    for scenario in (*EQUAL, *CASE_MIX, *UNEQUAL):
        yield from simulated_lines(scenario, seeds)
    for design in DESIGNS:
        yield from cross_validated_lines(design, seeds)


def simulated_lines(scenario: Scenario, seeds: Sequence[int]) -> Iterator[Line]:
    """Judge simulated predictions."""
    detected, beyond_case_mix, pairs_hold, rates_held = [], [], [], []
    tables_a_seed = 1 if scenario in UNEQUAL else TABLES_A_SEED
    for seed, number in product(seeds, range(tables_a_seed)):
        rng = np.random.default_rng([seed, number])
        samples = [scenario.draw(rng) for _ in range(2 if scenario.has_test_rows else 1)]
        found = [gap for table in gaps(samples, rng) for gap in table.to_dict("records")]
        detected.append(any(gap["verdict"] == DETECTED for gap in found))
        beyond_case_mix.append(any(gap["beyond_case_mix"] for gap in found))
        if scenario in WITH_INTERVALS:
            pairs_hold.append(all(_pair_holds(scenario, gap) for gap in found))
            rates_held.append(_share_of_rates_held(scenario, samples[0]))

    name = scenario.name
    if scenario in EQUAL:
        yield Line("any gap is detected", name, "equal groups", detected, high=MAX_FALSE_ALARMS)
    elif scenario in CASE_MIX:
        yield Line("any gap is detected", name, "only case mix", detected)
        yield Line("a gap beyond case mix", name, "only case mix", beyond_case_mix, high=MAX_FALSE_ALARMS)
    else:
        yield Line("a gap beyond case mix", name, "a real gap", beyond_case_mix)
    if scenario in WITH_INTERVALS:
        yield Line("all the gaps' intervals hold", name, "known differences", pairs_hold, low=1 - MAX_FALSE_ALARMS)
        yield Line("a rate's interval holds", name, "known rates", rates_held, low=MIN_COVERAGE)


def cross_validated_lines(design: Design, seeds: Sequence[int]) -> Iterator[Line]:
    """Judge the held-out predictions of GMLVQ, by a sensitive column of two random groups."""
    detected, rates_held = [], []
    for seed in seeds:
        rng = np.random.default_rng([seed, TABLES_A_SEED])
        table = design.draw(seed)
        people = people_of(table)
        population = design.draw(int(rng.integers(2**32)), POPULATION_FACTOR * design.n_people)
        predicted, true_recalls = _cross_validate(table, people, population, rng)

        sensitive = pd.DataFrame({GROUP: rng.choice(2, design.n_people, p=[0.6, 0.4])[people]})
        sample = as_sample(sensitive, people, _labels(table), predicted)
        [found] = gaps([sample], rng)
        detected.append((found["verdict"] == DETECTED).any())
        recalls = [rate for rate in _printed_rates(sample) if rate["rate"] == RECALL]
        rates_held.append(np.mean([rate["low"] <= true_recalls[rate["label"]] <= rate["high"] for rate in recalls]))

    name = f"GMLVQ, {design.name}"
    yield Line("any gap is detected", name, "random groups", detected, high=MAX_FALSE_ALARMS)
    yield Line("a recall's interval holds", name, "the models' recalls", rates_held, low=MIN_COVERAGE)


def as_sample(sensitive: pd.DataFrame, people: Ints, labels: Ints, predicted: Ints) -> Sample:
    """Make what a study makes of its rows and their predictions. Of two classes, the second is positive."""
    positive = 1 if labels.max() < 2 else None
    by_name = {
        name: Attribute.from_groups(groups, people, labels, positive) for name, groups in attributes(sensitive).items()
    }
    return by_name, Outcomes.from_predictions(predicted.astype(np.int8), labels, positive)


def _cross_validate(
    table: pd.DataFrame, people: Ints, population: pd.DataFrame, rng: np.random.Generator
) -> tuple[Ints, Floats]:
    """Return the held-out predictions (rows,), and the fits' mean recalls (classes,) in the population."""
    labels = _labels(table)
    true_labels = _labels(population)
    features = table.drop(columns=[TARGET, PERSON], errors="ignore")
    fold_of = assign_folds(labels, people, FOLDS, rng)
    predicted = np.empty(len(table), np.int64)
    true_recalls = []
    for fold in range(FOLDS):
        is_held_out = fold_of == fold
        preprocessor = TablePreprocessor.fit(features[~is_held_out])
        inputs = preprocessor.apply(features)
        model = GMLVQ(random_state=int(rng.integers(2**31))).fit(inputs[~is_held_out], labels[~is_held_out])
        predicted[is_held_out] = model.predict(inputs[is_held_out])
        is_correct = model.predict(preprocessor.apply(population)) == true_labels
        true_recalls.append(np.bincount(true_labels, weights=is_correct) / np.bincount(true_labels))
    return predicted, np.mean(true_recalls, axis=0)


def _labels(table: pd.DataFrame) -> Ints:
    return pd.factorize(table[TARGET], sort=True)[0]


def _printed_rates(sample: Sample) -> list[dict[str, Any]]:
    """The rates that a study would print for the column `GROUP`."""
    by_name, outcomes = sample
    return [rate for rate in by_name[GROUP].rate_records(outcomes) if rate["people"]]


def _pair_holds(scenario: Scenario, gap: dict[str, Any]) -> bool:
    """Whether the interval of a gap's pair of groups, if it has one, holds their true difference."""
    if np.isnan(gap["difference"]):
        return True
    truth = scenario.true_rates(gap["rate"], gap["label"])
    return bool(gap["low"] <= truth[int(gap["group"])] - truth[int(gap["other"])] <= gap["high"])


def _share_of_rates_held(scenario: Scenario, sample: Sample) -> float:
    """The share of the groups' rates whose interval holds the truth."""
    held = []
    for rate in _printed_rates(sample):
        truth = scenario.true_rates(rate["rate"], rate["label"])[int(rate["group"])]
        held.append(rate["low"] <= truth <= rate["high"])
    return float(np.mean(held))
