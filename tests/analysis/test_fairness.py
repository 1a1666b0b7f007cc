import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics
from scipy.stats import binomtest, chi2_contingency, entropy, fisher_exact
from sklearn.metrics import accuracy_score

from analysis import intervals
from analysis.fairness import gaps as fairness
from analysis.fairness import groups, rates
from analysis.fairness.gaps import Attribute, Outcomes
from analysis.fairness.representation import representation


def rng(seed=0):
    return np.random.default_rng(seed)


def judged(sensitive, labels, predicted, people=None, positive=1, seed=0):
    people = np.arange(len(labels)) if people is None else people
    found = groups.attributes(pd.DataFrame(sensitive))
    attributes = {name: Attribute.of(own, people, labels, positive) for name, own in found.items()}
    outcomes = Outcomes.of(predicted, labels, positive)
    return attributes, outcomes, fairness.gaps(attributes, outcomes, rng(seed))


@pytest.mark.parametrize("seed", range(3))
def test_rates_and_gaps_equal_fairlearns(seed):
    labels, predicted = rng(seed).integers(0, 2, (2, 300))
    sensitive = pd.DataFrame({"sex": rng(seed + 10).choice(["f", "m"], 300), "site": list("abc") * 100})
    attributes, outcomes, gaps = judged(sensitive, labels, predicted)
    theirs = {"accuracy": accuracy_score} | {rate: getattr(metrics, rate) for rate in fairness.RATES[1:]}
    for name, attribute in attributes.items():
        given = {"y_true": labels, "y_pred": predicted, "sensitive_features": sensitive[name.split(" × ")]}
        frame = metrics.MetricFrame(metrics=theirs, **given)
        np.testing.assert_allclose(attribute.table(outcomes)[list(theirs)], frame.by_group)
        expected = [metrics.demographic_parity_difference(**given), metrics.equalized_odds_difference(**given)]
        np.testing.assert_allclose(gaps.query("attribute == @name")["gap"], [frame.difference()["accuracy"], *expected])


def test_a_rate_without_a_denominator_is_not_estimable():
    labels = np.array([0, 1, 1, 0, 0, 0])
    attributes, outcomes, gaps = judged({"sex": list("fffmmm")}, labels, labels)
    assert attributes["sex"].table(outcomes)["true_positive_rate"].isna().tolist() == [False, True]
    assert gaps["verdict"].tolist() == ["not detected", "not detected", "not estimable"]
    assert gaps.loc[0, ["gap", "chance", "p_value"]].tolist() == [0, 0, 1]
    assert set(judged({"sex": ["f"] * 6}, labels, labels)[2]["verdict"]) == {"not estimable"}


def test_the_test_agrees_with_fisher_and_pearson():
    correct = np.repeat([1, 0, 1, 0], [27, 3, 20, 10])
    gaps = judged({"sex": np.repeat(["f", "m"], 30)}, np.ones(60, int), correct, positive=None)[2]
    assert gaps["p_value"][0] == pytest.approx(fisher_exact([[27, 3], [20, 10]]).pvalue, abs=0.015)
    table = np.array([[80, 20], [140, 60], [33, 7]])
    members = rates.Members.of(np.arange(3).repeat(table.sum(axis=1)), 3, np.arange(340))
    values = np.tile([1.0, 0], 3).repeat(table.ravel())
    assert members.spread(members.rates(values), values) == pytest.approx(chi2_contingency(table).statistic)


def test_drawn_tables_vary_as_shuffles_do():
    values, codes = rng().integers(0, 4, 235) / 3, np.arange(4).repeat([100, 100, 20, 15])
    members = rates.Members.of(codes, 5, np.arange(235))
    drawn = members.shuffled_rates(values, 4000, rng())
    shuffled = np.array([members.rates(rng(seed).permutation(values)) for seed in range(4000)])
    np.testing.assert_allclose(drawn.mean(axis=0), shuffled.mean(axis=0), atol=0.006)
    np.testing.assert_allclose(drawn.std(axis=0), shuffled.std(axis=0), rtol=0.05)


def test_intervals_equal_published_ones():
    low, high = intervals.wilson(np.array([7 / 20, 1]), np.array([20, 5]))
    for place, given in enumerate([(7, 20), (5, 5)]):
        assert (low[place], high[place]) == pytest.approx(binomtest(*given).proportion_ci(method="wilson"))
    # Newcombe's (1998) first example.
    found = rates.differences(np.array([56 / 70, 48 / 80]), np.array([70, 80]), np.array([0]), np.array([1]))
    assert np.ravel(found) == pytest.approx([0.2, 0.0524, 0.3339], abs=1e-4)
    assert intervals.holm(np.array([0.04, np.nan, 0.01, 0.03])) == pytest.approx(
        [0.06, np.nan, 0.03, 0.06], nan_ok=True
    )


def test_neither_repeats_nor_a_persons_further_rows_shrink_an_interval():
    labels, predicted = rng().integers(0, 2, (2, 80))
    sex, thrice = np.array(["f", "m"] * 40), np.arange(80).repeat(3)
    once = judged({"sex": sex}, labels, predicted)[2]
    pd.testing.assert_frame_equal(judged({"sex": sex}, labels, np.tile(predicted, (5, 1)))[2], once)
    pd.testing.assert_frame_equal(judged({"sex": sex[thrice]}, labels[thrice], predicted[thrice], thrice)[2], once)


@pytest.mark.parametrize(
    ("sizes", "accuracies", "runs", "least", "most"),
    [([100, 100, 20, 15], [0.9] * 4, 400, 0, 0.065), ([300, 300], [0.9, 0.75], 40, 0.9, 1)],
)
def test_gaps_are_called_real_when_they_are(sizes, accuracies, runs, least, most):
    group, called = np.arange(len(sizes)).repeat(sizes), []
    for seed in range(runs):
        correct = rng(seed).random(len(group)) < np.repeat(accuracies, sizes)
        gaps = judged({"g": group}, np.ones(len(group), int), correct.astype(int), positive=None, seed=seed + runs)[2]
        called.append(gaps["verdict"][0] == "detected")
    assert least <= np.mean(called) <= most


def test_unequal_base_rates_alone_break_parity_but_not_equalised_odds():
    sex = np.repeat(["f", "m"], 400)
    labels = np.repeat([1, 0, 1, 0], [80, 320, 240, 160])
    gaps = judged({"sex": sex}, labels, np.where(np.arange(800) % 5 > 0, labels, 1 - labels))[2]
    assert gaps["gap"].tolist() == pytest.approx([0, 0.6 * 0.4, 0])
    assert gaps["verdict"].tolist() == ["not detected", "detected", "not detected"]


def test_groups_keep_their_natural_order_and_cross():
    age = pd.Series([*range(1, 40), np.nan])
    assert groups.groups(age).categories.tolist() == ["1 to 10", "11 to 20", "21 to 29", "30 to 39", "(missing)"]
    assert groups.groups(groups.banded(age, [5, 30.5])).value_counts().to_dict() == {
        "under 5": 4,
        "5 to under 30.5": 26,
        "30.5 or more": 9,
        "(missing)": 1,
    }
    assert groups.groups(pd.Series([1000001.0, 1000002, 2])).categories.tolist() == ["2", "1000001", "1000002"]
    assert groups.groups(pd.Series(["a b", "a\N{NO-BREAK SPACE}b"])).categories.tolist() == ["a b"]
    crossed = groups.attributes(pd.DataFrame({"a": ["x", "y"], "b": [1, 0], "c": ["u", "u"]}))
    assert list(crossed) == ["a", "b", "c", "a × b", "a × c", "b × c", "a × b × c"]
    assert crossed["a × b × c"].tolist() == ["x × 1 × u", "y × 0 × u"]


def test_representation_of_known_prototypes():
    found = representation(
        groups.groups(pd.Series(["a", "a", "a", "b", None])), [np.array([0, 3, 4]), np.array([1, 2])]
    )
    assert found["prototype_share"] == pytest.approx([0.75, 0.25, np.nan], nan_ok=True)
    assert found["group_entropy"] == pytest.approx(entropy([1, 1]) / 2)
    assert found["random_entropy"] == pytest.approx(2 * 0.75 * 0.25 * np.log(2))
