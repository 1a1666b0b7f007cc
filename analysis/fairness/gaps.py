"""The gaps between sensitive groups: whether each exceeds chance, and whether it is more than case mix."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from analysis.fairness.attribute import PAIR_COLUMNS, WITHIN_CLASSES, Attribute, Outcomes, Rate, widest_range
from analysis.fairness.equal_rates import compare_rates
from analysis.fairness.rates import differences
from analysis.intervals import clopper_pearson, holm

DETECTED = "detected"
UNDETECTED = "not detected"
INESTIMABLE = "not estimable"

GAP_COLUMNS = [
    *("attribute", "measure", "gap", "chance", "p_value", "p_holm", "verdict"),
    *PAIR_COLUMNS,
    *("group_rate", "other_rate", "case_mix", "beyond_case_mix"),
]

LEVEL = 0.05  # how often any verdict may be a false alarm, and how often any of the intervals may miss

Cells = dict[str, Any]  # of one gap, by column
Sample = tuple[Mapping[str, Attribute], Outcomes]  # the attributes of some rows by name, and those rows' outcomes


def gaps(samples: Sequence[Sample], rng: np.random.Generator) -> list[pd.DataFrame]:
    """Measure and test the gap of every attribute in every measure. Tests and intervals are adjusted for them all.

    Parameters
    ----------
    samples : sequence of (mapping of str to Attribute, Outcomes)
        For each set of rows, such as the held-out and the test rows: its attributes by name, and its outcomes.
    rng : Generator
        The source of the shuffles.

    Returns
    -------
    list of DataFrame
        For each sample, one row for each attribute and measure, with `GAP_COLUMNS`. From `rate` to `case_mix` they
        describe the pair of groups whose interval lies furthest from 0.

    Examples
    --------
    A model that finds half of the ill, and never errs on the well. Only men are ill, so its accuracy is lower for them:

    >>> labels = np.repeat([0, 1], [60, 40])
    >>> predicted = np.repeat([0, 1], [80, 20])
    >>> sex = Attribute.from_groups(pd.Categorical(np.repeat(["f", "m"], 50)), np.arange(100), labels, None)
    >>> outcomes = Outcomes.from_predictions(predicted, labels, None)
    >>> [table] = gaps([({"sex": sex}, outcomes)], np.random.default_rng(0))
    >>> table[["measure", "gap", "verdict", "case_mix", "beyond_case_mix"]]
              measure  gap       verdict  case_mix  beyond_case_mix
    0        accuracy  0.4      detected       0.4            False
    1  equalised_odds  0.0  not detected       NaN            False
    """
    measures = [name for attributes, _ in samples for attribute in attributes.values() for name in attribute.measures]
    # An overall rate is tested twice: as it is, and beyond case mix. Intervals get the level of the strictest test.
    n_tests = sum(1 if measure == WITHIN_CLASSES else 2 for measure in measures)
    rows_by_sample = []
    for attributes, outcomes in samples:
        rows = []
        for name, attribute in attributes.items():
            for measure in attribute.measures:
                cells = _gap_cells(attribute, measure, outcomes, LEVEL / n_tests, rng)
                rows.append({"attribute": name, "measure": measure, **cells})
        rows_by_sample.append(rows)

    _add_verdicts([row for rows in rows_by_sample for row in rows])
    return [pd.DataFrame(rows, columns=GAP_COLUMNS) for rows in rows_by_sample]


def _add_verdicts(rows: list[Cells]) -> None:
    """Complete the rows, with Holm's correction over the tests of the gaps and those beyond case mix together."""
    p_values = np.array([[row.get("p_value", np.nan), row.get("p_beyond_case_mix", np.nan)] for row in rows])
    adjusted = holm(p_values.ravel()).reshape(-1, 2)
    for row, (p_holm, p_holm_beyond) in zip(rows, adjusted.tolist(), strict=True):
        is_detected = p_holm <= LEVEL
        row["p_holm"] = p_holm
        row["verdict"] = DETECTED if is_detected else UNDETECTED
        if np.isnan(p_holm):
            row["verdict"] = INESTIMABLE
        row["beyond_case_mix"] = is_detected and (row["measure"] == WITHIN_CLASSES or p_holm_beyond <= LEVEL)


def _gap_cells(
    attribute: Attribute, measure: str, outcomes: Outcomes, miss_rate: float, rng: np.random.Generator
) -> Cells:
    """Return what can be said of one gap before it is set among the others. One that is not estimable has no cells."""
    gap = attribute.gap(measure, outcomes)
    if np.isnan(gap):
        return {}

    rates = attribute.measures[measure]
    tests = []
    for rate in rates:
        values = rate.values(outcomes)
        pooled = rate.members.pooled_rate(values)
        tests.append(compare_rates(rate.members, values, np.full(len(values), pooled * (1 - pooled)), rng))
    least_p_value = np.fmin.reduce([test.p_value for test in tests])  # NaN only if no rate could be tested
    cells = {
        "gap": gap,
        "chance": widest_range([test.shuffled_rates for test in tests]).mean(),
        # Bonferroni's bound over the classes holds even where one person has rows in several.
        "p_value": float(np.minimum(1.0, len(tests) * least_p_value)),
    }
    if measure != WITHIN_CLASSES:
        cells["p_beyond_case_mix"] = _p_beyond_case_mix(attribute, rates[0], outcomes, rng)
    return cells | _clearest_pair(attribute, rates, outcomes, miss_rate)


def _p_beyond_case_mix(attribute: Attribute, rate: Rate, outcomes: Outcomes, rng: np.random.Generator) -> float:
    """Test whether the groups differ in an overall rate once each row is compared with the mean of its class."""
    values = rate.values(outcomes)
    expected = attribute.expected_from_class(values)
    return compare_rates(rate.members, values - expected, expected * (1 - expected), rng).p_value


def _clearest_pair(attribute: Attribute, rates: list[Rate], outcomes: Outcomes, miss_rate: float) -> Cells:
    """Return the cells of that pair of groups, in any of the rates, whose interval lies furthest from 0.

    The data pick it, so the `miss_rate` is shared among all the candidates. Their intervals then hold at once.
    """
    first, second = attribute.paired
    miss_rate_of_one = miss_rate / (len(first) * len(rates))
    candidates = []
    for rate in rates:
        by_group = rate.by_group(outcomes)
        intervals = clopper_pearson(by_group, rate.members.counts, miss_rate_of_one)
        difference, low, high = differences(by_group, intervals, first, second)
        if np.isnan(difference).all():
            continue
        pair = np.nanargmax(np.maximum(low, -high))
        cells = {
            "rate": rate.name,
            "group": attribute.names[first[pair]],
            "other": attribute.names[second[pair]],
            "difference": difference[pair],
            "low": low[pair],
            "high": high[pair],
            "group_rate": by_group[first[pair]],
            "other_rate": by_group[second[pair]],
        }
        if rate.label is None:
            expected = rate.members.rates(attribute.expected_from_class(rate.values(outcomes)))
            cells["case_mix"] = expected[first[pair]] - expected[second[pair]]
        else:
            cells["label"] = rate.label
        candidates.append(cells)
    return max(candidates, key=lambda cells: max(cells["low"], -cells["high"]), default={})
