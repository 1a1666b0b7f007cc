import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics
from numpy.random import default_rng
from scipy.stats import fisher_exact
from sklearn.metrics import accuracy_score

from analysis.fairness import groups
from analysis.fairness.gaps import DETECTED, INESTIMABLE, UNDETECTED, Attribute, Outcomes, gaps

FAIRLEARN_RATES = {
    "accuracy": accuracy_score,
    "selection_rate": metrics.selection_rate,
    "true_positive_rate": metrics.true_positive_rate,
    "false_positive_rate": metrics.false_positive_rate,
}


def attributes_of(sensitive, labels, people=None, positive=1):
    if people is None:
        people = np.arange(len(labels))
    found = groups.attributes(pd.DataFrame(sensitive))
    return {name: Attribute.of(grouped, people, labels, positive) for name, grouped in found.items()}


def gap_table(sensitive, labels, predicted, people=None, positive=1, seed=0):
    attributes = attributes_of(sensitive, labels, people, positive)
    return gaps(attributes, Outcomes.of(predicted, labels, positive), default_rng(seed))


def accuracy_gap(group_of_row, correct, seed=0):
    """The one row of the table where there is no positive class."""
    labels = np.ones(len(correct), int)
    return gap_table({"group": group_of_row}, labels, correct.astype(int), positive=None, seed=seed).iloc[0]


def share_detected(sizes, accuracies, runs):
    """How often simulated groups of these sizes and true accuracies are said to differ."""
    group_of_row = np.arange(len(sizes)).repeat(sizes)
    detected = []
    for seed in range(runs):
        correct = default_rng(seed).random(len(group_of_row)) < np.repeat(accuracies, sizes)
        detected.append(accuracy_gap(group_of_row, correct, seed + runs)["verdict"] == DETECTED)
    return np.mean(detected)


@pytest.mark.parametrize("seed", range(3))
def test_rates_and_gaps_equal_fairlearns(seed):
    labels, predicted = default_rng(seed).integers(0, 2, (2, 300))
    sensitive = pd.DataFrame({"sex": default_rng(seed + 10).choice(["f", "m"], 300), "site": list("abc") * 100})
    attributes = attributes_of(sensitive, labels)
    outcomes = Outcomes.of(predicted, labels, 1)
    table = gaps(attributes, outcomes, default_rng(0))

    assert list(attributes) == ["sex", "site", "sex × site"]
    for name, attribute in attributes.items():
        given = {"y_true": labels, "y_pred": predicted, "sensitive_features": sensitive[name.split(" × ")]}
        reference = metrics.MetricFrame(metrics=FAIRLEARN_RATES, **given)
        np.testing.assert_allclose(attribute.table(outcomes)[list(FAIRLEARN_RATES)], reference.by_group)
        expected_gaps = [
            reference.difference()["accuracy"],
            metrics.demographic_parity_difference(**given),
            metrics.equalized_odds_difference(**given),
        ]
        np.testing.assert_allclose(table.loc[table["attribute"] == name, "gap"], expected_gaps)


def test_a_rate_without_a_denominator_is_not_estimable():
    sensitive = {"sex": list("fffmmm")}
    labels = np.array([0, 1, 1, 0, 0, 0])  # no man is positive
    by_group = attributes_of(sensitive, labels)["sex"].table(Outcomes.of(labels, labels, 1))
    assert by_group["true_positive_rate"].isna().tolist() == [False, True]
    assert gap_table(sensitive, labels, labels)["verdict"].tolist() == [UNDETECTED, UNDETECTED, INESTIMABLE]


def test_a_perfect_model_has_no_accuracy_gap_even_by_chance():
    labels = np.array([0, 1, 1, 0, 0, 0])
    table = gap_table({"sex": list("fffmmm")}, labels, labels)
    assert table.loc[0, ["gap", "chance", "p_value"]].tolist() == [0, 0, 1]


def test_a_single_group_has_no_estimable_gap():
    labels = np.array([0, 1, 1, 0, 0, 0])
    assert set(gap_table({"sex": ["f"] * 6}, labels, labels)["verdict"]) == {INESTIMABLE}


def test_the_p_value_for_two_groups_agrees_with_fishers():
    correct = np.repeat([True, False, True, False], [27, 3, 20, 10])
    found = accuracy_gap(np.repeat(["f", "m"], 30), correct)
    assert found["p_value"] == pytest.approx(fisher_exact([[27, 3], [20, 10]]).pvalue, abs=0.015)


def test_repeats_do_not_shrink_an_interval():
    labels, predicted = default_rng(0).integers(0, 2, (2, 80))
    sensitive = {"sex": ["f", "m"] * 40}
    repeated = gap_table(sensitive, labels, np.tile(predicted, (5, 1)))
    pd.testing.assert_frame_equal(repeated, gap_table(sensitive, labels, predicted))


def test_a_persons_further_rows_do_not_shrink_an_interval():
    labels, predicted = default_rng(0).integers(0, 2, (2, 80))
    sex = np.array(["f", "m"] * 40)
    people = np.arange(80).repeat(3)
    three_rows_each = gap_table({"sex": sex[people]}, labels[people], predicted[people], people)
    pd.testing.assert_frame_equal(three_rows_each, gap_table({"sex": sex}, labels, predicted))


@pytest.mark.slow
def test_equal_groups_of_unequal_size_are_rarely_said_to_differ():
    assert share_detected([100, 100, 20, 15], [0.9] * 4, runs=400) <= 0.065


def test_a_real_gap_is_nearly_always_detected():
    assert share_detected([300, 300], [0.9, 0.75], runs=40) >= 0.9


def test_unequal_base_rates_alone_break_parity_but_not_equalised_odds():
    labels = np.repeat([1, 0, 1, 0], [80, 320, 240, 160])
    every_fifth = np.arange(800) % 5 == 0
    predicted = np.where(every_fifth, 1 - labels, labels)
    table = gap_table({"sex": np.repeat(["f", "m"], 400)}, labels, predicted)
    assert table["gap"].tolist() == pytest.approx([0, 0.6 * 0.4, 0])
    assert table["verdict"].tolist() == [UNDETECTED, DETECTED, UNDETECTED]


def test_the_solid_gap_passes_over_a_small_group():
    labels = np.ones(43, int)
    predicted = np.repeat([1, 1, 0, 0], [20, 10, 10, 3])
    sites = attributes_of({"site": np.repeat(["a", "b", "c"], [20, 20, 3])}, labels, positive=None)["site"]
    gap, standard_error = sites.solid_gap(Outcomes.of(predicted, labels, None))
    assert gap == 0.5
    assert standard_error == pytest.approx(np.sqrt(0.5 * 0.5 / 20))
