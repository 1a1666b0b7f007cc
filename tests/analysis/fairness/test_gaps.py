import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics
from numpy.random import default_rng
from scipy.stats import binomtest
from sklearn.metrics import accuracy_score, recall_score

from analysis.fairness import groups
from analysis.fairness.attribute import Attribute, Outcomes
from analysis.fairness.gaps import DETECTED, INESTIMABLE, UNDETECTED, gaps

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
    return {name: Attribute.from_groups(grouped, people, labels, positive) for name, grouped in found.items()}


def gap_table(sensitive, labels, predicted, people=None, positive=1, seed=0):
    attributes = attributes_of(sensitive, labels, people, positive)
    [table] = gaps([(attributes, Outcomes.from_predictions(predicted, labels, positive))], default_rng(seed))
    return table


def rows_with(counts):
    """Each row's group, class and prediction, from the number of rows of each such triple."""
    groups, labels, predicted = zip(*counts, strict=True)
    sizes = list(counts.values())
    return {"sex": np.repeat(groups, sizes)}, np.repeat(labels, sizes), np.repeat(predicted, sizes)


# Both groups have a specificity of 0.9 and a sensitivity of 0.5, but 20% of one are ill and 60% of the other.
CASE_MIX = {("f", 0, 0): 360, ("f", 0, 1): 40, ("f", 1, 1): 50, ("f", 1, 0): 50}
CASE_MIX |= {("m", 0, 0): 180, ("m", 0, 1): 20, ("m", 1, 1): 150, ("m", 1, 0): 150}
# Half of both groups are ill, and the accuracy is 0.9 for one and 0.6 for the other.
REAL_GAP = {("f", 0, 0): 90, ("f", 0, 1): 10, ("f", 1, 1): 90, ("f", 1, 0): 10}
REAL_GAP |= {("m", 0, 0): 60, ("m", 0, 1): 40, ("m", 1, 1): 60, ("m", 1, 0): 40}


@pytest.mark.parametrize("seed", range(3))
def test_rates_and_gaps_equal_fairlearns(seed):
    labels, predicted = default_rng(seed).integers(0, 2, (2, 300))
    sensitive = pd.DataFrame({"sex": default_rng(seed + 10).choice(["f", "m"], 300), "site": list("abc") * 100})
    attributes = attributes_of(sensitive, labels)
    outcomes = Outcomes.from_predictions(predicted, labels, 1)
    [table] = gaps([(attributes, outcomes)], default_rng(0))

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
    sensitive = {"sex": list("fffmmm" * 2)}
    labels = np.array([0, 1, 1, 0, 0, 0] * 2)  # no man is positive
    by_group = attributes_of(sensitive, labels)["sex"].table(Outcomes.from_predictions(labels, labels, 1))
    assert by_group["true_positive_rate"].isna().tolist() == [False, True]
    assert gap_table(sensitive, labels, labels)["verdict"].tolist() == [UNDETECTED, UNDETECTED, INESTIMABLE]


def test_a_perfect_model_has_no_accuracy_gap_even_by_chance():
    labels = np.array([0, 1, 1, 0, 0, 0] * 2)
    table = gap_table({"sex": list("fffmmm" * 2)}, labels, labels)
    assert table.loc[0, ["gap", "chance", "p_value"]].tolist() == [0, 0, 1]


def test_groups_that_are_too_small_to_test_are_not_said_to_have_no_gap():
    labels = np.arange(60) % 2
    table = gap_table({"sex": ["f"] * 57 + ["m"] * 3}, labels, labels)
    assert set(table["verdict"]) == {INESTIMABLE}


def test_a_single_group_has_no_estimable_gap():
    labels = np.array([0, 1, 1, 0, 0, 0])
    assert set(gap_table({"sex": ["f"] * 6}, labels, labels)["verdict"]) == {INESTIMABLE}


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


def test_unequal_shares_of_the_classes_give_gaps_that_are_only_case_mix():
    table = gap_table(*rows_with(CASE_MIX))
    assert table["verdict"].tolist() == [DETECTED, DETECTED, UNDETECTED]
    assert table["gap"].tolist() == pytest.approx([0.4 * 0.4, 0.4 * 0.4, 0])
    assert table["case_mix"][:2].tolist() == pytest.approx([0.16, -0.16])
    assert not table["beyond_case_mix"].any()


def test_a_gap_between_groups_with_the_same_classes_is_beyond_case_mix():
    table = gap_table(*rows_with(REAL_GAP))
    assert table["beyond_case_mix"].tolist() == [True, False, True]
    assert table.loc[0, ["group_rate", "other_rate", "case_mix"]].tolist() == pytest.approx([0.9, 0.6, 0])


def test_case_mix_can_hide_a_gap_that_the_rates_within_the_classes_show():
    # Men are recognised worse in both classes, but more of them are in the easy one.
    counts = {("f", 0, 0): 200, ("f", 1, 1): 400, ("f", 1, 0): 400}
    counts |= {("m", 0, 0): 560, ("m", 0, 1): 240, ("m", 1, 1): 40, ("m", 1, 0): 160}
    table = gap_table(*rows_with(counts)).set_index("measure")
    assert table.loc["accuracy", "gap"] == pytest.approx(0)
    assert table.loc["equalised_odds", "verdict"] == DETECTED


def test_of_three_classes_the_gap_names_the_one_that_a_group_is_failed_in():
    counts = {(sex, label, label): 50 for sex in "fm" for label in range(3)} | {("m", 1, 2): 50}
    within = gap_table(*rows_with(counts), positive=None).set_index("measure").loc["equalised_odds"]
    assert within[["verdict", "rate", "label", "difference"]].tolist() == [DETECTED, "recall", 1, 0.5]


def test_of_three_classes_one_that_a_single_group_has_does_not_hide_the_others():
    counts = {("f", 0, 0): 50, ("m", 0, 0): 25, ("m", 0, 1): 25, ("f", 1, 1): 9, ("m", 1, 1): 9, ("m", 2, 2): 9}
    within = gap_table(*rows_with(counts), positive=None).set_index("measure").loc["equalised_odds"]
    assert within[["gap", "verdict"]].tolist() == [0.5, DETECTED]


def test_each_groups_recalls_equal_scikit_learns():
    labels, predicted, sex = default_rng(0).integers(0, 3, (3, 200))
    attribute = attributes_of({"sex": sex}, labels, positive=None)["sex"]
    records = pd.DataFrame(attribute.rate_records(Outcomes.from_predictions(predicted, labels, None)))
    recalls = records.query("rate == 'recall'").pivot_table("value", "group", "label")
    expected = [recall_score(labels[sex == group], predicted[sex == group], average=None) for group in range(3)]
    np.testing.assert_allclose(recalls, expected)


def test_the_other_positive_class_changes_no_gap():
    sample = rows_with(CASE_MIX | {("m", 1, 1): 100})
    assert gap_table(*sample, positive=0)["gap"].tolist() == pytest.approx(gap_table(*sample)["gap"].tolist())


def test_the_clearest_pairs_interval_is_adjusted_for_all_gaps_and_pairs():
    counts = {("a", 0, 0): 45, ("a", 0, 1): 5, ("b", 0, 0): 40, ("b", 0, 1): 10, ("c", 0, 0): 20, ("c", 0, 1): 30}
    accuracy = gap_table(*rows_with(counts), positive=None).iloc[0]
    level = 1 - 0.05 / (3 * 3)  # three tests, and three pairs
    best = binomtest(45, 50).proportion_ci(level)
    worst = binomtest(20, 50).proportion_ci(level)
    assert accuracy[["group", "other"]].tolist() == ["a", "c"]
    assert accuracy["low"] == pytest.approx(0.5 - np.hypot(0.9 - best.low, worst.high - 0.4))


def test_a_second_sample_counts_in_the_adjustment():
    sensitive, labels, predicted = rows_with(REAL_GAP)
    sample = attributes_of(sensitive, labels), Outcomes.from_predictions(predicted, labels, 1)
    [alone] = gaps([sample], default_rng(0))
    beside_another, _ = gaps([sample, sample], default_rng(0))
    assert beside_another.loc[0, "p_value"] == alone.loc[0, "p_value"]
    assert beside_another.loc[0, "p_holm"] > alone.loc[0, "p_holm"]
    assert beside_another.loc[0, "low"] < alone.loc[0, "low"]


def test_the_solid_gap_passes_over_a_small_group():
    labels = np.ones(43, int)
    predicted = np.repeat([1, 1, 0, 0], [20, 10, 10, 3])
    sites = attributes_of({"site": np.repeat(["a", "b", "c"], [20, 20, 3])}, labels, positive=None)["site"]
    gap, standard_error = sites.solid_gap(Outcomes.from_predictions(predicted, labels, None))
    assert gap == 0.5
    assert standard_error == pytest.approx(np.sqrt(0.5 * 0.5 / 20))
