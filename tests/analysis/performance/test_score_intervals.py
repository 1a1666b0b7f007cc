import numpy as np
import pytest
from numpy.random import default_rng
from scipy import stats
from sklearn.metrics import balanced_accuracy_score

from analysis.intervals import wilson
from analysis.performance.score_intervals import (
    ScoredRows,
    cross_validation_interval,
    held_out_interval,
    is_above_chance,
)


def uneven_people():
    """Make 300 people with 1 to 8 rows of any class, and a model that is better on some people and on class 0."""
    rng = default_rng(0)
    people = np.arange(300).repeat(rng.integers(1, 9, 300))
    labels = (rng.random(len(people)) < 0.2).astype(int)
    correct = rng.random(len(people)) < rng.choice([0.4, 1.0], 300)[people] - 0.2 * labels
    return labels, people, correct.astype(float)


def plain_rows(n_rows, balanced=False):
    return ScoredRows(np.arange(n_rows) % 2, np.arange(n_rows), balanced)


def test_the_balanced_score_equals_scikit_learns():
    labels, people, correct = uneven_people()
    predicted = np.where(correct, labels, 1 - labels)
    assert ScoredRows(labels, people, True).score(correct) == pytest.approx(balanced_accuracy_score(labels, predicted))


@pytest.mark.parametrize("balanced", [False, True])
def test_the_error_is_the_spread_of_the_score_over_resampled_people(balanced):
    labels, people, correct = uneven_people()
    row_counts = default_rng(1).multinomial(300, np.full(300, 1 / 300), 4000)[:, people]
    parts = [labels == 0, labels == 1] if balanced else [labels >= 0]
    scores = np.mean([row_counts[:, part] @ correct[part] / row_counts[:, part].sum(axis=1) for part in parts], axis=0)
    assert ScoredRows(labels, people, balanced).resampling_error(correct) == pytest.approx(scores.std(), rel=0.03)


def test_the_error_of_a_difference_is_that_of_paired_outcomes():
    differences = np.repeat([1.0, -1.0, 0.0], [12, 4, 84])
    assert plain_rows(100).resampling_error(differences) == pytest.approx(np.sqrt(12 + 4 - (12 - 4) ** 2 / 100) / 100)


@pytest.mark.parametrize("n_correct", [0, 100, 170, 199, 200])
def test_independent_test_rows_get_wilsons_interval(n_correct):
    found = held_out_interval(plain_rows(200), (np.arange(200) < n_correct).astype(float))
    expected = stats.binomtest(n_correct, 200).proportion_ci(method="wilson")
    assert (found.low, found.high) == pytest.approx((expected.low, expected.high), abs=0.001)


@pytest.mark.parametrize("balanced", [False, True])
@pytest.mark.parametrize("n_correct", [30, 40])
def test_copies_of_a_persons_row_do_not_narrow_the_interval(balanced, n_correct):
    once = plain_rows(40, balanced)
    correct = (np.arange(40) < n_correct).astype(float)
    copied = ScoredRows(once.labels.repeat(5), once.people.repeat(5), balanced)
    assert held_out_interval(copied, correct.repeat(5)).low == pytest.approx(held_out_interval(once, correct).low)


def test_a_rare_class_without_a_mistake_leaves_balanced_accuracy_uncertain():
    rows = ScoredRows((np.arange(1000) < 5).astype(int), np.arange(1000), balanced=True)
    lowest_plausible_recall = stats.binomtest(5, 5).proportion_ci(method="wilson").low
    assert held_out_interval(rows, np.ones(1000)).low == pytest.approx((1 + lowest_plausible_recall) / 2, abs=0.08)


def test_the_rows_of_one_person_count_as_one_observation():
    rows = ScoredRows(np.arange(50) % 2, np.zeros(50, int), balanced=False)
    found = held_out_interval(rows, np.repeat([1.0, 0.0], [40, 10]))
    assert [found.low, found.high] == pytest.approx(np.concatenate(wilson(np.array([0.8]), np.array([1]))))


def test_a_cross_validation_is_widened_most_at_chance():
    rows = plain_rows(2000)
    ratios = []
    for score in (0.5, 0.95):
        correct = (np.arange(2000) < score * 2000).astype(float)
        ratios.append(cross_validation_interval(rows, correct, score, 5).error / held_out_interval(rows, correct).error)
    assert np.square(ratios) == pytest.approx([1.75, 1.1], abs=0.01)


@pytest.mark.parametrize(("score", "errors_more"), [(0.5, 0), (0.95, 1 - 1 / 10)])
def test_fewer_folds_leave_more_room_above_a_model_that_learns(score, errors_more):
    correct = (np.arange(2000) < score * 2000).astype(float)
    two, eleven = (cross_validation_interval(plain_rows(2000), correct, score, folds) for folds in (2, 11))
    assert two.low == eleven.low
    assert (two.high - eleven.high) / two.error == pytest.approx(errors_more, abs=0.01)


def test_naming_the_largest_class_is_not_above_chance():
    labels = (np.arange(1000) < 100).astype(int)
    assert not is_above_chance(ScoredRows(labels, np.arange(1000), False), (labels == 0).astype(float), 0.5, folds=5)


@pytest.mark.parametrize(("n_people", "expected"), [(400, True), (20, False)])
def test_the_same_rows_are_above_chance_only_if_they_come_from_enough_people(n_people, expected):
    people = np.arange(400) % n_people
    correct = (people // 2 % 10 < 7).astype(float)
    assert is_above_chance(ScoredRows(people % 2, people, False), correct, 0.7, folds=5) is expected
